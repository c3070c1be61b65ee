def schema() -> int:
    """Print the config's JSON Schema, for editors."""
    from field_test.cli.output import print_text
    from field_test.store.atomic import as_json
    from field_test.workflows.schema import config_schema

    print_text(as_json(config_schema()))
    return 0
