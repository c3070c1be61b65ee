from field_test.reading.prose import sentences


def test_emphasis_is_dropped_and_a_name_keeps_its_underscores():
    assert sentences("Set _your_ __own__ **TIDE_API_KEY** first.") == ["Set your own TIDE_API_KEY first."]
