"""An attempt's workspace, environment, process tree and confinement."""
