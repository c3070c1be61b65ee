"""Plans made from a config that is written for the occasion."""

from field_test.workflows.gate import plan_from
from tests.support.gate import DONE_CHECK


def plan_in(folder, top="", tables=DONE_CHECK, source="any", **flags):
    """Plan a gate on the npm package `widget`. Its agent is a stub, unless the flags name another."""
    package = f'[package]\nname = "widget"\necosystem = "npm"\ndocs = "GUIDE.md"\nsource = "{source}"\n'
    prompt = "" if top.startswith("prompt") else 'prompt = "Go."'
    (folder / "field-test.toml").write_text(f'{prompt}\nagents = "stub:compliant"\n{top}\n{package}{tables}')
    return plan_from(folder / "field-test.toml", flags)
