"""Finding the user's secrets: in variables, in text that they typed, and in files such as .env and .npmrc."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import translate
from functools import cache
from urllib.parse import unquote

from field_test.records.secret import Secret, Secrets, Setting
from field_test.text import slug

SHORTEST = 8  # below this, a value such as CI=1 would blot out half of every log

# Every value in these is the user's own business.
_DOTENV_FILES = (
    ".env",
    ".env[._-]*",
    "*.env",
    "*.env.local",
    "env.local",
    ".envrc*",
    ".flaskenv",
    ".dev.vars*",
    ".secrets",
    "*.tfvars",
)
_TEMPLATES = ("*example*", "*sample*", "*template*", "*.dist", "*.schema", "*.d.ts", "*.js", "*.ts", "*.py", "*.md")
# In these, a value is secret if its name says so.
_CREDENTIAL_FILES = (
    *(".npmrc", ".yarnrc*", "bunfig.toml", ".bunfig.toml"),
    *(".pypirc", "pip.conf", "pip.ini", "uv.toml", "auth.toml", "poetry.toml"),
    *(".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf", ".sentryclirc", "auth.json"),
    *("credentials", "*credentials*.json", "service*account*.json", "local.settings.json"),
    *(f"*secret*.{ending}" for ending in ("json", "toml", "yaml", "yml", "ini")),
    *("*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519"),
)
# These are shared, and yet people paste a key into them.
_SETTINGS_FILES = (
    *("*mcp*.json", "*settings*.json", "opencode.json*", "config.toml", "wrangler.*", "*.tfstate"),
    *("*compose*.y*ml", "database.yml", "application*.y*ml", "*.properties", "config.json", "config.y*ml"),
)

_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|PASSCODE|CREDENTIAL|AUTHORIZATION|AUTHIDENT"
    r"|(^|[^A-Z]|DB|PG)(PASS|PW|CREDS|SALT)($|[^A-Z])"
    r"|[^A-Z]PWD($|[^A-Z])"
    r"|(^|[^A-Z])(AUTH|PAT|DSN|JWT|BEARER|COOKIE|PIN|SIGNATURE|WEBHOOK|WEBHOOK_URL)$",
    re.IGNORECASE,
)
# What stands for a password is none: `${PASS}`, `$PASS`, `<password>`, `{pass}`, `%s`, `***` or `password`.
URL_PASSWORD = re.compile(
    r"(?P<lead>://[^\s/:\"'<>\\]{0,256}:)"
    r"(?!\$[{(]|\$[A-Z_]+@|%s@|\*+@|(?:password|pass|PASSWORD)@)(?P<password>[^\s/?#\"'`<>{}\[\]\\]{1,256})(?=@[\w\[])"
)
_URL_TOKEN = re.compile(r"://([\w-]{16,256}):?@")  # in place of a user's name
_QUOTED = r""""(?P<double>(?:\\.|[^"\\])*)"|'(?P<single>[^']*)'|`(?P<back>[^`]*)`"""
# A line that is commented out has a value too.
_DOTENV_LINE = re.compile(
    rf"^[ \t#]*(?:export +)?(?P<name>[A-Za-z_][\w.-]*)[ \t]*(?:=|:[ \t])[ \t]*(?:{_QUOTED}|(?P<bare>[^\n]*))",
    re.MULTILINE | re.DOTALL,
)
# As in INI, TOML, YAML, JSON and .netrc, in a command's flags and headers, and in a URL's query.
_NAMED_VALUE = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]++)"
    rf"""(?=["']?(?:[ \t]*[=:][ \t]*|[ \t]+)(?:Bearer |Basic |token )?(?:{_QUOTED}|(?P<bare>[^\s"'`]+)))"""
)
_NAMES_IN_PROSE = ("key", "token", "secret", "password")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----\n(?P<key>[^-]+)-----END")
_COMMON_VALUE = re.compile(
    r"[A-Z]?[a-z]{1,12}|[\d.:]{1,15}|(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?(/\w{0,12})?"
)


def looks_secret(name: str) -> bool:
    """Whether a variable's name suggests that its value is a secret."""
    return bool(_SECRET_NAME.search(name))


def variable_for(name: str) -> str:
    """Return a variable's name for a flag, a header or a blank: `API_KEY` for `--api-key`."""
    return slug(name).upper().replace("-", "_")


def is_from_a_file(name: str) -> bool:
    """Whether a secret has a name such as `PORT-in-env`. No variable stands for it."""
    return "-in-" in name


def only_keys(secrets: Secrets) -> Secrets:
    """Return those that no build could hold by chance: named as secrets, and no common words."""
    texts = {name: secret for name, secret in secrets.items() if isinstance(secret, str)}
    named = {name: text for name, text in texts.items() if looks_secret(name.partition("-in-")[0])}
    return {name: text for name, text in named.items() if not _COMMON_VALUE.fullmatch(text)}


def is_private_file(path: str) -> bool:
    """Whether a file's name says that it holds the user's own settings or credentials."""
    return _is_dotenv(path) or _is_named(path, _CREDENTIAL_FILES)


def _is_dotenv(path: str) -> bool:
    is_among_them = not {".envs", ".env.d"}.isdisjoint(path.split("/")[:-1])
    return (is_among_them or _is_named(path, _DOTENV_FILES)) and not _is_named(path, _TEMPLATES)


def _is_named(path: str, patterns: tuple[str, ...]) -> bool:
    return _any_of(patterns).match(posixpath.basename(path).lower()) is not None


@cache
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    """Join globs into one pattern, since each file of a build is held against them all."""
    return re.compile("|".join(map(translate, globs)))


