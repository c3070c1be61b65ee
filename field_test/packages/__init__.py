"""npm and PyPI behind one protocol: pack, point clients, find evidence."""

from importlib import import_module

from field_test.packages.protocol import Ecosystem

_ECOSYSTEMS = {"npm": ("npm", "Npm"), "pypi": ("pypi", "Pypi")}


def ecosystem(name: str) -> Ecosystem:
    module, kind = _ECOSYSTEMS[name]
    found: Ecosystem = getattr(import_module(f"{__name__}.{module}"), kind)()
    return found
