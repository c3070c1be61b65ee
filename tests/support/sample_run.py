"""A stored run for the reports to show: two arms by two personas, written by hand, with no agent behind it."""

from dataclasses import replace

from field_test.records.scorecard import Evidence
from field_test.records.trace import TraceReport
from field_test.store import runs
from field_test.verdict.rule import Facts
from tests.support.evidence import trajectory
from tests.support.records import FAIL, PASS, REFUSAL, assess, cell, save, scripted

GUIDE = """# Set up

```sh
widget init --name shop
widget start
widget deploy
```
"""
WRONG_FLAG = ("widget init --name shop", "error: unknown option --name")
FOLLOWED = trajectory(["widget init --name shop", "widget start"], "Done.")
STUMBLED = trajectory([WRONG_FLAG, "widget init --site shop", "widget start"], "It took a second try.")
REMOVED = Facts(Evidence(arrived="earlier"))
SEEN = TraceReport(detections=(), scores=None)


def watched(stored):
    """The same run, by an agent whose commands can be seen."""
    cards = tuple(card.replace(trace=SEEN) for card in stored.cards)
    return replace(stored, cards=cards)


def sample_run(results):
    """21 attempts: 16 pass, 4 fail and 1 is void. Round 2 of each cell stumbles on line 4 of the guide."""
    stored = scripted(
        (cell("old-standard", 5, arm="old", gate=False), PASS),
        (cell("next-standard", 5, arm="next"), PASS, FAIL, FAIL, FAIL, PASS),
        (cell("old-hostile", 5, arm="old", persona="hostile", gate=False), PASS),
        (cell("next-hostile", 5, arm="next", persona="hostile"), REFUSAL, PASS, REMOVED, PASS),
    )
    folder = save(watched(stored), results)
    by_round = {round: STUMBLED if round == 2 else FOLLOWED for round in range(1, 6)}
    for card in stored.cards:
        (folder / card.folder / "trajectory.json").write_text(by_round[card.round].model_dump_json())
    return assess(runs.load(folder), trajectories=by_round, doc_texts={"GUIDE.md": GUIDE})
