from field_test.sandbox import snapshot
from field_test.sandbox.tree import Tree
from field_test.store.redaction import Redactor


def test_a_project_is_put_back_but_for_its_secrets_and_dependencies(tmp_path):
    project, outside = tmp_path / "app", tmp_path / "outside"
    for path, text in {"src/a": "a", "b": "b", ".env": "dummy-secret-value", "node_modules/x": "x"}.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    left_out = snapshot.keep(
        Tree(project), tmp_path / "kept", Redactor({"KEY": "dummy-secret-value"}), dependencies=False
    )
    (project / "src").rename(outside)
    (outside / "a").write_text("not the project's")
    (project / "src").symlink_to(outside)
    (project / "b").write_text("changed")
    (project / "dist/deep").mkdir(parents=True)
    (project / "dist/deep/half").touch()

    snapshot.restore(Tree(tmp_path / "kept"), Tree(project), left_out)

    files = {str(path.relative_to(project)): path.read_text() for path in project.rglob("*") if path.is_file()}
    assert files == {"src/a": "a", "b": "b", ".env": "dummy-secret-value", "node_modules/x": "x"}
    assert (outside / "a").read_text() == "not the project's"
