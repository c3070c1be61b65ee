"""Many attempts: the session that they share, the work before the first, and the loop that launches them."""
