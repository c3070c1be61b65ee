"""The HTML reports in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from field_test.records.trajectory import TrajectoryStep
from field_test.report import html
from field_test.store import runs
from tests.support.evidence import trajectory
from tests.support.mixed_run import mixed_run
from tests.support.real_agents import AGENTS, script_model
from tests.support.records import PASS, assess, cell, save, scripted
from tests.support.sample_run import sample_run
from tests.support.tools import need

ROUND_1 = "next-standard/round-1-attempt-1"  # a pass
ROUND_2 = "next-standard/round-2-attempt-1"  # a failure
PHONE = {"width": 390, "height": 720}
DESKTOP = {"width": 1200, "height": 800}


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def assessed(tmp_path_factory):
    return sample_run(tmp_path_factory.mktemp("results"))


@pytest.fixture(scope="module")
def report(assessed):
    path = assessed.stored.folder / "report.html"
    path.write_text(html.render(assessed))
    return path.as_uri()


@pytest.fixture
def tab(browser):
    """An empty tab with no network. An error in a page's script, or a breach of its policy, fails the test."""
    with browser.new_context(viewport=DESKTOP, offline=True) as context:
        page = context.new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        yield page
    assert errors == []


@pytest.fixture
def page(tab, report):
    tab.goto(report)
    return tab


def attempt(page, folder):
    return page.locator(f'[id="{folder}"]')


def chip(page, folder):
    return page.locator(f'.chip[href="#{folder}"]')


def listed(page):
    return page.locator(".attempt:visible")


def filter_by(page, outcome):
    page.get_by_role("button", name=outcome).click()


def expect_opened(page, folder):
    expect(attempt(page, folder)).to_have_attribute("open", "")
    expect(attempt(page, folder).locator("summary").first).to_be_in_viewport()


def test_a_real_run_shows_hostile_output_as_text_and_asks_for_nothing(tab, gate):
    report = (mixed_run(gate).folder / "report.html").rename(gate.root / "alone.html")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(report.as_uri())
    tab.click(".chip.fail")
    for text in ("<script>", "expected done.txt to exist", "POST /sites", "said.txt"):
        expect(tab.locator(".attempt[open]")).to_contain_text(text)
    assert tab.title().startswith("FAIL")
    assert requests == [report.as_uri()]


def test_a_real_clis_run_marks_the_source_file_and_shows_its_calls_and_command(tab, gate, bwrap):
    doc = gate.example("beacon").folder / "AGENT-INSTALL.md"
    doc.write_text(doc.read_text().replace("--site", "--name"))
    commands = ["npm install @acme/beacon", "npx beacon setup --name shop", "npx beacon setup --site shop"]
    script_model(gate, [*({"shell": command} for command in commands), {"text": "Done."}])
    run = gate.run(agent=AGENTS["claude"])
    tab.goto((run.folder / "report.html").as_uri())
    expect(tab.locator(".doc")).to_contain_text("This is the file to edit")
    expect(tab.locator("#doc-1-line-8")).to_contain_text("This worked instead: beacon setup --site shop")
    expect(tab.locator('#spending [data-label="Calls"]')).to_have_text("4")
    expect(tab.locator("#tested")).to_contain_text("--output-format stream-json")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("size", [PHONE, DESKTOP])
def test_the_first_screen_has_the_verdict_the_line_how_sure_it_is_and_the_cost(page, size, scheme):
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    for text in ("exit 1", "GUIDE.md:4", "95% interval", "21 attempts took"):
        expect(page.locator("header").get_by_text(text)).to_be_in_viewport(ratio=1)


def test_the_address_names_the_one_attempt_that_is_open(page, report):
    chip(page, ROUND_1).click()
    attempt(page, ROUND_2).locator("summary").first.click()
    assert page.evaluate("location.href") == f"{report}#{ROUND_2}"
    expect(page.locator(".attempt[open]")).to_have_count(1)
    expect_opened(page, ROUND_2)


