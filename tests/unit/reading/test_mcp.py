"""MCP servers as docs and clients spell them."""

import pytest

from field_test.reading.mcp import ServerEntry, entries_in_block, entry_in_command
from field_test.steps.plan import plan_steps
from field_test.steps.step import Reader

LINE = "KEY=a npx -y tide"


@pytest.mark.parametrize(
    "block",
    [
        '{"mcpServers": {"tide": {"command": "npx", "args": ["-y", "tide"], "env": {"KEY": "a"}}}}',
        '"mcpServers": {\n  ...\n  "tide": {"command": "npx", // runs it\n"args": ["-y", "tide",], "env": {"KEY": "a"}},\n}',
        '{"mcp": {"servers": {"tide": {"type": "stdio", "command": "npx", "args": ["-y", "tide"], "env": {"KEY": "a"}}}}}',
        '{"mcp": {"tide": {"type": "local", "command": ["npx", "-y", "tide"], "environment": {"KEY": "a"}}}}',
        '{"context_servers": {"tide": {"command": {"path": "npx", "args": ["-y", "tide"], "env": {"KEY": "a"}}}}}',
        '[mcp_servers.tide]\ncommand = "npx"\nargs = ["-y", "tide"]\nenv = { KEY = "a" }',
    ],
)
def test_each_clients_block_gives_the_same_server(block):
    assert [(entry.name, entry.as_line()) for entry in entries_in_block(block)] == [("tide", LINE)]


@pytest.mark.parametrize(
    "command",
    [
        "claude mcp add --transport stdio --env KEY=a tide -- npx -y tide",
        "claude mcp add tide -s user -e KEY=a -- npx -y tide",
        "gemini mcp add -e KEY=a tide npx -y tide",
        'droid mcp add tide --env KEY=a "npx -y tide"',
        """claude mcp add-json tide '{"command": "npx", "args": ["-y", "tide"], "env": {"KEY": "a"}}'""",
        """code --add-mcp '{"name": "tide", "command": "npx", "args": ["-y", "tide"], "env": {"KEY": "a"}}'""",
    ],
)
def test_each_clients_command_gives_the_same_server(command):
    assert entry_in_command(command).as_line() == LINE


def test_a_word_stays_one_word_and_its_variables_are_left_to_the_shell():
    entry = ServerEntry("a", ("tide", "$(rm x); y", "${workspaceFolder}/a b", "${input:api-key}", "${PORT:-80}", ""))
    assert entry.as_line() == """tide '$(rm x); y' "${PWD}"'/a b' '<api-key>' "${PORT:-80}" ''"""


def test_a_line_is_read_back():
    entry = ServerEntry("a", ("tide", "--site=a b"), env={"KEY": "${KEY}"})
    assert ServerEntry.of_line("a", entry.as_line()) == entry


def test_of_several_clients_the_block_with_the_fewest_blanks_is_the_step():
    doc = """# tide

## Cursor

```json
{"mcpServers": {"tide": {"command": "docker", "args": ["run", "tide"]}}}
```

```json
{"mcpServers": {"tide": {"command": "npx", "args": ["tide", "/path/to/site"]}}}
```

## Claude Code

```sh
claude mcp add tide -- npx tide
```

## Language server

```json
{"servers": {"tide": {"command": "npx", "args": ["tide", "lsp"]}}}
```
"""
    steps = plan_steps({"README.md": doc}, (), Reader(package="tide"))
    assert [(step.text, step.role) for step in steps if step.server] == [
        ("docker run tide", "skipped"),
        ("npx tide /path/to/site", "skipped"),
        ("npx tide", "run"),
    ]
