"""A website as the subject: its docs arrive when an agent fetches one of them."""
