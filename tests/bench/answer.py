"""Answer mode: a small program in a real tmux pane, which echoes each key."""

import os
import string
from contextlib import closing
from unittest import mock

import psutil

from tests.answering.screens import menu
from tests.bench.rig import median, p95
from tests.support.claude import Claude
from tests.support.panes import TmuxServer

READY, LEAVE = "every other key goes to the agent", "\x1d"


def answer(rig):
    project, home = rig.root / "answering", rig.root / "answering-claude"
    project.mkdir()
    environment = rig.env | {"CLAUDE_CONFIG_DIR": str(home), "TMUX_TMPDIR": str(rig.root)}
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        mock.patch.dict(rig.env, environment),
        closing(TmuxServer(rig.root / "tmux")) as tmux,
    ):

        def start(name, folder, **_):
            return tmux.agent(name, folder=folder, size=(120, 36))

        session = Claude(home, project, start).open().prompt()
        page = "".join(f"\x1b[3{n % 8}m{n} {'word ' * 20}\x1b[0m\n" for n in range(24))
        session.process.draw(page)
        with rig.start(project) as app:
            app.until("answering-bb", app.began)
            app.rest(2)
            _measure(rig, app, session, page)


def _measure(rig, app, session, page):
    rig.ratio("Answer mode: open it, the first time", app.timed("a", READY), 50, "key")
    opened = []
    for _ in range(9):
        app.timed(LEAVE, "quit")
        opened.append(app.timed("a", READY))
    rig.ratio("Answer mode: open it again", median(opened), 50, "key")

    echoes = app.timed_typing(string.ascii_uppercase + string.digits)
    rig.ratio("A key in answer mode, to its echo on our screen", median(echoes), 20, "key")
    rig.ratio("The same, 95th percentile", p95(echoes), None, "key")

    session.ask_permission()
    session.process.draw(f"{page}{menu('make deploy')} Say why: ")
    app.rest(2)
    echoes = app.timed_typing(string.ascii_uppercase)
    rig.ratio("The same, in a prompt's text field", median(echoes), 20, "key")

    app.rest(2)
    rig.plain("Answer mode: idle CPU", app.cpu_percent(10), "%", 1.5)
    rig.plain("The same, with the tmux commands that it runs", _cpu_with_children(app, 10), "%")


def _cpu_with_children(app, seconds):
    process = psutil.Process(app.process.pid)
    before = sum(process.cpu_times()[:4])
    app.rest(seconds)
    return (sum(process.cpu_times()[:4]) - before) / seconds * 100
