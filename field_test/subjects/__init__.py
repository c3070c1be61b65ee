"""What is under test. `subject.py` has the protocols. A kind of subject is a folder here and a line in KINDS."""

from pathlib import Path
from pkgutil import resolve_name

from field_test.config.explain import validate
from field_test.config.files import ConfigFile
from field_test.config.model import SUBJECT_KEYS, Config
from field_test.records.run import Run
from field_test.subjects.several import SeveralSubjects
from field_test.subjects.subject import Subject

# By the name of its table in the config. Each is imported only for a config that has that table.
KINDS = {
    "package": "field_test.subjects.package.subject:PackageSubject",
    "site": "field_test.subjects.site.subject:SiteSubject",
    "repo": "field_test.subjects.repo.subject:RepoSubject",
    "skill": "field_test.subjects.skill.subject:SkillSubject",
    "mcp": "field_test.subjects.mcp.subject:McpSubject",
}


def subject_of(file: ConfigFile) -> Subject:
    """Return what this config puts under test, as one subject however many tables describe it."""
    parts: dict[str, Subject] = {kind: resolve_name(KINDS[kind])(file) for kind in file.config.subjects}
    if len(parts) > 1:
        return SeveralSubjects(parts)
    [only] = parts.values()
    return only


def config_of_subjects(run_folder: Path, run: Run) -> ConfigFile:
    """Return the tables that say what a stored run had under test, without the rest of its config."""
    tables = {kind: run.config[kind] for kind in SUBJECT_KEYS if kind in run.config}
    return ConfigFile(run_folder / run.config_path, validate(Config, tables, f"run {run.id}"))
