"""Reading .npmrc files as npm does, for the settings that npm will not print: credentials, and URLs that hold one."""

import json
import re
from collections.abc import Mapping

from field_test.net.upstream import ClientCertificate, basic, credential_key

_VARIABLE = re.compile(r"(\\*)\$\{([^${}?]+)(\?)?\}")
_UNSET = ("", "null", "false", "undefined")


def parse(text: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The settings of one file, with variables filled in. One that is switched off, as by `proxy=null`, is ''."""
    settings = {}
    for line in map(str.strip, text.splitlines()):
        if re.fullmatch(r"\[.*\]", line):  # npm reads nothing from a section
            break
        key, has_value, value = line.partition("=")
        if has_value and not line.startswith((";", "#")):
            settings[_filled(unquoted(key), environment)] = _or_unset(_filled(unquoted(value), environment))
    return settings


def from_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The settings in npm_config_ variables. An empty variable sets nothing."""
    settings = {}
    for name, value in environment.items():
        if not name.lower().startswith("npm_config_") or not value:
            continue
        key = name[len("npm_config_") :]
        if not key.startswith("//"):
            key = key.lower().replace("_", "-")
        settings[key] = _or_unset(_filled(value, environment))
    return settings


def credentials(settings: Mapping[str, str]) -> dict[str, str]:
    """The Authorization header for each `//host/path/`. A token beats `_auth`, which beats a password."""
    found = {}
    for prefix, value in _per_registry(settings, "_password").items():
        found[credential_key(prefix)] = basic(settings.get(f"{prefix}:username", ""), value, encoded=True)
    for prefix, value in _per_registry(settings, "_auth").items():
        found[credential_key(prefix)] = f"Basic {value}"
    for prefix, value in _per_registry(settings, "_authToken").items():
        found[credential_key(prefix)] = f"Bearer {value}"
    return found


def certificates(settings: Mapping[str, str]) -> dict[str, ClientCertificate]:
    """The client certificate for each `//host/path/` that has both a `certfile` and a `keyfile`."""
    keys = _per_registry(settings, "keyfile")
    return {
        credential_key(prefix): ClientCertificate(file, keys[prefix])
        for prefix, file in _per_registry(settings, "certfile").items()
        if prefix in keys
    }


def _per_registry(settings: Mapping[str, str], name: str) -> dict[str, str]:
    found = {}
    for key, value in settings.items():
        if key.startswith("//") and key.endswith(f":{name}") and value:
            found[key.removesuffix(f":{name}")] = value
    return found


def _or_unset(value: str) -> str:
    return "" if value in _UNSET else value


def unquoted(written: str) -> str:
    """A key or a value without its quotes, or else without the comment that follows it."""
    written = written.strip()
    if len(written) > 1 and written[0] == written[-1] == "'":
        return written[1:-1]
    if len(written) > 1 and written[0] == written[-1] == '"':
        try:
            return str(json.loads(written))
        except ValueError:
            return written
    uncommented = re.match(r"(?:\\.?|[^;#\\])*", written)
    return re.sub(r"\\([;#\\])", r"\1", uncommented[0] if uncommented else "").strip()


def _filled(text: str, environment: Mapping[str, str]) -> str:
    """Expand variables as npm does. If unset, `${NAME}` stays and `${NAME?}` is empty. A backslash escapes either."""

    def value_of(match: re.Match[str]) -> str:
        backslashes, name, is_optional = match.groups()
        kept = backslashes[: len(backslashes) // 2]
        if len(backslashes) % 2:
            return kept + match[0][len(backslashes) :]
        return kept + environment.get(name, "" if is_optional else f"${{{name}}}")

    return _VARIABLE.sub(value_of, text)
