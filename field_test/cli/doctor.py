from field_test.cli import options

_MARKS = {"ok": ("✓", "green"), "absent": ("–", "dim"), "problem": ("✗", "red")}


def doctor(config: options.ConfigOption = None, as_json: options.Json = False) -> int:
    """Check agents, keys, package managers and the sandbox."""
    from dataclasses import asdict
    from itertools import groupby

    from field_test.cli.output import out, print_text
    from field_test.store import atomic
    from field_test.text import plural
    from field_test.workflows.doctor import examine

    items = examine(config)
    problems = sum(item.state == "problem" for item in items)
    if as_json:
        print_text(atomic.as_json({"problems": problems, "items": [asdict(item) for item in items]}))
        return 2 if problems else 0
    width = max(len(item.name) for item in items)
    for group, members in groupby(items, key=lambda item: item.group):
        out.line((group, "bold"))
        for item in members:
            out.line(
                "  ",
                _MARKS[item.state],
                f" {item.name:{width}}  {item.detail}",
                (f"  fix: {item.fix}" if item.fix else "", "dim"),
            )
    out.line()
    out.line(
        (f"{plural(problems, 'problem')} would stop this gate.", "bold red") if problems else "Nothing is in the way."
    )
    return 2 if problems else 0
