"""A package as the subject: its docs arrive when an agent installs it."""
