"""`field-test schema`: print the config's JSON Schema."""


def schema() -> int:
    """Print the config's JSON Schema, for editors."""
    from field_test.cli.output import print_json
    from field_test.workflows.schema import config_schema

    print_json(config_schema())
    return 0
