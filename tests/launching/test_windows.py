"""Running a launch in a real tmux window."""

import os
import random

import pytest

from collab_tui.model.launch import Launch
from collab_tui.model.permission import Refused
from collab_tui.system import launching, programs
from tests.support.agents import wait_for
from tests.support.recorder import Recorder

SYNTAX = [
    ";",
    "\\;",
    "#{pane_id}",
    "#(touch x)",
    "$(touch x)",
    "-t",
    "--",
    "'",
    '"',
    " ",
    "项",
    "%s",
]


def start(*words, folder, workspace=None, go_there=False, **fields):
    launch = Launch(words, str(folder), **fields)
    return launching.start(launch, workspace, run_here=None, go_there=go_there)


@pytest.fixture
def patient(inside_tmux, monkeypatch):
    """However loaded the machine is, the program's end is seen."""
    monkeypatch.setattr(launching, "AT_ONCE", 30)


def test_words_folder_and_name_are_never_syntax(inside_tmux, program, tmp_path, home):
    tool, seeded = program("tool"), random.Random(16)
    words = [*SYNTAX, "", *("".join(seeded.choices(SYNTAX, k=4)) for _ in range(200))]
    folder = tmp_path / "-c #{pane_id} #(touch x) $(touch x);"
    folder.mkdir()
    started = start("tool", *words, folder=folder, name="-a #(touch x); 项目")
    found = tool.only_start()
    assert (found["words"], found["folder"], found["pid"]) == (words, str(folder), started.pid)
    assert started.window == "work:1"
    windows = inside_tmux.run("list-windows", "-F", "#{window_active} #{window_name}")
    assert windows.splitlines()[1] == "0 a-touch-x-项目"
    assert not [*tmp_path.rglob("x"), *home.rglob("x")]


def test_a_command_of_one_word_goes_to_no_shell(inside_tmux, program, project):
    tool = program("my tool; echo")
    start("my tool; echo", folder=project, go_there=True)
    assert tool.only_start()["words"] == []
    assert inside_tmux.run("display", "-p", "-t", "work:", "#{window_index}") == "1"


def test_it_gets_our_variables_and_its_own_pane(inside_tmux, program, project, monkeypatch):
    monkeypatch.setenv("ONLY_OURS", "yes")
    monkeypatch.setenv("PYDANTIC_DISABLE_PLUGINS", "__all__")
    tool = program("tool")
    start("tool", folder=project, environment=(("CODEX_HOME", ""), ("SET", "a;")))
    environment = tool.only_start()["environment"]
    assert [environment[name] for name in ("ONLY_OURS", "SET", "TMUX_PANE")] == ["yes", "a;", "%1"]
    assert environment.keys().isdisjoint({"CODEX_HOME", "PYDANTIC_DISABLE_PLUGINS"})


def test_the_program_is_found_on_our_path_and_not_the_servers(
    inside_tmux, project, home, monkeypatch
):
    tool = Recorder(home / "later", "tool")
    monkeypatch.setenv("PATH", f"{home / 'later'}:{os.environ['PATH']}")
    start("tool", folder=project)
    assert tool.only_start()["folder"] == str(project)


@pytest.mark.parametrize("entry", [".", "", "bin", "{project}/bin", "{home}/link"])
def test_no_program_is_taken_from_the_workspace(project, program, home, monkeypatch, entry):
    for folder in (project, project / "bin"):
        Recorder(folder, "tool")
    (project / "src").mkdir()
    (home / "link").symlink_to(project / "bin")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", f"{entry.format(project=project, home=home)}:{os.environ['PATH']}")
    launch = Launch(("tool",), str(project / "src"))
    with pytest.raises(Refused, match=r"not on the PATH|inside the workspace"):
        programs.prepare(launch, project)
    proper = program("tool")
    prepared = programs.prepare(launch, project)
    assert prepared.words == [str(proper.path)]
    assert all(map(os.path.isabs, prepared.environment["PATH"].split(":")))


def test_a_session_in_the_home_folder_can_use_the_programs_there(program, home):
    tool = program("tool")
    assert programs.prepare(Launch(("tool",), str(home)), home).words == [str(tool.path)]


def test_a_missing_program_or_folder_opens_no_window(inside_tmux, program, project):
    with pytest.raises(Refused, match="tool is not on the PATH"):
        start("tool", folder=project)
    program("tool")
    with pytest.raises(Refused, match="its folder is gone"):
        start("tool", folder=project / "removed")
    assert len(inside_tmux.run("list-windows").splitlines()) == 1


def test_a_failure_is_reported_and_its_window_stays(inside_tmux, patient, program, project):
    program("tool", body="sys.exit('no such conversation')")
    with pytest.raises(
        Refused, match="tool exited with code 1; its output is in tmux window work:1"
    ):
        start("tool", folder=project)
    wait_for(lambda: "Press enter" in inside_tmux.run("capture-pane", "-p", "-t", "work:1"))
    assert "no such conversation" in inside_tmux.run("capture-pane", "-p", "-t", "work:1")
    inside_tmux.run("send-keys", "-t", "work:1", "Enter")
    wait_for(lambda: len(inside_tmux.run("list-windows").splitlines()) == 1)


def test_a_program_that_cannot_be_started_is_reported(patient, program, project):
    program("tool").path.write_text("#!/no/such/interpreter\n")
    with pytest.raises(Refused, match="exited with code 127"):
        start("tool", folder=project)


def test_what_a_program_printed_stays_until_enter(inside_tmux, patient, program, project):
    program("tool", body="print('3 files changed')")
    assert start("tool", folder=project, shows_output=True) == ("work:1", None)
    wait_for(lambda: "Press enter" in inside_tmux.run("capture-pane", "-p", "-t", "work:1"))
    assert "3 files changed" in inside_tmux.run("capture-pane", "-p", "-t", "work:1")


def test_a_full_screen_program_closes_its_window(inside_tmux, patient, program, project):
    program("tool", body=r"print('\x1b[?1049hA screenful\n\x1b[?1049l', end='')")
    start("tool", folder=project, shows_output=True)
    wait_for(lambda: len(inside_tmux.run("list-windows").splitlines()) == 1)


def test_a_server_that_has_gone_is_reported(program, project, home, monkeypatch):
    program("tool")
    monkeypatch.setenv("TMUX", f"{home / 'gone'},1,0")
    with pytest.raises(Refused, match="tmux could not open a window"):
        start("tool", folder=project)
