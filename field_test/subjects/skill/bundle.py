"""Which skills an archive holds: one, a set with a folder for each, or those of a Claude Code plugin."""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from field_test.reading import front_matter
from field_test.subjects.skill.archive import MAIN, SkillFiles, is_doc
from field_test.text import decode

PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
# What else a plugin may have: in words, its key in the manifest, and its usual place.
_OF_A_PLUGIN = (
    ("commands", "commands", "commands/"),
    ("subagents", "agents", "agents/"),
    ("hooks", "hooks", "hooks/hooks.json"),
    ("MCP servers", "mcpServers", ".mcp.json"),
)


@dataclass(frozen=True)
class Bundle:
    """The files under test. Among several skills, a file is known as `tally/SKILL.md`, wherever its folder lies."""

    files: SkillFiles
    name: str  # the only skill's, the plugin's, or the set's folder's

    @property
    def is_single(self) -> bool:
        return MAIN in self.files

    @property
    def is_plugin(self) -> bool:
        return PLUGIN_MANIFEST in self.files and not self.is_single

    @cached_property
    def manifest(self) -> dict[str, object]:
        """The plugin's manifest, or nothing if there is none or it is no JSON object."""
        try:
            return dict(json.loads(decode(self.files[PLUGIN_MANIFEST].data)))
        except (KeyError, TypeError, ValueError):
            return {}

    @cached_property
    def names(self) -> dict[str, str]:
        """The name of each skill, by its folder in the archive, which is empty or ends in a slash."""
        if self.is_single:
            return {"": self.name}
        mains = [path for path in self.files if posixpath.basename(path) == MAIN]
        folders = [folder for folder in map(posixpath.dirname, mains) if self._is_looked_in(folder)]
        data = {folder: self.files[f"{folder}/{MAIN}"].data for folder in folders}
        return {f"{folder}/": front_matter.examine(data[folder], posixpath.basename(folder)).name for folder in folders}

    def _is_looked_in(self, folder: str) -> bool:
        if not self.is_plugin:
            return "/" not in folder
        named = self.manifest.get("skills") or []
        places = [posixpath.normpath(str(place)) for place in (named if isinstance(named, list) else [named])]
        return folder in places or posixpath.dirname(folder) in ("skills", *places)

    def known_as(self, path: str) -> str:
        folder = next((folder for folder in self.names if folder and path.startswith(folder)), None)
        return f"{self.names[folder]}/{path.removeprefix(folder)}" if folder else path

    def skills(self) -> dict[str, SkillFiles]:
        """Return each skill's own files, by its name."""
        return {
            name: {path.removeprefix(folder): file for path, file in self.files.items() if path.startswith(folder)}
            for folder, name in self.names.items()
        }

    @cached_property
    def doc_paths(self) -> Mapping[str, str]:
        """The path in the archive of each doc of a skill, with each SKILL.md first."""
        mains = [folder + MAIN for folder in self.names]
        others = [path for path in self.files if is_doc(path) and path.startswith(tuple(self.names))]
        return {self.known_as(path): path for path in (*mains, *others)}

    @property
    def beyond_skills(self) -> list[str]:
        """Name what a plugin has that only Claude Code can load."""
        parts = _OF_A_PLUGIN if self.is_plugin else ()
        return [
            words
            for words, key, place in parts
            if key in self.manifest or any(path.startswith(place) for path in self.files)
        ]
