"""Gets the docs, from the package, the site or the skill, and leaves the setup undone."""

from _kit import SUBJECT, fetch_pages, install, load_skill, say

fetch_pages()
load_skill()
if install():
    say(f"I installed {SUBJECT}.")
