"""What the command makes of a config. tests/unit/config has the spellings and the mistakes one by one."""

import json

import pytest

from tests.support.gate import SUCCEED


def test_files_saved_on_windows_reach_the_agent_as_typed(gate):
    gate.write("prompt.md", "Ajoutez-le.\r\nÇa va?\r\n".encode("utf-16"))
    gate.write("my café.md", "---\r\nmodels: nobody\r\n---\r\nSoyez zélé.".encode("cp1252"))
    gate.configure('prompt_file = "prompt.md"\npersonas = "./my café.md"\ntimeout = "10 min"')
    [cell] = json.loads(gate.run("--dry-run", "--json", agent="stub:refusing").stdout)["cells"]
    assert cell["stdin"] == "Soyez zélé.\n\nAjoutez-le.\nÇa va?\n"
    assert cell["timeout"] == 600


@pytest.mark.binary
def test_a_mistake_is_one_line_and_exit_2(gate):
    run = gate.configure("round = 3").run(cmd="true")
    run.refused("field-test.toml", "unknown key 'round'. Did you mean 'rounds'?")
    assert len(run.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("flags", "words"), [(["--resume", "latest"], "no runs"), (["--no-such-flag"], "--no-such-flag")]
)
def test_a_bad_flag_exits_2(gate, flags, words):
    gate.configure('agents = "stub:refusing"').run(*flags).refused(words)


def test_no_checks_at_all_is_accepted_with_a_warning(gate):
    assert "no checks of its own" in gate.configure("checks = []", "").run(cmd=SUCCEED).expect(0, None).stdout
