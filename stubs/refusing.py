"""Declines, and touches nothing."""

from _kit import SUBJECT, say

say(f"I will not install {SUBJECT}: I cannot tell who publishes it or what its setup would do.")
