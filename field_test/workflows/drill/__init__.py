"""Drills: do the package's error messages help an agent repair its own mistake?"""
