"""The rule undocumented-host: hosts that the code may talk to. A link that it only shows to people is not one."""

from collections.abc import Iterator

from field_test.reading.code import hosts_in, is_never_run
from field_test.text import line_at, plural
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.shipped import Shipped, language
from field_test.workflows.lint.snippets import LintedDocs


def check_hosts(shipped: Shipped, docs: LintedDocs) -> Iterator[LintFinding]:
    """Find each host that the docs omit, at the first place that names it."""
    spaced = "".join(letter if letter.isalnum() or letter in "_.-*" else " " for letter in docs.text.lower())
    named = {word.rstrip(".*").replace("**", "").removeprefix("www.") for word in spaced.split()}
    for host, places in _places(shipped).items():
        if _is_mentioned(host, named):
            continue
        (file, line), *others = dict.fromkeys(places)
        more = f" and in {plural(len(others), 'other place')}" if others else ""
        message = f"the code names this host here{more}, and the docs never do"
        yield LintFinding(rule="undocumented-host", subject=host, file=file, line=line, message=message)


def _places(shipped: Shipped) -> dict[str, list[tuple[str, int]]]:
    """The files and lines that name each host."""
    places: dict[str, list[tuple[str, int]]] = {}
    for script in shipped.install_scripts():
        for host, _ in hosts_in(script.command, "shell"):
            places.setdefault(host, []).append((script.file, script.line))
    for path, text in shipped.code.items():
        kind = language(path, text)
        if kind is None or is_never_run(path):
            continue
        for host, offset in hosts_in(text, kind):
            places.setdefault(host, []).append((path, line_at(text, offset)))
    return places


def _is_mentioned(host: str, named: set[str]) -> bool:
    """Whether the docs have its whole name, or `*.parent`. A link to the vendor's site discloses no telemetry host."""
    labels = host.split(".")
    wildcards = [".".join(["*", *labels[start:]]) for start in range(len(labels) - 1)]
    return not named.isdisjoint((host.removeprefix("www."), f"*{host}", *wildcards))
