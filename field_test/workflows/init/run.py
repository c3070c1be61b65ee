"""Writing a first config."""

from pathlib import Path

from field_test.config.flags import parse_flags
from field_test.config.sources import Source, parse_source
from field_test.errors import GateError
from field_test.sandbox.workspace import scratch_folder
from field_test.workflows.init.infer import infer
from field_test.workflows.init.repo import find_repo, repo_config
from field_test.workflows.init.site import find_site
from field_test.workflows.init.skill import find_skills, skill_config
from field_test.workflows.init.template import FirstConfig, agents_on_path


def init(
    path: Path, chosen_ecosystem: str | None, source: str | None = None, site_url: str | None = None
) -> tuple[FirstConfig, list[str]]:
    """Write a config at `path`, for what lies beside it or in `source`. Return it, with warnings."""
    if path.exists() or path.is_symlink():
        raise GateError(f"{path} exists already, and init overwrites nothing")
    folder = path.parent.resolve()
    if not folder.is_dir():
        raise GateError(f"there is no folder {path.parent} to write {path.name} in")
    named = parse_source(parse_flags({"source": source}, folder).source or ".", folder)
    config, warnings = _first_config(folder / path.name, named, chosen_ecosystem, site_url)
    with path.open("x", encoding="utf-8") as file:
        file.write(config.render(agents_on_path()))
    return config, warnings


def _first_config(path: Path, source: Source, ecosystem: str | None, url: str | None) -> tuple[FirstConfig, list[str]]:
    folder = path.parent
    skills = [] if url else find_skills(folder, source, ecosystem)
    if skills:
        return skill_config(skills, folder), []
    site = find_site(folder, source, url) if url or not ecosystem else None
    if site:
        return site, []
    repo = None if ecosystem else find_repo(folder, source)
    if repo:
        return repo_config(repo, source.path or folder), []
    with scratch_folder() as scratch:
        inferred = infer(path, source, ecosystem, scratch)
    return inferred.draft.first_config(), inferred.warnings
