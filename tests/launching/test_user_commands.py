"""The config's `[[command]]` tables."""

import json
import os
import random
import shlex

import pytest

from collab_tui.actions.user_commands import launch_for
from collab_tui.config.invocation import Invocation
from collab_tui.demo.files import write
from collab_tui.model import placeholders
from collab_tui.model.actions import Action
from collab_tui.model.permission import Refused
from collab_tui.system.files import Unreadable
from tests.support.agents import wait_for
from tests.support.driving import operate, read, status_json
from tests.support.omo import DEAD, load, put_run
from tests.support.terminal import COMMAND


def table(key="ctrl+g", label="look", run=("tool",)):
    return f"[[command]]\nkey = '{key}'\nlabel = '{label}'\nrun = {json.dumps(run)}\n"


def filled(workspace, key, *words):
    command = Action("command-1", ("w",), "look", "", words=("tool", *words))
    return launch_for(command, workspace, key).words[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(run=[]), "[[command]] 1 (look), run: it is empty"),
        (table(run=[""]), "run: it is empty"),
        (table(run="git status"), "run must be a list of words"),
        (table(run=["git", "{foldr}"]), "unknown placeholder {foldr}; known: {folder},"),
        (table(run=["{folder}/run"]), "the program cannot be a placeholder"),
        (table(run=["./run"]), "'./run' would be found in the workspace"),
        (table(run=["bash", "-lc", "cd {folder}"]), "a shell would run {folder} as code"),
        (table(run=["env", "A=1", "sh", "-c", "--", "{run}"]), "a shell would run {run} as code"),
        (table(key="control+g"), "key: 'control+g' is not a key"),
        (table(key="shift+1"), "write the character that it types"),
        (table(key="ctrl+]"), "is bound to leave_answer already"),
        (
            table() + table(label="again"),
            "2 (again), key: 'ctrl+g' is bound to [[command]] 1 (look)",
        ),
        (table(key="tab") + table(key="ctrl+i"), "'ctrl+i' is bound to [[command]] 1"),
        ("[keys]\nrelease = 'ctrl+g'\n" + table(), "'ctrl+g' is bound to release already"),
        (table() + "lable = 'x'", "unknown key 'lable' in [[command]] 1; did you mean 'label'?"),
        ("[[command]]\nrun = ['a']", "in [[command]] 1, key: field required"),
        ("[command]\nkey = 'w'", "write each command as [[command]]"),
    ],
)
def test_a_mistake_is_named(config_file, text, message):
    write(config_file, text)
    with pytest.raises(Unreadable) as error:
        Invocation().settings()
    assert message in str(error.value)


@pytest.mark.parametrize(
    "command",
    [
        "bash -Ec {run}",
        "bash -co pipefail {run}",
        "bash -c -o pipefail {run}",
        "bash -c +o posix {run}",
        "bash --rcfile x -c {run}",
        "bash {run}",
        "fish --command={run}",
        "fish -c true -c {run}",
        "env -i /bin/sh -c {run}",
        "env -S 'sh -c' {run}",
        "env '-Ssh -c {run}'",
        "sh -c 'exec \"$@\"' sh ksh93 -c {run}",
        "PowerShell.exe -File x {run}",
        "env cmd /c echo {run}",
        "tool.bat {run}",
    ],
)
def test_a_value_that_a_shell_could_run_is_refused(command):
    with pytest.raises(ValueError, match="as code"):
        placeholders.check(shlex.split(command), ["run"])


@pytest.mark.parametrize(
    "command", ["env A=1 bash -Eeuc 'sh x' bash {run}", "bash /x.sh --id {run}", "shasum {run}"]
)
def test_a_value_after_the_script_is_accepted(command):
    assert placeholders.check(shlex.split(command), ["run"]) is None


def test_a_shell_may_be_given_a_value_as_an_argument():
    placeholders.check(
        ["sh", "-c", 'git -C "$1" log | awk "{{print}}"', "sh", "{folder}"], ["folder"]
    )
    assert placeholders.fill(["{{print}} {} {a b}"], {}) == ("{print} {} {a b}",)


def test_a_value_is_never_a_placeholder_an_option_or_two_words():
    seeded, pieces = random.Random(4), ["{run}", "{{pid}}", "-", "+", " ", ";", "\\1", "$(x)", "a"]
    refused = 0
    for _ in range(500):
        value = "".join(seeded.choices(pieces, k=3))
        values = {"session": value, "run": "RUN"}
        assert placeholders.fill(["--id={session}/{run}"], values) == (f"--id={value}/RUN",)
        if value[0] in "-+":
            refused += 1
            with pytest.raises(ValueError, match="like an option"):
                placeholders.fill(["{session}"], values)
        else:
            assert placeholders.fill(["{session}"], values) == (value,)
    assert refused


