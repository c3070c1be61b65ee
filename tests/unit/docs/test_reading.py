"""Docs as people write them, read into commands with their lines."""

import pytest

from field_test.docs import all_commands, is_agent_doc, is_readme, read_doc
from field_test.docs.origins import FileLine, find_origin, is_made_of, likely_sources
from field_test.reading.blanks import blanks_in


def commands(text, path="GUIDE.md", kinds=("typed", "unmarked")):
    return [(command.line, command.text) for command in all_commands(read_doc(path, text)) if command.kind in kinds]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("> Then:\n> ```bash\n> tide up\n> ```", 3),
        ("1. First\n   - then\n\n     ```sh\n     tide up\n     ```", 5),
        ("Run:\n\n    tide up\n", 3),
        ("~~~ {.bash}\ntide up\n~~~", 2),
        ('<Tabs>\n<Tab title="npm">\n```sh\n\ntide up\n```\n</Tab>\n</Tabs>', 5),
        ('<Tabs>\n    <TabItem value="a">\n        Run:\n        ```sh\n        tide up\n        ```\n    </TabItem>\n</Tabs>', 5),
        ('=== "pip"\n\n    ```sh\n    tide up\n    ```', 4),
        ("::: code-group\n```sh [npm]\ntide up\n```\n:::", 3),
        ("<details>\n<summary>More</summary>\n```sh\ntide up\n```\n</details>", 4),
        ("---\ntitle: x\n---\n```sh\ntide up\n```", 5),
        ("<!--\n```sh\nhidden\n```\n-->\n```sh\ntide up\n```", 7),
        ("<pre>\ntide up\n</pre>", 2),
        ("\ufeff```sh\r\ntide up\r\n```\r\n", 2),
        ("```console\n$ tide up\nDone.\n```", 2),
        ("```console\n(venv) $ tide up\n> app@1.0.0 build\n```", 2),
        ("```sh\n> tide up\nDone.\n```", 2),
        ("```\nme@box:~/app$ tide up\nDone.\n```", 2),
        ("```sh\n# it's easy\ntide up\n```", 3),
    ],
)  # fmt: skip
def test_a_command_is_found_with_its_line(text, line):
    assert commands(text) == [(line, "tide up")]


@pytest.mark.parametrize(
    "command",
    [
        "tide up \\\n  --site a",
        "tide up &&\n  tide down",
        "cat > a.txt <<'EOF'\nit's\n\n$ not a prompt\nEOF",
        "if true; then\n  echo done\nfi",
        "for a in b c\ndo\n  echo $a\ndone",
        "case $a in\n  b) echo if;;\nesac",
        "up() {\n  tide up\n}",
        "node -e '\nconsole.log(1)\n'",
        "A=$(\n  tide id\n)",
        "echo it's",
        "tide up # don't stop",
    ],
)
def test_a_command_ends_where_the_shell_would_end_it(command):
    after = command.count("\n") + 3
    assert commands(f"```sh\n{command}\nls\n```") == [(2, command), (after, "ls")]


def test_a_transcript_loses_the_second_prompt_too():
    assert commands("```console\n$ tide up \\\n> --fast\nok\n```") == [(2, "tide up \\\n--fast")]


def test_bare_names_in_a_package_install_fence_are_installed():
    assert commands("```package-install\ntide -D\nnpx tide up\n```") == [(2, "npm install tide -D"), (3, "npx tide up")]


def test_source_code_and_powershell_are_not_for_the_shell():
    assert commands("```js\ntide.up()\n```\n```powershell\ntide up\n```\n```\nC:\\app> tide up\n```") == []


def test_a_prompt_for_an_agent_is_prose():
    assert commands("```prompt\nAdd it.\nThen run `tide up`.\n```", kinds=["inline"]) == [(3, "tide up")]


@pytest.mark.parametrize(
    "config",
    [
        'json\n{"mcpServers": {"a": {"command": "npx", "args": ["-y", "tide", "up"]}}}',
        'jsonc\n"a": {"args": ["-y", "tide", "up",], "command": "npx"}, // a fragment',
        'json\n{"mcp": {"a": {"command": ["npx", "-y", "tide", "up"]}}}',
        'json\n{ ...your other settings\n"a": {"command": "npx", "args": ["-y", "tide", "up"]}}',
        "yaml\n- command: npx\n  args: ['-y', 'tide', 'up']",
        'toml\ncommand = "npx"\nargs = ["-y", "tide", "up"]',
    ],
)
def test_the_command_of_an_mcp_config_is_found(config):
    assert [text for _, text in commands(f"```{config}\n```", kinds=["configured"])] == ["npx -y tide up"]


def test_a_block_knows_its_tab_its_lead_and_its_headings():
    doc = read_doc("a.mdx", '# A\n## B\n## C\nRun\nthis:\n<Tab label="pnpm">\n```sh title="x"\nls\n```\n</Tab>')
    [block] = doc.blocks
    assert (block.label, block.lead) == ('title="x" pnpm', "Run this:")
    assert [heading.title for heading in block.headings] == ["A", "C"]


@pytest.mark.parametrize("name", ["Set up `tide`", "set-up-tide", "start"])
def test_a_section_is_found_by_title_or_anchor_and_holds_its_subsections(name):
    doc = read_doc("a.md", "## 🚀 Set *up* `tide` {#start}\n### More\n```\na\n```\n## Next\n```\nb\n```")
    assert [block.text for block in doc.section(name).blocks] == ["a\n"]


