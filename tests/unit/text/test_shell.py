import pytest

from field_test.text import fill_shell, shell_words


@pytest.mark.parametrize(
    ("command", "value", "filled"),
    [
        ("grep '{{a}}' \"{{a}}\" {{a}}", "0f-3a", "grep '0f-3a' \"0f-3a\" 0f-3a"),
        ('sh {{a}}/x "{{a}}/y"', "/my dir", "sh '/my dir'/x \"/my dir/y\""),
        ("agent --model {{a}}", "", "agent --model ''"),
        ("agent {{a}}", "it's", "arg_a='it'\\''s'; agent \"${arg_a}\""),
        ("docker ps --format '{{.ID}} {{b}}'", "it's", "docker ps --format '{{.ID}} {{b}}'"),
    ],
)
def test_a_filled_command_stays_readable(command, value, filled):
    assert fill_shell(command, {"a": value}) == filled


def test_the_words_of_a_filled_command_hold_the_values():
    filled = fill_shell("sh {{dir}}/grade.sh && ls", {"dir": "/Bo's (work)"})
    assert shell_words(filled) == ["sh", "/Bo's (work)/grade.sh", "&&", "ls"]


def test_the_words_of_an_inner_script_hold_the_values():
    script = shell_words(fill_shell("sh -c 'cat {{dir}}/a'", {"dir": "/Bo's"}))[2]
    assert shell_words(script) == ["cat", "/Bo's/a"]


@pytest.mark.parametrize(
    "command", ["a '{{a}}", 'a "{{a}}', "a $(b {{a}}", "a `{{a}}", "a <<E\n{{a}}", "{{a}} <<", "{{a}} \\"]
)
def test_an_unfinished_command_is_left_for_the_shell_to_refuse(command):
    assert "${arg_a}" in fill_shell(command, {"a": "$x"})
