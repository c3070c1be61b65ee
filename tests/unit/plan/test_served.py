"""The hash of what an attempt is served beside the build."""

from field_test.plan.inputs import served_hash


def test_a_config_that_names_nothing_has_no_such_hash():
    assert served_hash({"package": {"also_serve": [], "python": None}, "sandbox": {}}) == {}


def test_each_setting_changes_it():
    configs = [
        {"package": {"also_serve": ["core"]}},
        {"package": {"python": "python3.12"}},
        {"sandbox": {"allow_hosts": []}},
        {"sandbox": {"allow_hosts": ["api.example"]}},
    ]
    assert len({served_hash(config)["served"] for config in configs}) == len(configs)
