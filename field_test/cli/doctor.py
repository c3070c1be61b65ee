"""`field-test doctor`: what this machine has, and what it lacks."""

from field_test.cli import options


def doctor(config: options.ConfigOption = None, as_json: options.Json = False) -> int:
    """Check agents, keys, package managers and the sandbox."""
    from dataclasses import asdict

    from field_test.cli import output
    from field_test.workflows.doctor import examine
    from field_test.workflows.printing.doctor import print_items

    items = examine(config)
    problems = sum(item.state == "problem" for item in items)
    if as_json:
        output.print_json({"problems": problems, "items": [asdict(item) for item in items]})
    else:
        print_items(output.out, items, problems)
    return 2 if problems else 0
