"""Never finishes."""

import threading

from _kit import say

say("Let me think about that.")
threading.Event().wait()
