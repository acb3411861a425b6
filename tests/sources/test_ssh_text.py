"""Conversation text from another machine, or in a snapshot, goes no further than local text."""

import json
import os

import pytest

from collab_tui.demo.agents import ClaudeHome
from collab_tui.demo.files import json_lines, write
from tests.support.driving import cli, operate
from tests.support.sshd import SSHD, Sshd
from tests.support.terminal import COMMAND


@pytest.fixture
def sshd(tmp_path_factory, project, config_file, spawn):
    """A server whose one workspace has a live session."""
    if not os.path.exists(SSHD):
        pytest.skip("openssh-server is not installed")
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    claude = ClaudeHome(server.home / "claude", project, now=1_700_000_000)
    claude.register("errand", spawn().pid, "busy")
    prompt = {"type": "user", "cwd": str(project), "message": {"content": "SECRET-prompt"}}
    json_lines(claude.transcript("errand"), prompt)
    write(config_file, server.table(project))
    yield server
    server.close()


def confine(sshd, project, *flags):
    key = sshd.folder / "user.pub"
    command = " ".join([*COMMAND, "status --json --watch --serve", *flags, str(project)])
    key.write_text(f'restrict,command="{command}" {key.read_text()}')


async def test_the_dashboard_shows_it_with_no_setting(sshd):
    async with operate() as operator:
        await operator.sees("errand", "SECRET-prompt")


async def test_a_key_that_was_confined_without_the_flag_gets_none(sshd, project):
    confine(sshd, project)
    assert "SECRET" not in cli("status", "--json", "--with-text").stdout
    async with operate() as operator:
        await operator.sees("errand")
        await operator.settled()
        assert "SECRET" not in operator.text


@pytest.mark.parametrize("is_confined", [False, True])
def test_status_prints_it_only_with_the_flag_here(sshd, project, is_confined):
    if is_confined:
        confine(sshd, project, "--with-text")
    without = cli("status", "--json").stdout
    assert ("errand" in without, "SECRET" in without) == (True, False)
    assert "SECRET-prompt" in cli("status", "--json", "--with-text").stdout


def test_a_snapshots_text_is_printed_only_with_the_flag(tmp_path):
    session = {"id": "errand", "state": "busy", "text": {"prompt": "SECRET-prompt"}}
    path = tmp_path / "fleet.json"
    write(path, json.dumps({"schema": 1, "workspaces": [{"sessions": [session]}]}))
    for words in (["status"], ["status", "--json"]):
        without = cli(*words, path).stdout
        assert ("errand" in without, "SECRET" in without) == (True, False)
        assert "SECRET-prompt" in cli(*words, "--with-text", path).stdout
