import pytest

from field_test.errors import GateError
from field_test.sandbox.globs import is_glob, matches, may_reach, path_matches
from field_test.sandbox.tree import Tree

FILES = ["a.js", "a.ts", "a.md", "src/b.tsx", "src/deep/c.js", "app/[id]/page.ts", "{{name}}/d.md", "{x,y}.txt"]
GLOBS = {
    "*.{js,ts}": ["a.js", "a.ts"],
    "**/*.{js,ts{,x}}": ["a.js", "a.ts", "app/[id]/page.ts", "src/b.tsx", "src/deep/c.js"],
    "{src/deep,app/*}/*.?s": ["app/[id]/page.ts", "src/deep/c.js"],
    "{src/deep,}/*.js": ["a.js", "src/deep/c.js"],
    "a.{md,rst}": ["a.md"],
    "app/[id]/page.ts": ["app/[id]/page.ts"],
    "app/[id]/*.{js,ts}": ["app/[id]/page.ts"],
    "{{name}}/*.{md,txt}": ["{{name}}/d.md"],
    "{x,y}.txt": ["{x,y}.txt"],
    "*.{js": [],
    "a.{js, ts}": ["a.js", "a.ts"],
    "**.js": ["a.js", "src/deep/c.js"],
}


@pytest.mark.parametrize("pattern", GLOBS)
def test_a_tree_finds_the_files_of_a_pattern(tmp_path, pattern):
    for path in [*FILES, "node_modules/dependency/e.js"]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    assert Tree(tmp_path).glob(pattern) == GLOBS[pattern]


@pytest.mark.parametrize("pattern", GLOBS)
def test_matching_agrees_with_finding(pattern):
    assert sorted(path for path in FILES if matches(path, pattern)) == GLOBS[pattern]


@pytest.mark.parametrize(
    ("pattern", "expected"), [("a.{js,ts}", True), ("*.js", True), ("{{name}}/a", False), ("{a}", False)]
)
def test_braces_make_a_glob_only_with_a_comma(pattern, expected):
    assert is_glob(pattern) == expected


@pytest.mark.parametrize(
    ("path", "expected"), [("/v1/sites/", True), ("/v2/sites", True), ("/v1//sites", False), ("/v3/sites", False)]
)
def test_a_url_path_may_differ_only_in_its_closing_slash(path, expected):
    assert path_matches(path, "/{v1,v2}/sites") == expected


def test_braces_that_multiply_past_all_use_are_refused():
    with pytest.raises(GateError, match="more than 1024"):
        matches("a", "".join(f"{{a{number},b}}" for number in range(30)))


@pytest.mark.parametrize(
    ("path", "pattern", "is_reached"),
    [
        ("skill", "skill/GUIDE.md", True),
        (".claude/skills/widget", "./.claude/skills/*/SKILL.md", True),
        ("b/link", "{a,b/link}/x", True),
        ("src/big.bin", "src", True),
        ("src/big.bin", "**/*.bin", True),
        ("src/big.bin", "**/*.js", False),
        ("skill", "skills/GUIDE.md", False),
    ],
)
def test_a_pattern_reaches_a_path_from_above_or_through_it(path, pattern, is_reached):
    assert may_reach(path, pattern) is is_reached