RST = """\
====
Tide
====

Install
-------

With pip::

    pip install tide

.. code-block:: console
   :caption: Then

   $ tide up
   ok

.. a comment
   tide hidden

- Or:

  .. code:: python

     import tide
"""


def test_restructured_text_has_literal_blocks_and_directives():
    assert commands(RST, "README.rst") == [(10, "pip install tide"), (15, "tide up")]


def test_the_styles_of_rst_titles_give_their_levels():
    assert [(heading.level, heading.title) for heading in read_doc("README.rst", RST).headings] == [
        (1, "Tide"),
        (2, "Install"),
    ]


@pytest.mark.parametrize("header", ["Description-Content-Type: text/x-rst", "Summary: it names no type"])
def test_a_wheels_metadata_is_read_as_its_readme(header):
    assert commands(f"Name: tide\n{header}\n\n{RST}", "tide-1.dist-info/METADATA")[0] == (13, "pip install tide")


PAGE = """\
<!doctype html><html><head><title>x</title><script>let a = "<pre>no</pre>"</script></head>
<body><nav><pre>menu</pre></nav><h2 id="go">Install<a href="#go">¶</a></h2>
<p>Run <code>tide id</code>:</p>
<div class="language-sh"><button>Copy</button><pre><code><span>tide</span> <span>up</span> &amp;&amp; ls
<span class="line">tide down</span></code></pre></div>
<pre data-language="js"><code>tide.up()</code></pre>
"""


def test_a_built_page_is_read_through_its_highlighting():
    found = commands(PAGE, "/install/", kinds=["typed", "unmarked", "inline"])
    assert found == [(3, "tide id"), (4, "tide up && ls"), (5, "tide down")]


@pytest.mark.parametrize(
    ("command", "blanks"),
    [
        ("tide up --site <your-site> --key=YOUR_API_KEY", ["<your-site>", "YOUR_API_KEY"]),
        ('tide up --site "<site name>" {file} [options]', ["<site name>", "{file}", "[options]"]),
        ("export KEY=sk-... && cd /path/to/app", ["sk-...", "/path/to/app"]),
        ("cat > .env <<EOF\nKEY=your_key_here\nEOF", ["your_key_here"]),
        ("cat > a.html <<EOF\n<div>{name}</div>\nEOF", []),
        ("sort <in >out; echo ${A} {a,b} $YOUR_KEY # <note>", []),
        ("[ -f a ] && pip install tide[cli] 'tide [all]'", []),
        ("echo '<p>hi</p>' > a; go test ./...; find . -exec ls {} +; mktemp a-XXXX", []),
    ],
)
def test_blanks_are_told_from_shell_syntax(command, blanks):
    assert blanks_in(command) == blanks


@pytest.mark.parametrize(
    "path", ["AGENTS.md", "docs/llms-install.md", "INSTALL_FOR_AI.md", "skills/a/SKILL.md", "README.agent.md"]
)
def test_an_agent_doc_is_known_by_its_name(path):
    assert (is_agent_doc(path), is_readme(path)) == (True, False)


@pytest.mark.parametrize("path", ["MAINTAINERS.md", "agent.js", "details.md"])
def test_other_files_are_no_agent_docs(path):
    assert not is_agent_doc(path)


def test_metadata_maps_back_to_the_files_that_it_was_joined_from():
    sources = {"README.md": "# Tide\n\ntide up\n", "CHANGES.md": "# Changes\n\nMore.\n"}
    path = "tide-1.dist-info/METADATA"
    origin = find_origin(path, "Name: tide\n\n" + "".join(sources.values()), sources)
    assert [origin.place(line) for line in (1, 5, 8)] == [
        FileLine(path, 1),
        FileLine("README.md", 3),
        FileLine("CHANGES.md", 3),
    ]


def test_a_moved_doc_is_looked_for_under_its_own_path_first():
    paths = ["GUIDE.md", "src/tide/GUIDE.md", "README.md"]
    assert likely_sources("tide/GUIDE.md", paths) == ["src/tide/GUIDE.md", "GUIDE.md"]


@pytest.mark.parametrize(
    ("source", "is_the_one"),
    [("# Widget\r\n\r\nHello.", True), ("\n# Widget\n\nHello.\n", False), ("# Widget\n", False)],
)
def test_a_wheels_readme_is_known_only_line_for_line(source, is_the_one):
    metadata = "Name: widget\nVersion: 1\n\n# Widget\n\nHello.\n\n"
    assert is_made_of("widget-1.dist-info/METADATA", metadata, source) is is_the_one


def test_a_block_inside_a_fence_of_myst_keeps_its_line_and_its_tab():
    [block] = read_doc("a.md", "Hi\n\n````{tab} npm\n:sync: a\n\n```sh\ntide up\n```\n````").blocks
    assert (block.line, block.label) == (7, "npm")


def test_a_block_of_rst_has_the_title_only_of_the_tab_that_it_is_in():
    text = ".. tab:: Windows\n\n   .. code:: sh\n\n      a\n\n.. code:: sh\n\n   b\n"
    assert [block.label for block in read_doc("a.rst", text).blocks] == ["Windows", ""]
