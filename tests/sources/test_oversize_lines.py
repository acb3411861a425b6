"""A transcript's line that is over the limit loses only itself, and the total says so."""

import time

from collab_tui.demo.agents import ClaudeHome
from collab_tui.demo.files import json_lines
from tests.index.launches import counted, launch
from tests.support.collabd import make_site
from tests.support.driving import problems, read

HUGE = b'{"text": "' + b"x" * (65 << 20) + b'"}\n'


def test_claude_code(project, home):
    claude = ClaudeHome(home / "claude", project, time.time())
    path = claude.transcript("long")
    json_lines(path, claude.reply("long", "a", 1000, 1))
    with path.open("ab") as file:
        file.write(HUGE)
    json_lines(path, claude.reply("long", "b", 1000, 20))
    for _ in ("first launch", "from the bookmark"):
        workspace = launch(project)
        (row,) = counted(workspace)
        assert (row.tokens.output, bool(row.partial)) == (21, True)
        assert problems(workspace) == [
            f"{path.name}: a line longer than the limit of 64 MiB is skipped"
        ]


def test_collabd(project, home):
    site = make_site(project)
    sessions = [site.session(f"[shop] {name}") for name in ("one", "two")]
    for session in sessions:
        site.spend(session, 1000, [(2, 1.5)])
    whole = {row.id: row.tokens for row in counted(read(project))}
    (path,) = (home / "workbuddy/projects").rglob(f"{sessions[0]}.jsonl")
    path.write_bytes(HUGE + path.read_bytes())
    rows = counted(read(project))
    assert all(whole.values())
    assert {row.id: row.tokens for row in rows} == whole
    assert [row.id for row in rows if row.partial] == sessions[:1]
