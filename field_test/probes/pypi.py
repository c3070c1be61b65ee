"""An installed wheel: its modules, and what its METADATA requires."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement

from field_test.docs.reading import is_metadata
from field_test.probes import python
from field_test.probes.code import Import
from field_test.probes.outcome import ProbeOutcome, ReportedCrash, Target, failed
from field_test.probes.package import Dependency, Installed
from field_test.reading import samples as guesses
from field_test.reading.managers import is_same_name
from field_test.text import mentions


class PypiInstall(Installed):
    languages = python.LANGUAGES
    loader = "load-modules.py"
    has_extras = True
    is_open_to_plugins = True
    read_sample = staticmethod(python.read)

    @cached_property
    def _modules(self) -> list[str]:
        """Its top-level modules. Of a namespace, such as `google`, they are the packages inside it."""
        found = set()
        for path in self.files:
            *folders, name = path.split("/")
            if name.endswith((".py", ".so")) and not (name.endswith(".so") and name.startswith("lib")):
                depths = [
                    n for n in range(1, len(folders) + 1) if "/".join([*folders[:n], "__init__.py"]) in self.files
                ]
                found.add(".".join(folders[: depths[0]] if depths else [*folders, name.partition(".")[0]]))
        return sorted(module for module in found if all(part.isidentifier() for part in module.split(".")))

    @cached_property
    def _requirements(self) -> list[Requirement]:
        """What it requires, under any extra or marker."""
        metadata = next((text for path, text in self.texts.items() if is_metadata(path)), "")
        found = []
        for line in metadata.replace("\r\n", "\n").partition("\n\n")[0].splitlines():
            key, _, value = line.partition(":")
            try:
                found += [Requirement(value.strip())] if key.lower() == "requires-dist" else []
            except InvalidRequirement:
                continue
        return found

    def _extras_with(self, module: str) -> list[str]:
        """List the extras that seem to install a module, or with "" any. A plain requirement is under the extra ""."""
        direct = [_extra_of(one) for one in self._requirements if not module or guesses.may_provide(one.name, module)]
        of_itself = [one for one in self._requirements if is_same_name(one.name, self.name)]  # as `all` often is
        found = direct + [_extra_of(one) for one in of_itself if one.extras & set(direct)]
        return sorted(found, key=guesses.is_for_developers)

    def path_of(self, file: str) -> str | None:
        path = super().path_of(file)  # site-packages holds the other packages too
        return path if path and (path in self.files or self.owns(path.replace("/", "."))) else None

    def known_names(self) -> dict[str, Import]:
        return {module: Import(module) for module in self._modules}

    def owns(self, module: str) -> bool:
        by_its_name = self.name.lower().replace("-", "_")
        return any(f"{module}.".startswith(f"{own}.") for own in (*self._modules, by_its_name))

    def ships(self, field: str, path: str) -> bool:
        module = path.partition(":")[0].strip()
        stem = module.replace(".", "/")
        is_there = any(file.startswith((f"{stem}.", f"{stem}/")) for file in self.files)
        return is_there or ":" not in path or (bool(self._requirements) and not self.owns(module))

    def entry_points(self) -> Iterator[Target]:
        for module in self._modules:
            if not guesses.is_no_entry_point(module) or len(self._modules) == 1:
                stem = module.replace(".", "/")
                file = next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if path in self.files), stem)
                yield Target(file, 1, f"import {module}", wanted=Import(module))

    def may_define_elsewhere(self, name: str, wanted: Import) -> bool:
        stem = wanted.module.replace(".", "/")  # it may define the name only if an optional package is there
        return any(mentions(self.texts.get(stem + ending, ""), name) for ending in (".py", "/__init__.py"))

    def absent_module(self, wanted: Import, crash: ReportedCrash) -> ProbeOutcome | None:
        is_absent = bool(crash.module) and f"{wanted.module}.".startswith(f"{crash.module}.")
        return failed("fault", "missing-module", f"the build has no module {crash.module}") if is_absent else None

    def own_file(self, crash: ReportedCrash) -> str | None:
        return crash.module if self.owns(crash.module) else None

    def dependency(self, module: str) -> Dependency | ProbeOutcome:
        name = module.partition(".")[0]
        if name in sys.stdlib_module_names and name not in ("distutils", "imp"):
            return failed("left-out", "machine", f"it needs {name}, which this Python lacks")
        extras = self._extras_with(module)
        return Dependency(name, is_declared="" in extras, extras=extras, all_extras=self._extras_with(""))

    def command_to_add(self, wanted: Sequence[str]) -> list[str]:
        return ["python", "-m", "pip", "install", f"{self.name}[{','.join(wanted)}]"]  # pip keeps the version there


def _extra_of(requirement: Requirement) -> str:
    """Return `cli` of `click; extra == "cli"`, or nothing if a requirement is under no extra."""
    return str(requirement.marker).partition('extra == "')[2].partition('"')[0]
