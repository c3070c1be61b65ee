"""A first config: `infer` builds the package, `guess` and `guess_docs` find the values, and `template` writes them."""
