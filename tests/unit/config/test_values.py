import pytest
from pydantic import ValidationError

from field_test.config.agent import AgentTable
from field_test.config.api import Route
from field_test.config.model import CheckTable, Scenario


def test_replace_validates_the_new_value():
    with pytest.raises(ValidationError, match="jobs"):
        AgentTable().replace(jobs=0)


def test_replace_refuses_an_unknown_field():
    with pytest.raises(TypeError, match="no field 'job'"):
        AgentTable().replace(job=1)


def test_replace_leaves_defaults_unset():
    assert Scenario(name="a", timeout="1m").replace(prompt="Go.").model_fields_set == {"name", "timeout", "prompt"}


def test_replace_keeps_a_field_that_has_an_alias():
    assert Route(path="/", json={"a": 1}).replace(status=201).json_ == {"a": 1}


def test_replace_keeps_a_checks_own_keys():
    assert CheckTable(name="a", type="file", path="x").replace(negate=True).model_extra == {"path": "x"}
