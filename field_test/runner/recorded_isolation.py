"""The isolation that a run records, and going on under that same one."""

from field_test.config.files import ConfigFile
from field_test.config.sandbox import ANY_HOST
from field_test.plan.plan import Plan
from field_test.records.run import Run
from field_test.sandbox.isolation import Isolation

_ON_A_CLUSTER = "each worker's own"
# The mode that gives each isolation again. With a wrapper in the config, `process` runs under it.
_MODES = {"bwrap": "bwrap", "bwrap+wrapper": "bwrap", "wrapper": "process", "process": "process"}


def isolated_as(run: Run, plan: Plan, isolation: Isolation) -> Run:
    """Return a run that records this isolation. One that it had before, and that differs, is kept in words."""
    if plan.flags.scheduler:
        now = run.replace(isolation=_ON_A_CLUSTER, network=_ON_A_CLUSTER)
    else:
        now = run.replace(isolation=isolation.name, network="closed" if isolation.is_network_closed else "open")
    if run.isolation is None:
        return now
    if now.isolation == run.isolation:
        return run
    return now.replace(earlier_isolations=(*run.earlier_isolations, run.isolation_in_words))


def as_recorded(file: ConfigFile, run: Run) -> ConfigFile:
    """Return today's config with the sandbox that `auto` chose for a stored run, and the reach that the run had."""
    if file.config.sandbox.mode == "auto" and run.isolation in _MODES:
        file = file.with_sandbox(mode=_MODES[run.isolation])
    return with_reach_of(file, run)


def with_reach_of(file: ConfigFile, run: Run) -> ConfigFile:
    """Return today's config with the network and the view of the disk that a stored run had."""
    sandbox = file.config.sandbox
    was_open = not run.is_network_closed and run.network != _ON_A_CLUSTER
    if was_open and sandbox.allow_hosts is None and not file.config.risk_of_an_open_network:
        file = file.with_sandbox(allow_hosts=(ANY_HOST,))
    if run.network is None:  # a run that is too old to record it could read the whole disk
        file = file.with_sandbox(read=("/", *sandbox.read))
    return file
