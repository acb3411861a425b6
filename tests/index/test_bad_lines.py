"""A bad line loses nothing but itself."""

import json

import pytest

from collab_tui.demo.files import json_lines
from collab_tui.sources.hosts.claude.parser import ClaudeParser
from tests.index.launches import gaps, launch, running, tokens
from tests.index.lines import modern_rollout, record
from tests.support.driving import problems, refresh

BAD = {
    "junk": b"{junk\n",
    "binary": b"\xff\xfe\x00\x01\n",
    "not an object": b"[1, 2]\nnull\n\n",
    "unknown type": b'{"type": "new", "payload": {"type": "new"}, "message": 5}\n',
    "odd fields": b'{"type": "assistant", "message": {"usage": {"output_tokens": "x"}}}\n',
    "huge count": b'{"type": "assistant", "message": {"usage": {"output_tokens": 1e30}}}\n',
    "negative count": b'{"type": "assistant", "message": {"usage": {"output_tokens": -9}}}\n',
    "deep": b'{"a":' * 5000 + b"1" + b"}" * 5000 + b"\n",
    "torn with no break": b'{"type": "assistant", "message": {"content": [{"text": "cut he',
    "zeros after a crash": b"\0" * 4096,
}


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize("bad", BAD)
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_the_lines_around_a_bad_one_count(claude, home, host, bad):
    if host == "claude":
        path = claude.transcript("s")
        lines = [claude.reply("s", str(output), 1000, output) for output in (2, 40)]
    else:
        path = modern_rollout(home, claude.project, "t")
        lines = [record(str(output), 1000, output) for output in (2, 40)]
    json_lines(path, lines[0])
    append(path, BAD[bad])
    assert tokens(launch(claude.project)).output == 2
    json_lines(path, lines[1])
    workspace = launch(claude.project)
    assert (tokens(workspace).output, problems(workspace)) == (42, [])


def test_a_line_that_is_still_being_written_counts_once_it_is_whole(claude):
    path = claude.transcript("s")
    json_lines(path, claude.reply("s", "a", 1000, 1))
    line = json.dumps(claude.reply("s", "b", 2000, 2) | {"text": "x" * 5_000_000}).encode()
    for piece, output in ((line[:-9], 1), (line[-9:], 3), (b"\n", 3)):
        append(path, piece)
        assert tokens(launch(claude.project)).output == output


@pytest.mark.parametrize("change", ["truncated", "rewritten", "replaced"])
def test_a_file_that_starts_again_keeps_its_old_use_and_doubles_none(claude, change):
    path = claude.transcript("s")
    kept, lost, new = (claude.reply("s", str(it), 1000 * it, it) for it in (1, 2, 4))
    json_lines(path, kept, lost)
    with running(claude.project) as workspace:
        if change == "replaced":
            json_lines(path.with_suffix(".new"), new, kept)
            path.with_suffix(".new").replace(path)
        else:
            path.write_bytes(b"")
            if change == "truncated":
                refresh(workspace)
            json_lines(path, new, kept, kept)
        (session,) = refresh(workspace).tables["sessions"].values()
        assert (tokens(workspace).output, session.context, problems(workspace)) == (7, 1000, [])


def test_a_parsers_fault_loses_only_the_rest_of_that_file(claude, monkeypatch):
    count = ClaudeParser._add_requests

    def fail_on_one(parser, line, *rest):
        if line.request_id == "req_bad":
            raise KeyError
        count(parser, line, *rest)

    json_lines(claude.transcript("s"), claude.reply("s", "main", 1000, 1))
    path = claude.transcript("s", "a")
    later = [claude.reply("s", f"later {n}", 1000, 0) for n in range(99)]
    json_lines(path, claude.reply("s", "a", 1000, 20), claude.reply("s", "bad", 1000, 300), *later)
    with monkeypatch.context() as patch:
        patch.setattr(ClaudeParser, "_add_requests", fail_on_one)
        workspace = launch(claude.project)
    assert (tokens(workspace).output, gaps(workspace)) == (
        21,
        ["part of a transcript cannot be read"],
    )
    assert problems(workspace) == [
        f"{path.name}: a line cannot be parsed (KeyError), so the rest is not counted"
    ]
    workspace = launch(claude.project)
    assert (tokens(workspace).output, gaps(workspace)) == (321, [])
