"""Reports for people and for CI. Whatever came from an agent is untrusted in every one of them."""
