import subprocess

from field_test.config.sources import Source
from field_test.subjects.commits import check_out


def test_a_checkout_inside_a_git_hook_leaves_what_is_staged_alone(tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    repository.mkdir()
    script = (
        "git init -q && echo old > a && git add a && git -c user.name=Dev -c user.email=dev@example.com commit -qm a "
        "&& echo new > a && git add a"
    )
    subprocess.run(script, shell=True, cwd=repository, check=True)
    staged = (repository / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository / ".git/index"))
    checkout = check_out(repository, Source("git:HEAD", "git", ref="HEAD"), tmp_path)
    assert (checkout / "a").read_text() == "old\n"
    assert (repository / ".git/index").read_bytes() == staged
