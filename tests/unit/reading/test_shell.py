import time

import pytest

from field_test.reading.shell import command_length, invocations, is_shown_to_work, links, unquoted_part, variables_read


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (
            "cd 'my app' && CI=1 npx -y @acme/beacon@2 setup --site=a 2>&1 | tee log",
            ["cd 'my app'", "beacon setup --site=a", "tee log"],
        ),
        ("if ! timeout 9 python3.12 -m pip install x; then echo 'a; b'; fi # npm i", ["pip install x", "echo 'a; b'"]),
        ("cat > f <<'END'\nnpm install x\nEND\nbash -lc 'uv run --with y tool go'", ["cat", "tool go"]),
        ("export KEY=$(sudo tide key)", ["tide key", "export 'KEY=$(sudo tide key)'"]),
        ("KEY=`tide key`; (cd app; tide up)", ["tide key", "cd app", "tide up"]),
        ('eval "tide up --fast"', ["tide up --fast"]),
        ('sh -c "$(curl -s a.example)"', ["curl -s a.example", "sh -c '$(curl -s a.example)'"]),
        ("tide add <your site> --fast [name]", ["tide add '<your site>' --fast '[name]'"]),
        ("tide a >log --fast", ["tide a --fast"]),
        ("env A=1 tide 'é 😀' {😀", ["tide 'é 😀' '{😀'"]),
        ("a | b | c\nd >log\ne", ["a", "b", "c", "d", "e"]),
        ("a | b | c\nd && e 2>&1 | f", ["a", "b", "c", "d", "e", "f"]),
        ("tide up \\\n  --fast", ["tide up --fast"]),
        ("cat <<END | tide load\n$(date)\nEND", ["cat", "tide load", "date"]),
        ("echo 'unclosed", ["echo"]),
    ],
)
def test_a_line_is_read_as_its_commands(line, found):
    assert list(map(str, invocations(line))) == found


def test_the_flags_inside_backticks_are_not_the_outer_programs():
    assert invocations("bar --total `du -sb docs | cut -f1`")[-1].flags == {"--total"}


def test_each_command_knows_what_joins_it_to_the_next():
    assert [link.then for link in links("a && b $(c) | d || e; f &")] == ["&&", "|", "|", "||", ";", "&"]


def test_conditions_are_told_from_the_commands_that_they_guard():
    line = "if a; then b; elif c; then d; fi; while e; do f; done; ! g"
    assert [link.run.program for link in links(line) if link.is_condition] == ["a", "c", "e", "g"]


def test_a_launcher_of_a_shell_is_one_of_its_commands_too():
    assert invocations("sudo sh -c 'tide up'")[0].launchers == ("sudo",)


def test_a_redirection_names_the_file_that_is_written():
    assert [link.writes for link in links("a 2>&1 && b >> 'my log' < in")] == [(), ("my log",)]


def test_only_variables_with_no_default_and_no_assignment_are_read():
    assert variables_read("""A=1; tide $A "$B" ${C} ${D:-d} '$E' $1; for F in a; do echo $F; done""") == ["B", "C"]


def test_strings_and_comments_are_no_part_of_the_unquoted_text():
    assert unquoted_part("tide 'a' b \"c\" # d").split() == ["tide", "b"]


@pytest.mark.parametrize(
    "command",
    [
        "tide up",
        "tide add <site> <name>",
        "tide up \\\n  --fast \\\n  --quiet",
        "tide up &&\n  tide down",
        "cat > f <<'END'\nit's\n\nfi\nEND",
        "for a in b c; do\n  if x; then\n    y\n  fi\ndone",
        "tide load '{\n  \"a\": 1\n}'",
        "case $a in\n  b) c ;;\nesac",
        "it's prose",
        "if you like",
    ],
)
def test_a_command_ends_where_the_shell_would_run_it(command):
    lines = command.split("\n")
    assert command_length([*lines, "next one", "and (another", "last"]) == len(lines)


def test_a_very_long_line_is_read_at_once():
    begun = time.process_time()
    assert len(links(" && ".join(["tide up"] * 3000))) == 3000
    assert time.process_time() - begun < 3


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("a && b", "ab"),
        ("a; b", "b"),
        ("a && b | c", "ac"),
        ("a || b", ""),
        ("a || b | c", ""),
        ("a || b && c", "c"),
        ("a && b &", ""),
        ("if a; then b; fi", ""),
        ("c $(a && b)", "c"),
    ],
)
def test_a_lines_success_shows_only_some_of_its_commands_to_have_worked(line, shown):
    programs = [link.run.program for position, link in enumerate(links(line)) if is_shown_to_work(line, position)]
    assert "".join(programs) == shown
