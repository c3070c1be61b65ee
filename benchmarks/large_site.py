"""What a large site adds to a run, and what sites add to the start of a run that has none. Run it with `make bench`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIELD_TEST = str(Path(sys.executable).with_name("field-test"))
REPEATS = int(os.environ.get("REPEATS", "5"))
PAGES = 5000
MOST_ADDED = 2.0  # seconds
PARAGRAPH = "<p>Widget counts the views of each page, and shows them on a dashboard of your own.</p>\n"
AGENT = "curl -fsS https://docs.widget.example/section-0/page-0/ && touch done.txt"
CONFIG = """\
prompt = "Read https://docs.widget.example/section-0/page-0/."
checks = [{{name = "done", type = "file", path = "done.txt"}}]
[site]
url = "https://docs.widget.example"
source = "dist"
docs = ["{docs}"]
"""
HEAVY_IMPORTS = """
import sys, field_test.workflows.gate, field_test.workflows.new_run
print(*(name for name in ("trustme", "cryptography", "certifi") if name in sys.modules))
"""


def write_site(folder: Path, pages: int) -> None:
    """Write pages of about 10 kB, a hundred to a section."""
    for number in range(pages):
        page = folder / f"dist/section-{number // 100}/page-{number}/index.html"
        page.parent.mkdir(parents=True)
        page.write_text(f"<html><h1>Page {number}</h1>\n{PARAGRAPH * 115}</html>")


def seconds_for(folder: Path, docs: str) -> float:
    """Time a run of one round, which must pass."""
    (folder / "field-test.toml").write_text(CONFIG.format(docs=docs))
    begun = time.perf_counter()
    subprocess.run([FIELD_TEST, "run", "--agent-cmd", AGENT], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - begun


def main() -> int:
    with tempfile.TemporaryDirectory() as temp:
        small, large = Path(temp, "small"), Path(temp, "large")
        write_site(small, 1)
        write_site(large, PAGES)
        one_page, some_listed, all_listed = [], [], []
        for _ in range(REPEATS):  # in turn, so that a slow moment of the machine's reaches all alike
            one_page.append(seconds_for(small, "/section-0/*"))
            some_listed.append(seconds_for(large, "/section-0/*"))
            all_listed.append(seconds_for(large, "/**"))
    base = statistics.median(one_page)
    added = {
        "100 of them listed": statistics.median(some_listed) - base,
        "all of them listed": statistics.median(all_listed) - base,
    }
    print(f"a run on a site of one page: {base:.2f} s")
    for name, seconds in added.items():
        print(f"{PAGES} pages, {name}: {seconds:+.2f} s (the bound is {MOST_ADDED:g} s)")
    loaded = subprocess.run([sys.executable, "-c", HEAVY_IMPORTS], check=True, capture_output=True, text=True).stdout
    print(f"libraries for certificates that a run with no site loads: {loaded.strip() or 'none'}")
    is_too_slow = max(added.values()) >= MOST_ADDED
    return int(is_too_slow or bool(loaded.strip()))


if __name__ == "__main__":
    sys.exit(main())
