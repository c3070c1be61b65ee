"""Terminal output for the workflows whose results are no stored run, which report/ therefore cannot know."""
