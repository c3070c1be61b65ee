"""A check and its negation never both pass, and an input that cannot be read passes neither."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.evidence import Evidence, request

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

# Each format, sound and then with an end that no parser of it takes.
ENDS = {
    "c.json": ('{"k": 1}', "\n]"),
    "c.json5": ("{k: 1}", "\n]"),
    "c.yml": ("k: 1", "\n]: ["),
    "c.toml": ("k = 1", "\n]"),
}
ENDS |= {".env": ("k=1", "\n='"), "c.ini": ("k = 1", "\n]")}
names = st.sampled_from(sorted(ENDS))
contents = st.one_of(st.sampled_from([sound for sound, _ in ENDS.values()]), st.binary(max_size=12))
folders = st.dictionaries(names, contents, max_size=3)
KEY_CHECKS = ['type = "value", key = "k"', 'type = "value", key = "k", equals = 2', 'type = "unchanged", key = "k"']
FILE_CHECKS = ['type = "file"', 'type = "file", exists = false', 'type = "file", count = 1', 'type = "unchanged"']
FILE_CHECKS += ['type = "file", contains = "k"', 'type = "file", matches = "k", count = 0']


@seeded
@given(before=folders, after=folders, path=names | st.sampled_from(["*", "c.{json,yml}"]))
def test_a_check_of_files_and_its_negation_never_both_pass(before, after, path):
    with tempfile.TemporaryDirectory() as folder:
        evidence = Evidence(Path(folder), after, before)
        for keys in KEY_CHECKS + FILE_CHECKS:
            assert evidence.verdicts(f'{keys}, path = "{path}"') != "pass pass"


@seeded
@given(text=st.text('k%+\\u0"\r\x1b[m', max_size=12), kind=st.sampled_from(["request", "reply"]))
def test_of_a_check_of_readable_text_and_its_negation_exactly_one_passes(text, kind):
    with tempfile.TemporaryDirectory() as folder:
        evidence = Evidence(Path(folder), requests=[request(body=text)], reply=text)
        assert evidence.verdicts(f'type = "{kind}", contains = "k"') in ("pass fail", "fail pass")


@seeded
@given(name=names, before=folders, is_link=st.booleans())
def test_a_file_that_cannot_be_read_passes_neither(name, before, is_link):
    with tempfile.TemporaryDirectory() as folder:
        evidence = Evidence(Path(folder), {}, before)
        readers = KEY_CHECKS
        if is_link:
            (evidence.project / name).symlink_to("nowhere")
            readers = KEY_CHECKS + FILE_CHECKS
        else:
            (evidence.project / name).write_text("".join(ENDS[name]))
        for keys in readers:
            assert "pass" not in evidence.verdicts(f'{keys}, path = "{name}"')
