"""The config that `init` writes, as it stands and as a user goes on to edit it."""

import re
import tomllib
from dataclasses import replace

from field_test.workflows.gate import plan_from
from field_test.workflows.init.template import Draft

DRAFT = Draft("widget", "npm", ["GUIDE.md"])


def render(draft):
    return draft.first_config().render([])


def plan(folder, text):
    (folder / "package.json").write_text('{"name": "widget", "version": "1.0.0"}')
    (folder / "field-test.toml").write_text(text)
    return plan_from(folder, {"agent": ["stub:compliant"]})


def with_its_examples(text):
    start = text.index("# [[checks]]")
    return text[:start] + re.sub(r"(?m)^# ", "", text[start:])


def test_a_fresh_config_runs_with_a_warning_that_it_does_not_check_the_work(tmp_path):
    assert "checks the docs and not the work" in "\n".join(plan(tmp_path, render(DRAFT)).warnings)


def test_checks_that_are_added_below_are_valid_toml():
    config = tomllib.loads(with_its_examples(render(DRAFT)))
    assert [check["name"] for check in config["checks"]] == ["docs work as written", "configured", "works"]


def test_checks_that_are_added_below_apply(tmp_path):
    [cell] = plan(tmp_path, with_its_examples(render(DRAFT))).cells
    assert [check.name for check in cell.task.checks] == ["docs work as written", "configured", "works"]


def test_any_name_of_a_doc_is_written_as_valid_toml():
    name = 'für "agents" \U0001f916.md'
    config = tomllib.loads(render(replace(DRAFT, docs=[name])))
    assert config["package"]["docs"] == [name]
    assert name in config["prompt"]


def test_no_solution_stands_between_the_stub_and_the_docs():
    assert "solution" not in tomllib.loads(render(DRAFT))


def test_what_was_inferred_is_written(tmp_path):
    config = tomllib.loads(render(replace(DRAFT, source="pkg", follow=["GUIDE.md"], install=["run"])))
    assert (config["package"]["source"], config["package"]["install"]) == ("pkg", ["run"])


def test_the_guess_at_follow_is_only_a_comment():
    text = render(replace(DRAFT, follow=["GUIDE.md"]))
    assert '# follow = ["GUIDE.md"]' in text
    assert "follow" not in tomllib.loads(text)
