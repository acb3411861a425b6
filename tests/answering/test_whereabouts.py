"""Finding the terminals that show a session."""

import shutil
import time

import pytest

from collab_tui.actions.terminals import whereabouts
from collab_tui.model.terminals import Whereabouts
from collab_tui.system import tmux_server
from tests.support.agents import only_session, read_after, wait_for
from tests.support.claude import Claude
from tests.support.driving import read


def panes_of(workspace, session_id):
    return [each.pane and each.pane.id for each in whereabouts(workspace, session_id).terminals]


@pytest.mark.parametrize("before", ["{}", "env -u TMUX {}", "TMUX=$HOME/gone,1,0 {}"])
def test_the_pane_is_found_whatever_the_environment_says(claude, project, tmux, before):
    tmux.shell(project)
    claude.options = {"before": before}
    session = claude.open().prompt()
    (terminal,) = whereabouts(read(project), session.id).terminals
    assert (terminal.pid, terminal.folder) == (session.process.pid, str(project))
    assert (terminal.pane.socket, terminal.pane.id) == (str(tmux.socket), "%1")


@pytest.mark.skipif(not shutil.which("script"), reason="script is not installed")
def test_an_agent_inside_another_program_has_that_programs_pane(claude, project):
    claude.options = {"before": "script -qc '{}' /dev/null"}
    session = claude.open().prompt()
    (terminal,) = whereabouts(read(project), session.id).terminals
    assert terminal.pane.id == session.process.shell.pane
    assert terminal.pane.device != terminal.device


def test_a_dead_pane_does_not_claim_the_next_user_of_its_terminal(claude, project, tmux):
    dead = tmux.shell(project)
    tmux.run("set", "-g", "remain-on-exit", "on")
    dead.type("exit")
    wait_for(lambda: dead.show("pane_dead") == "1")
    session = claude.open().prompt()
    assert panes_of(read(project), session.id) == [session.process.shell.pane]


def test_a_session_in_no_pane_has_its_terminal_and_folder(home, project, stand_in):
    session = Claude(home / "claude", project, stand_in).open(on_a_terminal=True).prompt()
    (terminal,) = whereabouts(read(project), session.id).terminals
    assert terminal.device.startswith("/dev/pts/")
    assert (terminal.pane, terminal.folder) == (None, str(project))


@pytest.mark.parametrize("change", ["exit", "clear"])
def test_it_is_probed_afresh(claude, project, change):
    session = claude.open().prompt()
    workspace = read(project)
    session.exit() if change == "exit" else session.status("idle", sessionId="another")
    assert whereabouts(workspace, session.id) == Whereabouts()


def test_a_session_that_cannot_be_judged_gives_nothing(claude, project):
    session = claude.open().prompt()
    assert whereabouts(read(project, local_pids=False), session.id) == Whereabouts()


def test_a_start_up_dialog_has_its_pane(claude, project):
    agent = claude.start("claude", folder=project)
    workspace = read(project, now=time.time() + 10)
    assert panes_of(workspace, only_session(workspace).id) == [agent.shell.pane]


def test_teammates_follow_their_lead_unless_it_is_asking(claude, project):
    lead = claude.open().prompt()
    teammate = lead.tmux_teammate("ada")
    workspace = read(project)
    assert [(each.pid, each.role) for each in whereabouts(workspace, lead.id).terminals] == [
        (lead.process.pid, ""),
        (teammate.process.pid, "teammate ada"),
    ]
    lead.ask_permission()
    assert panes_of(workspace, lead.id) == [lead.process.shell.pane]


def test_a_job_is_attached_to_and_then_has_that_terminal(claude, project):
    job, other = claude.open_job(), claude.open_job()
    workspace = read(project)
    found = whereabouts(workspace, job.id)
    assert (found.terminals, found.attach.words) == ((), ("claude", "attach", job.id[:8]))
    client = claude.start("claude", "attach", job.id[:8], folder=project)
    assert panes_of(workspace, job.id) == [client.shell.pane]
    assert panes_of(workspace, other.id) == []


def test_a_parked_terminal_counts_only_while_it_shows_the_job(claude, project):
    parked = claude.open().prompt().finish()
    job = parked.move_to_the_background().status("busy", name="Fix it", nameSource="auto")
    workspace, shell = read(project), parked.process.shell
    shell.set_title("1 awaiting input · claude agents")
    assert panes_of(workspace, job.id) == []
    shell.set_title("Fix it")
    assert panes_of(workspace, job.id) == [shell.pane]


def codex_terminal(tmux, folder, title):
    terminal = tmux.agent("codex", folder=folder)
    terminal.shell.set_title(title)
    return terminal


def test_the_daemons_thread_is_matched_by_folder_and_title(codex, project, tmux, home):
    titles = [(project, "Fix it | shop"), (project, "Fix it all | shop"), (home, "Fix it | x")]
    right, *_ = (codex_terminal(tmux, *each) for each in titles)
    thread = codex.open().prompt().name("Fix it")
    codex.open().prompt().name("Fix it all")
    found = whereabouts(read_after(10, project), thread.id)
    assert [(each.pid, each.is_certain) for each in found.terminals] == [(right.pid, True)]
    assert found.attach is None


def test_threads_of_one_name_fit_each_others_terminals(codex, project, tmux):
    terminals = [codex_terminal(tmux, project, "Fix it | shop") for _ in range(2)]
    thread, _ = (codex.open().prompt().name("Fix it") for _ in range(2))
    found = whereabouts(read_after(10, project), thread.id).terminals
    assert {(each.pid, each.is_certain) for each in found} == {(t.pid, False) for t in terminals}


def test_a_thread_that_its_terminal_has_left_is_attached_to(codex, project, tmux):
    terminal = codex_terminal(tmux, project, "shop")
    old, new = codex.open().prompt().name("Fix it").finish(), codex.open()
    workspace = read_after(10, project)
    found = whereabouts(workspace, old.id)
    assert (found.terminals, found.attach.words) == ((), ("codex", "resume", old.id))
    assert panes_of(workspace, new.id) == [terminal.shell.pane]


def test_a_terminal_that_holds_two_threads_shows_only_one(codex, project, tmux):
    terminal = codex_terminal(tmux, project, "Fix it | shop")
    old = codex.thread().load(terminal).prompt().name("Fix it").finish()
    workspace = read_after(10, project)
    assert panes_of(workspace, old.id) == [terminal.shell.pane]
    codex.thread().load(terminal)
    terminal.shell.set_title("shop")
    assert whereabouts(workspace, old.id) == Whereabouts()


@pytest.mark.parametrize("word", [";", "a;", "a\\;", "a;;", "-x", "日本 ;"])
def test_a_word_for_tmux_stays_data(tmux, project, word):
    tmux.shell(project)
    tmux_server.run(str(tmux.socket), "set-buffer", "--", word)
    assert tmux_server.run(str(tmux.socket), "show-buffer") == [word]