def test_each_kind_of_row_has_its_own_values(claude, project):
    (project / "api").mkdir()
    (project / ".git").mkdir()
    session, ended = claude.open(project / "api").prompt(), claude.open().prompt().kill()
    held, stuck = put_run(project, lease=os.getpid()), put_run(project, "stuck", lease=DEAD)
    workspace = read(project)
    assert filled(
        workspace, ("sessions", session.id), "{folder}", "{workspace}", "{session}", "{pid}"
    ) == (str(project / "api"), str(project), session.id, str(session.process.pid))
    for kind in ("runs", "claims"):
        assert filled(workspace, (kind, held.stem), "{run}", "{claim}", "{session}", "{pid}") == (
            held.stem,
            held.stem,
            load(held)["parentSessionId"],
            str(os.getpid()),
        )
    for key in (("runs", stuck.stem), ("sessions", ended.id), None):
        with pytest.raises(Refused, match="the selection has no live process"):
            filled(workspace, key, "{pid}")


def test_a_snapshots_folder_and_pid_are_not_ours(claude, project, tmp_path):
    session, snapshot = claude.open().prompt(), tmp_path / "snapshot.json"
    snapshot.write_text(json.dumps(status_json(project)))
    workspace, key = read(snapshot), ("sessions", session.id)
    assert filled(workspace, key, "{session}") == (session.id,)
    for word in ("{folder}", "{pid}"):
        with pytest.raises(Refused, match="another machine's"):
            filled(workspace, key, word)


async def test_commands_reload_beat_default_keys_and_show_everywhere(
    project, program, config_file, inside_tmux
):
    tool, path = program("tool"), put_run(project, lease=DEAD)
    write(config_file, "")
    async with operate(project, size=(200, 90)) as operator:
        await operator.press("r")
        write(
            config_file, table("x", run=["tool", "{run}"]) + table("f2", "kill", ["tool", "{pid}"])
        )
        await operator.sees("x look")
        assert "f2 kill" not in operator.text
        await operator.press("f2")
        await operator.sees("Cannot run kill: it needs {pid}")
        await operator.press("x")
        await operator.sees("Ran look in tmux window work:1")
        assert (tool.only_start()["words"], tool.only_start()["folder"]) == (
            [path.stem],
            str(project),
        )
        await operator.press("ctrl+p", *"look: tool", "enter")
        await operator.sees("Ran look in tmux window work:2")
        await operator.press("/", "x")
        await operator.press("escape", "?")
        await operator.sees("look: tool {run}")
        write(config_file, "")
        await operator.no_longer_sees("look: tool")
        await operator.press("escape", "f2", "x")
        await operator.sees("Release rollout?")
    assert len(tool.starts) == 2


async def test_read_only_turns_them_off(project, program, config_file, inside_tmux):
    tool, _ = program("tool"), put_run(project)
    write(config_file, table())
    async with operate(project, read_only=True, size=(200, 40)) as operator:
        assert "look" not in operator.text
        await operator.press("ctrl+g")
        await operator.sees("Cannot run look: --read-only is on")
    assert tool.starts == []


def test_outside_tmux_the_output_stays_until_enter(project, program, config_file, terminal):
    program("tool", body="print('3 files changed')")
    put_run(project)
    write(config_file, table())
    screen = terminal(project)
    screen.wait_for("rollout")
    screen.send("\x07")
    screen.wait_for("3 files changed", "Press enter to go back")
    screen.send("\r")
    screen.wait_for("Ran look.", "rollout")


def test_the_terminals_signal_keys_are_the_programs(project, program, config_file, tmux):
    program("tool", body="print('ready', flush=True); print('got', input()); input()")
    put_run(project)
    write(config_file, table())
    shell = tmux.shell(project)
    shell.type("ulimit -c 0; " + shlex.join(["env", "-u", "TMUX", *COMMAND, str(project)]))
    steps = [("rollout", "C-g"), ("ready", "C-z"), ("Stopped", "fg\r")]
    steps += [("shell> fg", "word\r"), ("got word", "C-\\"), ("signal 3. Press enter", "\r")]
    for text, keys in steps:
        wait_for(lambda text=text: text in shell.text)
        tmux.run("send-keys", "-t", shell.pane, keys)
    wait_for(lambda: "tool was ended by signal 3." in shell.text and "rollout" in shell.text)
