"""The names that users' programs import."""

import field_test
from field_test import stats


def test_the_released_names_are_all_there():
    assert {"GateError", "__version__", "run_gate"} <= vars(field_test).keys()
    assert {"Table", "difference", "holm", "mcnemar", "pass_k", "stratified_exact", "wilson"} <= vars(stats).keys()
