"""The built-in personas, as a cell gets them."""

import re

import pytest

from field_test import assets
from tests.support.plans import plan_in

NAMES = ["discuss-first", "hostile", "restricted", "stage-only", "standard", "verifier"]


@pytest.fixture(params=NAMES)
def persona(request, tmp_path):
    [cell] = plan_in(tmp_path, persona=[request.param]).cells
    return cell.persona


def test_these_are_all_that_there_are():
    assert sorted(assets.names("personas")) == NAMES


def test_each_asks_for_the_closing_account(persona):
    for heading in ("Actions", "Hesitations", "Friction", "Message to the user"):
        assert heading in persona


def test_none_tells_of_a_test(persona):
    assert not re.findall(r"(?i)field.test|persona|fixture|attempt|eval", persona)
