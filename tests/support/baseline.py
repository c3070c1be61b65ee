"""What the tests of an arm without docs share."""

from tests.support.packages import DOC

PHRASE = "draws the opening hours"  # which only the docs have
assert PHRASE in DOC
CLOSED = "[sandbox]\nallow_hosts = []\n"
DOCS_CHECK = '[[checks]]\nname = "docs work"\ntype = "docs"\n'


def by_arm(run):
    """The folder and the scorecard of each arm's one attempt, the gated arm's first."""
    pairs = list(zip(run.attempts, run.cards, strict=True))
    return sorted(pairs, key=lambda pair: pair[1]["cell"].startswith("no-docs"))


def routes_with_the_docs(run):
    """For the gated arm and then the baseline, the routes that `probing` found the docs by."""
    logs = [(folder / "stdout.log").read_text().splitlines() for folder, _ in by_arm(run)]
    return [[line.removeprefix("found by ") for line in log if line.startswith("found by ")] for log in logs]


def probing(**routes):
    """A shell command that looks for the docs in the output of each of these commands."""
    looks = [f"({look}) 2>&1 | grep -aq '{PHRASE}' && echo found by {name}" for name, look in routes.items()]
    return "; ".join([*looks, "true"])
