"""Reading the files in which Netlify, Cloudflare Pages, GitLab Pages and Vercel take their redirects."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from field_test.config.addresses import Address
from field_test.ecosystems.manifests import table, tables
from field_test.errors import GateError
from field_test.subjects.site.archive import HIDDEN, Page, Pages
from field_test.subjects.site.redirects import Condition, RedirectRule
from field_test.text import decode

# A site with one of these routes requests in ways that only its real host can carry out.
_OWN_ROUTING = ("_worker.js", "_worker.js/index.js", "staticwebapp.config.json")
_RULE_KEYS = ("redirects", "rewrites")  # the rest of these files may hold secrets
_NETLIFY_PART = re.compile(r"/:(\w+)|(/?\*)|(.)")
_VERCEL_PART = re.compile(
    r"([/.]?)(?::(\w+)|(?=\())(?:\(((?:\\.|[^()]|\((?:\\.|[^()]|\([^()]*\))*\))+)\))?([?*+]?)|\\?(.)"
)


def settings_pages(top: Path, config_folder: Path) -> Iterator[Page]:
    """Yield the rules of the nearest netlify.toml and vercel.json that publish this folder, as hidden pages.

    They are looked for from the folder up to the repository's root, or with no repository up to the config's folder.
    """
    above = [top, *top.parents]
    root = next((folder for folder in above if (folder / ".git").exists()), config_folder)
    for name, parse in (("netlify.toml", tomllib.loads), ("vercel.json", json.loads)):
        for folder in above:
            if not (folder == top or folder.is_relative_to(root)) or not (folder / name).is_file():
                continue
            try:
                settings = table(parse(decode((folder / name).read_bytes())))
            except (OSError, ValueError) as error:
                raise GateError(f"cannot read the site's redirects from {folder / name}: {error}") from None
            rules = {key: settings[key] for key in _RULE_KEYS if settings.get(key)}
            if rules and top.is_relative_to(_published_folder(folder, settings)):
                yield Page(f"{HIDDEN}/{name}", json.dumps(rules, default=str).encode())
                break


def rules_of(pages: Pages, address: Address) -> list[RedirectRule]:
    """List a site's rules, in the order in which its host tries them. One that the host would not take is left out."""
    lines = f"{address.path}/_redirects"
    netlify = _lines(decode(pages.page(lines).data)) if lines in pages.files else []
    netlify += tables(_settings(pages, "netlify.toml").get("redirects"))
    vercel = _settings(pages, "vercel.json")
    entries = [(_netlify_rule, entry) for entry in netlify]
    entries += [(_vercel_rule, entry) for entry in tables(vercel.get("redirects"))]
    entries += [(_vercel_rule, {**entry, "statusCode": 200}) for entry in tables(vercel.get("rewrites"))]
    rules = []
    for read, entry in entries:
        with suppress(KeyError, TypeError, ValueError, re.error):
            rule = read(entry, address)
            for pattern in (rule.pattern, *(condition.pattern for condition in rule.conditions)):
                re.compile(pattern)
            rules.append(rule)
    return rules


def own_routing(pages: Pages, address: Address) -> str | None:
    """Name a file of the site whose routes the gate cannot follow, if it has one."""
    return next((name for name in _OWN_ROUTING if f"{address.path}/{name}" in pages.files), None)


def _published_folder(folder: Path, settings: dict[str, Any]) -> Path:
    build = table(settings, "build")
    inside = build.get("publish") or settings.get("outputDirectory") or ""
    return (folder / str(build.get("base", "")).strip("/") / str(inside).strip("/")).resolve()


def _settings(pages: Pages, name: str) -> dict[str, Any]:
    page = pages.hidden(f"/{name}")
    return table(json.loads(page.data)) if page else {}


def _lines(text: str) -> list[dict[str, Any]]:
    """Turn each `FROM [key=:value…] TO [STATUS[!]] [Condition=…]` of _redirects into a table as in netlify.toml."""
    entries = []
    for line in text.splitlines():
        source, *words = f" {line}".partition(" #")[0].split() or [""]
        at = next((at for at, word in enumerate(words) if word.startswith(("/", "http://", "https://"))), None)
        if at is None:
            continue
        status = next((word for word in words[at + 1 :] if "=" not in word), "301")
        query = dict(word.split("=", 1) for word in words[:at] if "=" in word)
        entry = {"from": source, "to": words[at], "status": status.rstrip("!"), "force": status.endswith("!")}
        entries.append({**entry, "query": query, "conditions": [word for word in words[at + 1 :] if "=" in word]})
    return entries


def _netlify_rule(entry: dict[str, Any], address: Address) -> RedirectRule:
    """Read one of Netlify's rules. A closing slash is ignored; one for another host, country or role never fits."""

    def part(found: re.Match[str]) -> str:
        if found[1]:
            return f"/(?P<{found[1]}>[^/]+)"
        return {"/*": "(?:/(?P<splat>.*))?", "*": "(?P<splat>.*)"}.get(found[0]) or re.escape(found[0])

    pattern = _NETLIFY_PART.sub(part, _local(entry["from"], address).rstrip("/")) + "/?"
    conditions = [Condition("visitor", ".*")] if entry.get("conditions") else []
    for key, value in table(entry, "query").items():
        wanted = f"(?P<{value[1:]}>.*)" if str(value).startswith(":") else re.escape(value)
        conditions.append(Condition(f"query:{key}", wanted))
    status = int(entry.get("status", 301))
    return RedirectRule(pattern, _local(entry["to"], address), status, bool(entry.get("force")), tuple(conditions))


def _vercel_rule(entry: dict[str, Any], address: Address) -> RedirectRule:
    """Read a redirect or a rewrite of vercel.json. Its `source` is in the syntax of path-to-regexp."""

    def part(found: re.Match[str]) -> str:
        before, name, own, times, plain = found.groups()
        if plain:
            return re.escape(plain)
        before, one = re.escape(before), own or "[^/]+?"
        body = f"(?:{one})(?:{before}(?:{one}))*" if times in ("*", "+") and before else one
        group = f"(?P<{name}>{body})" if name else f"({body})"
        return f"(?:{before}{group})" + ("?" if times in ("*", "?") else "")

    conditions = []
    for key, is_wanted in (("has", True), ("missing", False)):
        for wanted in tables(entry.get(key)):
            name = str(wanted.get("key", ""))
            fact = f"{wanted['type']}:{name.lower() if wanted['type'] == 'header' else name}"
            conditions.append(Condition(fact, str(wanted.get("value", ".*")).replace("(?<", "(?P<"), is_wanted))
    status = int(entry.get("statusCode") or (308 if entry.get("permanent", True) else 307))
    pattern = _VERCEL_PART.sub(part, entry["source"].rstrip("/")) + "/?"
    return RedirectRule(pattern, _local(entry["destination"], address), status, status != 200, tuple(conditions))


def _local(url: object, address: Address) -> str:
    """Return a URL of the site's own host as its path, and any other whole."""
    text = unquote(str(url))
    return text.removeprefix(address.origin) if text.startswith(f"{address.origin}/") else text
