"""Jobs built on the gate."""
