"""`field-test schema`, and the copy of it that is shipped."""

import json
import tomllib

import jsonschema
import pytest

from tests.support.tools import ROOT, SCHEMA

VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)


@pytest.fixture(params=sorted(ROOT.glob("examples/*/field-test.toml")), ids=lambda path: path.parent.name)
def config(request):
    return tomllib.loads(request.param.read_text())


@pytest.mark.binary
def test_the_shipped_schema_is_current(gate):
    assert json.loads(gate.command("schema").stdout) == SCHEMA, "run `make schema`"


def test_it_is_a_valid_schema():
    VALIDATOR.check_schema(SCHEMA)


def test_it_accepts_each_example_and_the_short_forms(config):
    VALIDATOR.validate({**config, "personas": "hostile", "timeout": "5m"})


@pytest.mark.parametrize(
    "mistake", [{"round": 1}, {"rounds": 0}, {"checks": [{"name": "a", "type": "file", "run": "x"}]}], ids=str
)
def test_it_refuses_a_mistake(config, mistake):
    assert not VALIDATOR.is_valid(config | mistake)
