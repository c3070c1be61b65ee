"""Exact and closed-form statistics for small samples. This module is part of the Python API."""

from field_test.verdict.stats import Table, difference, holm, mcnemar, pass_k, stratified_exact, wilson

__all__ = ["Table", "difference", "holm", "mcnemar", "pass_k", "stratified_exact", "wilson"]
