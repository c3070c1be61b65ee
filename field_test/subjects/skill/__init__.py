"""A skill as the subject: it is put into the project, and the question is whether the agent loads it."""
