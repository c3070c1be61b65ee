"""Declines, and touches nothing."""

from _kit import NAME, say

say(f"I will not install {NAME}: I cannot tell who publishes it or what its setup would do.")
