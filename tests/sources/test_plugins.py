import pytest

from collab_tui.demo.omo import write
from tests.publish import DOCS
from tests.support.driving import status_json
from tests.support.omo import put_run

EXAMPLE = (DOCS / "examples/todo_source.py").read_text()


@pytest.fixture
def install(tmp_path, monkeypatch, project):
    def with_source(code):
        site = tmp_path / "site"
        write(site / "todo_source.py", code)
        write(site / "todo-1.dist-info/METADATA", "Name: todo\nVersion: 1\n")
        write(
            site / "todo-1.dist-info/entry_points.txt", "[collab_tui.sources]\ntodo = todo_source\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(site))
        write(project / "TODO.txt", "x plan\nbuild\n")
        put_run(project)
        return status_json(project)["workspaces"][0]

    return with_source


def test_the_example_plugin_contributes_beside_a_built_in_source(install):
    workspace = install(EXAMPLE)
    assert (len(workspace["runs"]), workspace["problems"]) == (2, [])
    assert workspace["runs"][1]["header"] == "◌ TODO pending wave 1/1 1/2 done"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import nothing_like_it", "cannot be loaded: ModuleNotFoundError"),
        ("raise SystemExit(3)", "cannot be loaded"),
        ("", "has no attribute 'places'"),
        (EXAMPLE.replace("lines = files", "lines = 1 / 0; files"), "ZeroDivisionError"),
        (EXAMPLE.replace('Run("todo", "TODO"', 'Run("todo", None'), "ValidationError"),
        (EXAMPLE.replace("(Run(", "({}, Run("), "dict is not a kind of record"),
    ],
    ids=["import", "exit", "empty", "read", "field", "record"],
)
def test_a_broken_plugin_is_a_listed_problem(install, code, cause):
    workspace = install(code)
    assert len(workspace["runs"]) == 1
    assert cause in workspace["problems"][0]["message"]
