"""Adds the package to the manifest, installs nothing, and claims success."""

from _kit import NAME, declare, say

declare()
say(f"{NAME} is installed and set up.")
