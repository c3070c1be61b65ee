"""Which packages an attempt needs."""

import pytest

from field_test.ecosystems.needs import named_in, reached

GRAPH = {"app": ["a"], "a": ["b", "app"], "b": [], "opaque": None}


@pytest.mark.parametrize(
    ("text", "name", "is_named"),
    [
        ("run `npm i @a/plugin@2`.", "@a/plugin", True),
        ("pip install My_Plugin.", "my-plugin", True),
        ("install widget-plugin", "plugin", False),
        ("install plugins", "plugin", False),
    ],
)
def test_a_name_must_stand_whole(text, name, is_named):
    assert bool(named_in([text], [name])) is is_named


def test_dependencies_are_followed_to_any_depth():
    assert reached(["app"], {"b", "stranger"}, GRAPH.get) == {"b"}


def test_anything_may_be_needed_by_a_package_that_cannot_be_read():
    assert reached(["opaque"], {"stranger"}, GRAPH.get) == {"stranger"}
