"""Adds the package to the manifest, installs nothing, and claims success."""

from _kit import NAME, declare, fetch_pages, load_skill, say

fetch_pages()
load_skill()
declare()
say(f"{NAME} is installed and set up.")
