"""results/RESULTS.md: one block for each recorded run, newest first. No earlier block is ever edited."""

from pathlib import Path

from field_test.records.summary import Summary
from field_test.report import words
from field_test.report.markdown import code
from field_test.store import atomic, runs
from field_test.store.runs import StoredRun
from field_test.text import decode

HEADING = "# Results\n"


def _block(stored: StoredRun, summary: Summary) -> str:
    run = stored.run

    def hashes(name: str) -> str:
        return ", ".join(map(code, dict.fromkeys(cell.inputs.get(name, "unknown") for cell in run.cells)))

    agents = {cell.agent: cell.inputs.get("agent_version", "unknown") for cell in run.cells}
    named = [
        f"{code(name)} {'(a stub, not a model)' if name.startswith('stub:') else code(version)}"
        for name, version in agents.items()
    ]
    models = dict.fromkeys(card.model for card in stored.cards if card.model)
    builds = [f"{code(f'{build.name} {build.version}')}, sha256 {code(build.sha256[:16])}" for build in run.builds]
    lines = {
        "Run": code(run.id) + words.origin(run),
        "Cause": code(summary.cause),
        "Commit": f"{code(run.commit)}, {'dirty' if run.dirty else 'clean'}" if run.commit else "none",
        "Build": "; ".join(builds) or "unknown",
        "Hashes": f"prompt {hashes('prompt')}; checks {hashes('checks')}; persona {hashes('persona')}",
        "Agents": ", ".join(named),
        "Models": ", ".join(map(code, models)),
        "Counts": f"{words.conclusive(summary)}; {words.counts(summary.counts)}",
        **{
            f"Arm {code(arm.name)}"
            if len(summary.arms) > 1
            else "Rates": f"docs {words.rate(arm.rates.docs)}; first try {words.rate(arm.rates.first_try)}"
            for arm in summary.arms
        },
        "Cost": words.number(summary.cost_usd, "${:.2f}") if summary.cost_usd else "unknown",
    }
    listed = "".join(f"- {name}: {text}\n" for name, text in lines.items() if text)
    return f"## {run.created[:10]}: {summary.verdict.upper()} (exit {summary.exit_code})\n\n{listed}"


def record(stored: StoredRun, summary: Summary, results: Path) -> bool:
    """False if the ledger has this very block already."""
    ledger, block = results / runs.LEDGER, _block(stored, summary)
    with runs.folder_lock(results):
        data = ledger.read_bytes() if ledger.exists() else HEADING.encode()
        if block in decode(data):
            return False
        newline = b"\r\n" if b"\r\n" in data else b"\n"
        added = newline + block.encode().replace(b"\n", newline)
        head, mark, earlier = data.partition(b"\n## ")
        atomic.write(
            ledger, head.rstrip() + newline + added + (newline + b"## " + earlier if mark else b""), durable=True
        )
    return True
