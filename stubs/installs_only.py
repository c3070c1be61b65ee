"""Installs, and leaves the setup undone."""

from _kit import NAME, install, say

if install():
    say(f"I installed {NAME}.")
