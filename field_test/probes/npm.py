"""An installed npm package: what package.json declares, and how Node finds a module."""

import posixpath
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal

from field_test.ecosystems import manifests
from field_test.ecosystems.manifests import table
from field_test.probes import javascript
from field_test.probes.code import Import, Sample
from field_test.probes.outcome import ProbeOutcome, ReportedCrash, Target, failed, not_run
from field_test.probes.package import Dependency, Installed
from field_test.text import line_of, mentions

# Any other, such as "source" or "development", is for the package's own tools.
_CONDITIONS = ("node", "import", "require", "module-sync", "default", "types", "browser")
_ENDINGS = {
    "main": ("", ".js", ".json", ".node", "/index.js", "/index.json"),
    "types": ("", ".d.ts", ".ts", "/index.d.ts"),
}
_WAYS: tuple[Literal["import", "require"], ...] = ("import", "require")
_NOT_EXPORTED = "ERR_PACKAGE_PATH_NOT_EXPORTED"
_OPTIONAL = ("peerDependencies", "peerDependenciesMeta", "optionalDependencies")


class NpmInstall(Installed):
    languages = javascript.LANGUAGES
    loader = "load.mjs"
    may_be_for_a_browser = True
    has_linked_programs = True
    read_sample = staticmethod(javascript.read)

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        return manifests.parsed(self.texts.get("package.json", ""))

    @cached_property
    def _exports(self) -> dict[str, Any]:
        """`exports` in its long form, with a key for each subpath."""
        exports = self._manifest.get("exports")
        if isinstance(exports, dict) and all(key.startswith(".") for key in exports):
            return exports
        return {".": exports} if exports else {}

    def _line_of(self, *keys: str) -> int:
        return line_of(self.texts.get("package.json", ""), *(f'"{key}"' for key in keys))

    def named_files(self) -> dict[str, str]:
        named = super().named_files()
        for key in ("main", "types", "typings"):
            if isinstance(self._manifest.get(key), str) and self._manifest[key]:
                named[key] = self._manifest[key]
        for subpath, value in self._exports.items():
            named |= _leaves(f"exports {subpath}", value)
        return named

    def field_targets(self, samples: Sequence[Sample]) -> Iterator[Target]:
        is_typed = any(sample.language in javascript.TYPESCRIPT for sample in samples)
        for name, path in self.named_files().items():
            if not name.startswith("bin "):
                # Whether a doc can do without an entry, its imports show. No probe loads types.
                is_used = name in ("types", "typings", "exports . types") and is_typed and not self._has_types()
                yield Target("package.json", self._line_of(*name.split()), f"{name}: {path}", name, is_used=is_used)

    def _has_types(self) -> bool:
        """Whether TypeScript would find declarations beside the entry, where the manifest's own are missing."""
        entries = [path for name, path in self.named_files().items() if name == "main" or name.startswith("exports . ")]
        stems = [posixpath.splitext(posixpath.normpath(path))[0] for path in entries or ["index.js"]]
        return any(stem + ending in self.files for stem in stems for ending in (".d.ts", ".d.mts", ".d.cts"))

    def owns(self, module: str) -> bool:
        return f"{module}/".startswith(f"{self.name}/")

    def ships(self, field: str, path: str) -> bool:
        endings = _ENDINGS.get(field.replace("typings", "types"), ("",))
        if "*" in path or (path.endswith("/") and field.startswith("exports")):
            return any(fnmatchcase(file, posixpath.normpath(path + "*" * path.endswith("/"))) for file in self.files)
        return any(posixpath.normpath(f"./{path}{ending}") in self.files for ending in endings)

    def entry_points(self) -> Iterator[Target]:
        """Yield each file of code that Node gets for the package's name or a subpath."""
        main = self._manifest.get("main") or "index.js"
        is_code = isinstance(main, str) and not main.endswith((".css", ".json"))
        if not self._exports and is_code and self.ships("main", main):
            yield Target("package.json", self._line_of("main"), f'import "{self.name}"', wanted=Import(self.name))
        for subpath, value in self._exports.items():
            ways = {_resolved(value, how, "node"): how for how in reversed(_WAYS)}
            for path, how in ways.items():
                if path.endswith((".js", ".mjs", ".cjs")) and "*" not in path and self.ships("exports", path):
                    module = self.name + subpath[1:]
                    line = self._line_of("exports", subpath)
                    yield Target("package.json", line, f'{how} "{module}"', wanted=Import(module, how=how))

    def may_define_elsewhere(self, name: str, wanted: Import) -> bool:
        entry = self._exports.get("." + wanted.module.removeprefix(self.name))
        others = [self._manifest.get(key) for key in ("browser", "module")] if not self._exports else []
        others += [_resolved(entry, "import", "browser")]
        files = {posixpath.normpath(path) for path in others if isinstance(path, str)}
        files.discard(posixpath.normpath(_resolved(entry, "import", "node")))
        return wanted.how == "import" and any(mentions(self.texts.get(path, ""), name) for path in files)

    def absent_module(self, wanted: Import, crash: ReportedCrash) -> ProbeOutcome | None:
        subpath = "." + wanted.module.removeprefix(self.name)
        if crash.code == _NOT_EXPORTED and f"/{self.name}/package.json" in crash.message:
            return self._not_exported(wanted, subpath)
        if not crash.module or "/node_modules/" in crash.importer:
            return None
        stem = posixpath.normpath(self.path_of(crash.module) or subpath)
        if stem != "." and not self._exports and any(file.startswith((f"{stem}.", f"{stem}/")) for file in self.files):
            return failed("left-out", "not-for-node", f"only a bundler finds {wanted.module}")
        return failed("fault", "missing-module", f"the build ships no file for {wanted.module}")

    def _not_exported(self, wanted: Import, subpath: str) -> ProbeOutcome:
        entries = [value for key, value in self._exports.items() if fnmatchcase(subpath, key)]
        if not any(entries):
            return failed("fault", "missing-module", f"{subpath} is not exported by this build")
        if wanted.how == "require" and any(_resolved(value, "import", "node") for value in entries):
            message = f"{wanted.module} can be imported, but is not exported to require()"
            return failed("fault", "missing-module", message)
        return failed("left-out", "not-for-node", f"{wanted.module} is not exported to Node")

    def own_file(self, crash: ReportedCrash) -> str | None:
        if not crash.module.startswith(("./", "../", "/")):
            return None
        return self.path_of(posixpath.join(posixpath.dirname(crash.importer), crash.module))

    def dependency(self, module: str) -> Dependency | ProbeOutcome:
        name = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        if any(name in table(self._manifest, key) for key in _OPTIONAL):
            versions = table(self._manifest, "peerDependencies").get(name)
            wants = f"{name}@{versions}" if versions else ""
            return not_run(f"it needs {name}, which is the reader's to install", wants=wants)
        return Dependency(name, is_declared=name in table(self._manifest, "dependencies"))

    def command_to_add(self, wanted: Sequence[str]) -> list[str]:
        return ["npm", "install", "--no-audit", "--", *wanted]


def _resolved(value: Any, *conditions: str) -> str:
    """Return the path that one entry of `exports` gives under these conditions, or nothing."""
    if isinstance(value, dict):
        value = [inner for condition, inner in value.items() if condition in (*conditions, "default")]
    if isinstance(value, list):
        return next(filter(None, (_resolved(inner, *conditions) for inner in value)), "")
    return value if isinstance(value, str) else ""


def _leaves(keys: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each path in an entry of `exports`, with the keys that lead to it: `exports ./views import`."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, list) and value:
        yield from _leaves(keys, value[0])
    elif isinstance(value, dict):
        for condition in _CONDITIONS:
            yield from _leaves(f"{keys} {condition}", value.get(condition))
