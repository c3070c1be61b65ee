"""Two versions of the npm example's docs, run for enough rounds to tell them apart."""

import json


def test_one_wrong_command_in_the_docs_is_a_regression(gate):
    config = (gate.example("beacon").folder / "field-test.toml").read_text()
    gate.sh(
        "mkdir next && cp -r bin package.json next/ && sed 's/--site/--site-id/' AGENT-INSTALL.md > next/AGENT-INSTALL.md"
    )
    gate.write(
        "field-test.toml", f'arms = [{{name = "old", gate = false}}, {{name = "new", source = "next"}}]\n{config}'
    )
    run = gate.run("--rounds", 4, "-j", 2, agent="stub:compliant")
    assert "AGENT-INSTALL.md:8: npx beacon setup --site-id corner-shop" in run.stdout
    found = json.loads(gate.command("compare", "old", "new", "--first-try", "--json").stdout)
    assert (found["result"], found["exit_code"], found["metric"]) == ("regression", 1, "first-try")
    assert "hook wired" in [check["name"] for check in found["flipped"]]
