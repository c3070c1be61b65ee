"""The mistakes in a config of drills that are refused before anything is built."""

import re

import pytest

from field_test.errors import GateError
from field_test.workflows.drill.plan import plan_drills
from tests.support.drills import table
from tests.support.gate import DONE_CHECK

CONFIG = '[package]\nname = "widget"\necosystem = "npm"\ndocs = "GUIDE.md"\nsource = "any"\n'


@pytest.mark.parametrize(
    ("tables", "flags", "words"),
    [
        ("", {}, "there are no drills"),
        (table("a") + table("a"), {}, "two are named 'a'"),
        (table("a", fix=None), {}, "give a 'fix'"),
        (table("a", fix="touch done.txt"), {}, "does not run `widget`"),
        (table("bare"), {"drill": ["bar"]}, "Did you mean 'bare'?"),
        (table("a") + '[[drills.checks]]\nname = "x"\ntype = "fil"', {}, "Did you mean 'file'?"),
        (table("a") + '[agent.mine]\ncommand = "true"', {"agent": ["mine"]}, "gives no tool calls"),
    ],
    ids=range(7),
)
def test_a_mistake_in_the_config_is_refused(tmp_path, tables, flags, words):
    (tmp_path / "field-test.toml").write_text(CONFIG + DONE_CHECK + tables)
    with pytest.raises(GateError, match=re.escape(words)):
        plan_drills(tmp_path, {"agent": ["stub:follows-hints"], **flags}, launches=True)