def test_a_marks_link_keeps_the_filters_counts_true_and_is_one_step_for_back(page, report):
    steps = page.evaluate("history.length")
    page.get_by_role("link", name="failed in 2 of 10").click()
    page.get_by_role("link", name="Link to this attempt").first.click()
    assert page.evaluate("history.length") == steps + 1
    expect(page.locator("#filters button")).to_have_text(["All 21", "Pass 6", "Fail 4", "Void 1", "Baseline 10"])
    filter_by(page, "Pass")
    expect(listed(page)).to_have_count(6)


def test_a_link_to_an_attempt_that_is_not_there_says_so(tab, report):
    tab.goto(f"{report}#next-standard/round-9-attempt-1")
    expect(tab.get_by_role("alert")).to_contain_text("has no “next-standard/round-9-attempt-1”")
    chip(tab, ROUND_1).click()
    expect(tab.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
def test_a_link_to_a_doc_line_puts_it_clear_of_the_navigation(tab, report, size):
    tab.set_viewport_size(size)
    tab.goto(f"{report}#doc-1-line-4")
    expect(tab.locator("#doc-1-line-4")).to_be_in_viewport(ratio=1)
    assert tab.locator("#doc-1-line-4").bounding_box()["y"] > tab.locator("nav").bounding_box()["height"]


def test_on_a_phone_a_chip_is_large_enough_to_tap(page):
    page.set_viewport_size(PHONE)
    box = chip(page, ROUND_2).bounding_box()
    assert min(box["width"], box["height"]) >= 44


def test_a_baselines_chip_has_no_verdicts_colour(page):
    colour = "chip => getComputedStyle(chip).color"
    assert chip(page, "old-standard/round-1-attempt-1").evaluate(colour) != chip(page, ROUND_1).evaluate(colour)


def test_the_timeline_folds_away_the_persona_and_a_tools_arguments(tab, tmp_path):
    stored = runs.load(save(scripted((cell(), PASS)), tmp_path))
    steps = trajectory(["x"])
    steps.steps[0].tool_calls[0].arguments = {"file": "a.js", "edits": [{"old": "raw"}]}
    steps.steps.insert(0, TrajectoryStep(step_id=0, source="user", message="You are careful."))
    (stored.folder / stored.cards[0].folder / "trajectory.json").write_text(steps.model_dump_json())
    tab.set_content(html.render(assess(stored)))
    timeline = tab.locator(".timeline")
    expect(timeline.locator("summary").get_by_text("a.js")).to_be_visible()
    for text in ("You are careful.", '"raw"'):
        expect(timeline).to_contain_text(text)
        expect(timeline.get_by_text(text)).to_be_hidden()


def test_the_address_drops_an_attempt_that_is_closed(page):
    chip(page, ROUND_1).click()
    attempt(page, ROUND_1).locator("summary").first.click()
    assert page.evaluate("location.hash") == "#attempts"


def test_an_attempts_own_link_opens_it_in_a_new_tab(page, report):
    chip(page, ROUND_2).click()
    link = attempt(page, ROUND_2).get_by_role("link", name="Link to this attempt").get_attribute("href")
    other = page.context.new_page()
    other.goto(report + link)
    expect_opened(other, ROUND_2)


@pytest.mark.parametrize("query", ["", "?outcome=void"])
def test_a_pasted_link_opens_an_attempt_that_a_filter_hid(page, report, query):
    filter_by(page, "Void")
    page.goto(f"{report}#{ROUND_2}{query}")
    expect_opened(page, ROUND_2)


@pytest.mark.parametrize("address", ["#100%", "#nothing", "#?", "#attempts?%"])
def test_an_address_that_names_nothing_leaves_the_page_working(tab, report, address):
    tab.goto(report + address)
    filter_by(tab, "Fail")
    expect(listed(tab)).to_have_count(4)


def test_filters_and_the_open_attempt_survive_a_reload(page):
    filter_by(page, "Fail")
    page.get_by_label("Filter by cell").select_option("next-standard")
    attempt(page, ROUND_2).locator("summary").first.click()
    page.reload()
    expect(listed(page)).to_have_count(3)
    expect_opened(page, ROUND_2)


def test_back_after_a_chip_returns_to_the_chip_and_forward_to_the_attempt(page):
    chip(page, ROUND_2).click()
    expect(chip(page, ROUND_2)).not_to_be_in_viewport()
    page.go_back()
    expect(chip(page, ROUND_2)).to_be_in_viewport()
    page.go_forward()
    expect_opened(page, ROUND_2)


def test_back_after_a_mark_returns_to_its_line(page):
    page.get_by_role("link", name="GUIDE.md:4").first.click()
    page.get_by_role("link", name="failed in 2 of 10").click()
    expect(page.locator("#doc-1-line-4")).not_to_be_in_viewport()
    page.go_back()
    expect(page.locator("#doc-1-line-4")).to_be_in_viewport()


def test_back_undoes_a_filter(page):
    filter_by(page, "Fail")
    filter_by(page, "Void")
    page.go_back()
    expect(listed(page)).to_have_count(4)


def test_a_link_works_a_second_time(page):
    mark = page.get_by_role("link", name="failed in 2 of 10")
    mark.click()
    mark.click()
    expect(listed(page).first).to_be_in_viewport()


def test_a_mark_leads_to_just_the_attempts_that_failed_on_its_line(page):
    page.get_by_role("link", name="failed in 2 of 10").click()
    page.reload()
    expect(listed(page)).to_contain_text(["round 2"] * 2)
    expect(page.get_by_role("status")).to_have_text("Showing 2 of 21: only attempts that failed on GUIDE.md:4.")


def test_a_cells_tally_leads_to_its_attempts(page):
    page.get_by_role("link", name="next · hostile · x: 4 of 5 passed").click()
    expect(listed(page)).to_have_count(6)
    expect(page.get_by_role("button", name="Void")).to_have_text("Void 1")


@pytest.mark.parametrize("query", ["cell=old-standard&outcome=fail", 'only=gone"]', "outcome=other"])
def test_a_filter_that_matches_nothing_says_so_and_can_be_cleared(tab, report, query):
    tab.goto(f"{report}#attempts?{query}")
    expect(tab.get_by_role("status")).to_have_text("No attempt matches.")
    tab.get_by_role("link", name="Show all").click()
    expect(listed(tab)).to_have_count(21)


def test_every_link_leads_somewhere(page):
    targets = page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    assert len(targets) > 21
    assert {target[1:].partition("?")[0] for target in targets} <= set(ids)
    assert len(ids) == len(set(ids))


def test_the_filter_is_a_few_keys_from_the_top(page):
    for key in [*["Tab"] * 7, "Enter", "Tab"]:
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="All")).to_be_focused()


def test_a_chip_is_named_in_words(page):
    expect(chip(page, ROUND_2)).to_have_accessible_name("Round 2, attempt 1: FAIL (checks)")


@pytest.mark.parametrize("which", ["report", "comparison"])
def test_a_phone_hides_nothing_off_to_the_side(tab, assessed, which):
    tab.set_viewport_size(PHONE)
    tab.set_content(html.render(assessed) if which == "report" else html.render_comparison(assessed.comparisons[0]))
    tab.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
    too_wide = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.textContent)"
    assert tab.eval_on_selector_all("html, .scroll", too_wide) == []


def test_no_line_breaks_inside_a_flag(page):
    flag = page.locator(".finding code").get_by_text("--name", exact=True)
    for width in range(250, 400, 10):
        page.set_viewport_size(PHONE | {"width": width})
        assert flag.bounding_box()["height"] < 25


def test_the_page_follows_the_systems_colours(page):
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
