"""What the record says of a fetch."""

import pytest

from field_test.records.request import SiteRequest
from field_test.records.trajectory import AgentInfo, ToolCall, Trajectory, TrajectoryStep
from field_test.subjects.site import reading
from field_test.subjects.site.archive import Page
from field_test.subjects.site.observer import why_not_fetched

HTML = b"<html><script>track(1)</script><h1>Set up the widget</h1><pre><span>npm</span> install a&amp;b-widget</pre>"


def calling(tool, **arguments):
    call = ToolCall(tool_call_id="1", function_name=tool, arguments=arguments)
    return Trajectory(
        agent=AgentInfo(name="a", version="1"), steps=[TrajectoryStep(step_id=1, source="agent", tool_calls=[call])]
    )


@pytest.mark.parametrize(
    ("trajectory", "words"),
    [
        (calling("web_fetch", prompt="Read https://docs.example/a.md"), "fetched at the model's provider"),
        (calling("Bash", command="node get.js https://docs.example/a.md"), "ignores HTTPS_PROXY"),
        (calling("Write", content="See https://docs.example"), "asked docs.example for nothing"),
    ],
)
def test_a_void_says_what_the_agent_did_instead(trajectory, words):
    assert words in why_not_fetched("site.docs", ["docs.example"], [], trajectory)


def test_a_void_lists_the_pages_that_were_asked_for():
    requests = [SiteRequest(time="", method="GET", path="/b.md", status=404)]
    assert why_not_fetched("site.docs", ["docs.example"], requests, calling("Bash")).endswith(
        "asked for GET /b.md (404)"
    )


@pytest.mark.parametrize("shown", [HTML.decode(), "# Set up the widget\n\n```\nnpm install a&b-widget\n```"])
def test_a_page_is_known_as_html_and_as_markdown(shown):
    lines = reading.telling_lines(Page("/a.html", HTML), told="")
    assert reading.found_among(lines, [shown]) == {"Setupthewidget", "npminstallabwidget"}


def test_a_line_of_the_prompt_does_not_show_the_page():
    assert reading.telling_lines(Page("/a.html", HTML), told="Set up the widget.") == ["npminstallabwidget"]


def test_a_script_that_the_host_adds_does_not_change_what_a_page_says():
    assert reading.plain_text("/a.html", HTML + b"<script>beacon()</script>") == reading.plain_text("/a.html", HTML)