class Collection:
    """The secrets found so far, each under a name of its own.

    `names` are the words by which a run is read back, such as the package's name. None of them can be hidden.
    `typed` is all the text of the config. A setting that stands there too is not private.
    """

    def __init__(self, names: str = "", typed: str = "", known: Secrets | None = None) -> None:
        self._names = names
        self._typed = typed
        self.found: dict[str, Secret] = dict(known or {})

    def add(self, name: str, secret: Secret) -> None:
        """Add a secret. Where another has the name, as the keys of two arms may, this one gets a number."""
        unique, number = name, 1
        while self.found.setdefault(unique, secret) != secret:
            number += 1
            unique = f"{name}_{number}"

    def add_variables(self, variables: Mapping[str, str], *, all_are_secret: bool = False) -> None:
        for name, value in variables.items():
            if value.startswith("{{") and value.endswith("}}"):
                continue
            if looks_secret(name) or (all_are_secret and len(value) >= SHORTEST):
                self._add_value(name, f"{name}=", value)
            self.add_url_passwords(value, f"{name}_PASSWORD")

    def add_typed(self, text: str) -> None:
        """Add the credentials in a command or a prompt: `--api-key …`, `DB_PASS=…`, a header, a password in a URL."""
        self.add_url_passwords(text, "URL_PASSWORD_1")
        for name, lead, written in _named_secrets(text):
            value = written.partition("&")[0].rstrip(".,;)")
            is_named = "=" in lead or ":" in lead or name.startswith("-") or name.lower() in _NAMES_IN_PROSE
            if is_named and looks_generated(value):
                self._add_value(variable_for(name), lead, value)

    def add_url_passwords(self, text: str, name: str) -> None:
        for token in filter(looks_generated, _URL_TOKEN.findall(text)):
            self._add_value(name, "://", token)
        for url in URL_PASSWORD.finditer(text):
            password = url["password"]
            if _COMMON_VALUE.fullmatch(password) and password in url["lead"]:  # as in postgres://postgres:postgres@
                self.add(name, Setting(url["lead"], password))
            else:
                self._add_value(name, url["lead"], password)
            if unquote(password) != password:
                self.add(name, unquote(password))

    def add_file(self, path: str, text: str, *, only_credentials: bool = False) -> None:
        """Add the secrets of one of the user's files. Most have only passwords in URLs."""
        place = slug(path[-32:])
        if _is_dotenv(path):
            for line in _DOTENV_LINE.finditer(text):
                if looks_secret(line["name"]) or not only_credentials:
                    self._add_entry(line["name"], place, *_lead_and_value(line))
        elif is_private_file(path):
            for name, lead, value in _named_secrets(text):
                self._add_entry(name, place, lead, value)
            for key in _PRIVATE_KEY.finditer(text):
                self.add(f"key-in-{place}", key["key"].strip())
            for password in _unnamed_passwords(path, text):
                self._add_value(f"password-in-{place}", ":", password)
        elif _is_named(path, _SETTINGS_FILES):
            for name, lead, value in _named_secrets(text):
                if looks_generated(value.removeprefix("Bearer ")):
                    self._add_entry(name, place, lead, value.removeprefix("Bearer "))
        self.add_url_passwords(text, f"password-in-{place}")

    def _add_entry(self, key: str, place: str, lead: str, value: str) -> None:
        name = f"{key}-in-{place}"
        if value.startswith("${") and value.endswith("}"):  # only the name of a variable
            return
        if looks_secret(key):
            self._add_value(name, lead, value)
        elif lead + value in self._typed:
            return
        elif _COMMON_VALUE.fullmatch(value) or value in self._typed:
            self._add_setting(name, lead, value)
        else:
            self._add_value(name, lead, value)
        as_read = value.replace("\\n", "\n").replace('\\"', '"')
        if lead.endswith('"') and as_read != value:
            self.add(name, as_read)

    def _add_value(self, name: str, lead: str, value: str) -> None:
        """Add a value to be hidden everywhere or, if that would blot out other text, only after its lead."""
        if len(value) >= SHORTEST and value not in self._names:
            self.add(name, value)
        else:
            self._add_setting(name, lead, value)

    def _add_setting(self, name: str, lead: str, value: str) -> None:
        if value.strip():
            self.add(name, Setting(lead, value))


def _lead_and_value(match: re.Match[str]) -> tuple[str, str]:
    """Split `KEY="value" # why` into `KEY="` and `value`."""
    group = next(name for name in ("double", "single", "back", "bare") if match[name] is not None)
    value = match[group]
    if group == "bare":
        value = f" {value}".partition(" #")[0].strip()
    return match.string[match.start("name") : match.start(group)], value


def _named_secrets(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the lead and the value of each value whose name says that it is secret."""
    for match in _NAMED_VALUE.finditer(text):
        if looks_secret(match["name"]):
            lead, value = _lead_and_value(match)
            if any(map(str.isalnum, value)):
                yield match["name"], lead, value


def _unnamed_passwords(path: str, text: str) -> list[str]:
    """Return the last field of each line of a .pgpass, and all of a file that is only a key, as Rails's master.key."""
    if _is_named(path, (".pgpass",)):
        return [line.split(":", 4)[-1] for line in text.splitlines() if line.count(":") >= 4]
    if len(text.split()) == 1 and _is_named(path, ("*.key",)):
        return text.split()
    return []


def looks_generated(value: str) -> bool:
    """Whether a word of running text is like a real key, and not like a placeholder, a variable or a path."""
    if len(value) < 12 or value.startswith(("$", "<", "/", "./", "~", "http")) or "{{" in value or " " in value:
        return False
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))
