"""Where `package.install` and `must_remain` let a build be found."""

import pytest
from pydantic import ValidationError

from field_test.config.package import Package


def package(**keys):
    return Package(name="widget", ecosystem="npm", docs="GUIDE.md", **keys)


@pytest.mark.parametrize(
    ("keys", "places", "stays"),
    [
        ({}, ("project",), True),
        ({"install": "Global"}, ("global",), True),
        ({"install": "run"}, ("run",), False),
        ({"install": ["run", "project", "run"]}, ("run", "project"), False),
        ({"must_remain": False}, ("project", "global", "run"), False),
        ({"must_remain": False, "install": "project"}, ("project",), False),
    ],
)
def test_the_places_and_whether_the_package_must_stay(keys, places, stays):
    assert (package(**keys).places, package(**keys).stays) == (places, stays)


@pytest.mark.parametrize("install", [[], "npx", True])
def test_anything_else_is_refused(install):
    with pytest.raises(ValidationError):
        package(install=install)
