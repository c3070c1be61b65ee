"""`run --against`: which cells are run again."""

from field_test.net.upstream import Upstream
from field_test.runner.against import narrowed
from field_test.runner.preflight import Prepared
from field_test.subjects import subject_of
from field_test.subjects.package.build import fetch_build
from field_test.subjects.package.subject import PackageArtifact
from tests.support.packages import npm_tarball
from tests.support.plans import plan_in
from tests.support.records import stored_run

NINE = {f"s{number}": "Go." for number in range(9)}


def prepare(folder, prompts=NINE, code="", source="widget.tgz"):
    """The plan of a scenario for each prompt, and the build that preflight would get for it."""
    npm_tarball(folder / "widget.tgz", files={"index.js": code})
    tables = ", ".join(f'{{name = "{name}", prompt = "{prompt}"}}' for name, prompt in prompts.items())
    plan = plan_in(folder, f"scenarios = [{tables}]", source=source)
    build = None
    if source != "any":
        build = fetch_build(plan.file, plan.cells[0].task.source, Upstream(()), folder).build
    artifacts = {plan.cells[0].planned.source: PackageArtifact(subject_of(plan.file), build)}
    return plan, Prepared(context=None, artifacts=artifacts, findings=[], warnings=[])


def run_again(before, now, id="run"):
    plan, prepared = before
    earlier = stored_run([prepared.with_inputs(cell) for cell in plan.cells], id=id).run
    return [cell.planned.scenario for cell in narrowed(*now, earlier).cells]


def test_a_quarter_of_the_unchanged_cells_is_run_rounding_up(tmp_path):
    assert len(run_again(prepare(tmp_path), prepare(tmp_path))) == 3


def test_a_changed_cell_is_run_besides(tmp_path):
    chosen = run_again(prepare(tmp_path), prepare(tmp_path, NINE | {"s0": "Other."}))
    assert "s0" in chosen
    assert len(chosen) == 3


def test_a_new_cell_is_run(tmp_path):
    assert "new" in run_again(prepare(tmp_path), prepare(tmp_path, NINE | {"new": "Go."}))


def test_the_same_earlier_run_gives_the_same_sample(tmp_path):
    same = prepare(tmp_path)
    assert len({tuple(run_again(same, same)) for _ in range(5)}) == 1


def test_other_earlier_runs_give_other_samples(tmp_path):
    same = prepare(tmp_path)
    assert len({tuple(run_again(same, same, id)) for id in "abcde"}) > 1


def test_another_build_changes_every_cell(tmp_path):
    assert run_again(prepare(tmp_path), prepare(tmp_path, code="// other")) == list(NINE)


def test_an_unknown_build_may_have_changed(tmp_path):
    unknown = prepare(tmp_path, source="any")
    assert run_again(unknown, unknown) == list(NINE)
