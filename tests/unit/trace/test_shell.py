import pytest

from field_test.trace.shell import invocations


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (
            "cd 'my app' && CI=1 npx -y @acme/beacon@2 setup --site=a 2>&1 | tee log",
            ["cd 'my app'", "beacon setup --site=a", "tee log"],
        ),
        ("if ! timeout 9 python3.12 -m pip install x; then echo 'a; b'; fi # npm i", ["pip install x", "echo 'a; b'"]),
        ("cat > f <<'END'\nnpm install x\nEND\nbash -lc 'uv run --with y tool go'", ["cat", "tool go"]),
        ("echo 'unclosed", ["echo ''\"'\"'unclosed'"]),
    ],
)
def test_shell_lines_are_read_as_their_commands(line, found):
    assert list(map(str, invocations(line))) == found


def test_the_flags_inside_backticks_are_not_the_outer_programs():
    assert [run.flags for run in invocations("bar --total `du -sb docs | cut -f1`")] == [{"--total"}]
