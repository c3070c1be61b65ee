"""npm and PyPI behind one protocol: pack a build, point clients at it, and find it in a project."""

from field_test.ecosystems.npm.ecosystem import Npm
from field_test.ecosystems.protocol import Ecosystem
from field_test.ecosystems.pypi.ecosystem import Pypi

ECOSYSTEMS: dict[str, Ecosystem] = {"npm": Npm(), "pypi": Pypi()}


def ecosystem(name: str) -> Ecosystem:
    return ECOSYSTEMS[name]
