"""Exits with an error before it has done anything."""

import sys

sys.exit("stub:crashes: failing on purpose")
