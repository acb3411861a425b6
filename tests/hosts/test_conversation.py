"""Reading a conversation from its transcripts, a page at a time."""

import json
import os
import random
import sys
import tracemalloc

import pytest

from collab_tui.actions import conversations
from collab_tui.model.conversation import BRIEF_LENGTH, FULL_LENGTH, ConversationPage, Message
from collab_tui.model.permission import Refused
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.sources.conversations import pages
from collab_tui.sources.hosts.source import HostSource
from collab_tui.system import line_file, log
from collab_tui.ui.conversation.window import Window
from tests.support.agents import append
from tests.support.driving import read, refresh

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def ask(workspace, session, **fields):
    return conversations.answer(workspace, ConversationRequest(session.id, **fields))


def whole(workspace, session, **fields):
    page = ask(workspace, session, **fields)
    messages = list(page.messages)
    while page.start:
        page = ask(workspace, session, before=page.start, version=page.version, **fields)
        messages[:0] = page.messages
    return messages


def said(workspace, session, **fields):
    return [
        " ".join(filter(None, (each.note, each.state, each.text)))
        for each in whole(workspace, session, **fields)
    ]


def test_claude_codes_turns_calls_and_notes(claude, project):
    session = claude.open().prompt("Go").user("context", isMeta=True).call(command="ls").result()
    session.call(command="false")
    failure = {"type": "tool_result", "tool_use_id": session._last_call, "is_error": True}
    session.user([failure]).call(command="sleep 9").interrupt()
    session.line("system", subtype="compact_boundary").user("summary", isCompactSummary=True)
    session.user("<command-name>/model</command-name><command-args>opus</command-args>")
    session.prompt("Again").fail("server_error", 500, "Overloaded").prompt("Last").call(command="x")
    session.line("attachment", attachment={"type": "queued_command", "prompt": "And this"})
    assert said(read(project), session) == [
        *("Go", "done ls", "failed false", "unanswered sleep 9", "interrupted", "compacted"),
        *("notice /model opus", "Again", "error Overloaded", "Last", "open x", "And this"),
    ]


def test_codexs_turns_calls_and_notes(codex, project):
    thread = codex.open().prompt("Go").call(cmd="ls").result().call(cmd="false")
    output = [{"text": "Script completed\nOutput:\n"}, {"text": '{"chunk_id":"a","exit_code":1}'}]
    thread.line(
        "response_item", type="function_call_output", call_id=thread._last_call, output=output
    )
    thread.finish("Over").line("compacted").prompt("More").call(cmd="sleep 9").interrupt()
    thread.prompt("Last").fail("other")
    assert said(read(project), thread) == [
        *("Go", "done ls", "failed false", "Over", "compacted", "More", "unanswered sleep 9"),
        *("interrupted", "Last", "error SECRET"),
    ]


def test_a_streamed_line_that_is_repeated_shows_once(claude, project):
    session = claude.open().prompt("Go")
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}
    for block in ("He", "Hello", "Hello", call, call, "Bye"):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        session.line("assistant", message={"id": "msg_1", "content": [block]})
    assert said(read(project), session) == ["Go", "Hello", "open ls", "Bye"]


def test_a_rewind_leaves_out_only_what_was_undone(claude, project):
    session = claude.open().user("One", uuid="1", parentUuid=None).line("system", uuid="2")
    session.user("Undone", uuid="3", parentUuid="2").pad(200_000).reply("Undone too")
    session.user("Two", uuid="4", parentUuid="2").user("Three", uuid="5", parentUuid="torn away")
    workspace = read(project)
    assert said(workspace, session) == ["One", "rewound", "Two", "Three"]
    session.user("Anew", parentUuid=None)
    assert said(workspace, session) == ["rewound", "Anew"]


def kept_so_far(thread):
    last_id = thread.path.stem[-36:]
    return {"thread_id": last_id, "end_byte_offset": thread.path.stat().st_size}


def compress(path):
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()


def test_a_forks_history_goes_back_through_rewinds_and_compressed_files(codex, project):
    thread = codex.thread().prompt("One").finish("1")
    first_file, kept = thread.path, kept_so_far(thread)
    thread.prompt("Undone").finish().rewind().header["history_base"] = kept
    thread.prompt("Two").finish("2")
    fork = codex.thread(forked_from_id=thread.id, history_base=kept_so_far(thread))
    fork.prompt("Three").finish("3")
    thread.prompt("Not the fork's").finish()
    compress(first_file)
    compress(fork.path)
    workspace = read(project)
    assert said(workspace, fork) == ["One", "1", "rewound", "Two", "2", "forked", "Three", "3"]
    first_file.with_suffix(".jsonl.zst").unlink()
    assert said(workspace, fork)[:2] == ["no_history", "Two"]


def test_a_fork_does_not_show_the_history_of_another_project(codex, project, home):
    (home / "other").mkdir()
    origin = codex.thread(home / "other").prompt("SECRET").finish()
    fork = codex.thread(forked_from_id=origin.id, history_base=kept_so_far(origin)).prompt("Mine")
    assert said(read(project), fork) == ["no_history", "Mine"]


def test_torn_and_overlong_lines_lose_nothing_else(claude, project, monkeypatch):
    monkeypatch.setattr(line_file, "LINE_LIMIT", 100_000)
    session = claude.open().prompt("One")
    append(session.path, '\n[]\n\xff\n{"type": "user", "message": {"content": "tor')
    session.reply("Two").reply("x" * 200_000).reply("Three")
    line = json.dumps({"type": "user", "message": {"content": "Four"}})
    append(session.path, line[:20])
    workspace = read(project)
    assert said(workspace, session) == ["One", "Two", "too_long", "Three"]
    settled = ask(workspace, session).settled
    append(session.path, line[20:])
    assert ask(workspace, session, until=settled).messages[-1].text == "Four"


def test_a_broken_compressed_file_is_unreadable(codex, project):
    thread = codex.thread().prompt().finish()
    compress(thread.path)
    workspace, path = read(project), thread.path.with_suffix(".jsonl.zst")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(Refused, match="compressed"):
        ask(workspace, thread)


def test_a_long_text_is_cut_and_says_by_how_much(claude, project):
    session = claude.open().prompt().reply("x" * 100_000 + "needle")
    workspace = read(project)
    brief = ask(workspace, session).messages[-1]
    (in_full,) = ask(workspace, session, wants="message", until=brief.id).messages
    assert (len(brief.text), brief.omitted) == (BRIEF_LENGTH, 100_006 - BRIEF_LENGTH)
    assert (len(in_full.text), in_full.omitted) == (FULL_LENGTH, 100_006 - FULL_LENGTH)
    assert ask(workspace, session, wants="matches", search="NEEDLE").matches == (brief.id,)


def test_an_escape_sequence_cannot_hide_a_part_of_a_command(claude, project):
    session = claude.open().prompt().call(command="ls \x1b]0; rm -r x;\x07")
    assert said(read(project), session)[-1] == "open ls \ufffd]0; rm -r x;\ufffd"


def test_only_the_end_of_a_large_transcript_is_read(claude, project):
    session = claude.open().prompt("First")
    for _ in range(30):
        session.pad(1_000_000).reply("More")
    workspace = read(project)
    ask(workspace, session, wants="subagents")  # the imports are not what is measured
    tracemalloc.start()
    page = ask(workspace, session)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < len(page.messages) < 10
    assert peak < 3_000_000
    assert said(workspace, session) == ["First", *["More"] * 30]


@pytest.mark.parametrize("seed", range(5))
def test_following_in_small_pages_gives_what_one_reading_does(claude, project, monkeypatch, seed):
    rng, session = random.Random(seed), claude.open().user("Go", uuid="0")
    workspace, window, open_calls, uuids = read(project), Window(), [], ["0"]
    window.replace(ask(workspace, session), None)
    for number in range(1, 120):
        step, fields = rng.choice("prrcccxxxxw"), {"uuid": str(number)}
        if step in "pw":
            del uuids[rng.randrange(len(uuids)) + 1 if step == "w" else len(uuids) :]
            session.user(f"prompt {number}", parentUuid=uuids[-1], **fields)
            uuids, open_calls = [*uuids, fields["uuid"]], []
        elif step == "r":
            session.assistant({"type": "text", "text": f"reply {number}"}, None)
        elif step == "c":
            open_calls.append(session.call(command=str(number))._last_call)
        elif open_calls:
            session._last_call = open_calls.pop(rng.randrange(len(open_calls)))
            session.result()
        expected = whole(workspace, session)
        with monkeypatch.context() as patch:
            patch.setattr(pages, "_PAGE_MESSAGES", 3)
            in_pages = whole(workspace, session)
        # A call that is pages back is no longer taken to be open.
        assert [each[:3] for each in in_pages] == [each[:3] for each in expected]
        assert [each for each in in_pages if each.state == "done"] == [
            each for each in expected if each.state == "done"
        ]
        window.append(ask(workspace, session, until=window.end), None)
        assert window.messages == expected


def test_subagents_have_their_state_and_their_own_conversation(claude, project):
    claude.tick = iter(range(int(project.stat().st_mtime), 2**40)).__next__
    session = claude.open().prompt()
    session.subagent("a").call(command="make")
    session.subagent("b").reply("Found it")
    cut_off = session.subagent("c").call(command="rm -r x")
    os.utime(cut_off.path, (1e9, 1e9))
    workspace = read(project)
    found = {each.thread[-1]: each for each in ask(workspace, session, wants="subagents").subagents}
    assert {name: (each.state, each.activity) for name, each in found.items()} == {
        "a": ("working", "Bash make"),
        "b": ("done", "Found it"),
        "c": ("stopped", "Bash rm -r x"),
    }
    assert said(workspace, session, thread=found["b"].thread) == ["Look", "Found it"]
    session.kill()
    refresh(workspace)
    assert "working" not in [
        each.state for each in ask(workspace, session, wants="subagents").subagents
    ]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "SECRET",
        ConversationPage((Message(1, "SECRET", "text"),)),
        ConversationPage((Message(1, "user", None),)),
        ConversationPage((Message(2, "user", ""), Message(1, "user", ""))),
        ConversationPage((Message(1, "user", "", at=float("nan")),)),
        ConversationPage((Message(1, "user", "x" * (FULL_LENGTH + 1)),)),
        ConversationPage(start=7),
        KeyError("SECRET"),
    ],
)
def test_a_sources_bad_answer_is_refused_without_its_text(
    claude, project, home, monkeypatch, answer
):
    def conversation(source, request):
        if isinstance(answer, Exception):
            raise answer
        return answer

    session = claude.open().prompt()
    monkeypatch.setattr(HostSource, "conversation", conversation)
    monkeypatch.setattr(log, "_path", home / "log")
    with pytest.raises(Refused) as refusal:
        ask(read(project), session, before=7)
    logged = (home / "log").read_text() if isinstance(answer, Exception) else ""
    assert "SECRET" not in f"{refusal.value} {logged}"


def test_a_finished_background_task_is_noted_by_its_summary(claude, project):
    notice = "<task-id>a1</task-id>\n<summary>Agent 'Find old logs' finished</summary>"
    session = claude.open().user(f"<task-notification>\n{notice}\n</task-notification>")
    assert said(read(project), session) == ["notice Agent 'Find old logs' finished"]


@pytest.mark.parametrize("first_line", ["shell command", "attachment"])
def test_a_rewind_is_seen_whatever_line_comes_first_after_it(claude, project, first_line):
    session = claude.open().user("one", uuid="1", parentUuid=None)
    session.assistant({"type": "text", "text": "yes"}, "end_turn", uuid="2", parentUuid="1")
    session.user("UNDONE", uuid="3", parentUuid="2")
    if first_line == "attachment":
        session.line("attachment", uuid="4", parentUuid="2", attachment={"type": "date_change"})
    else:
        session.user("<bash-input>ls</bash-input>", uuid="4", parentUuid="2")
    session.user("two", uuid="5", parentUuid="4")
    messages = said(read(project), session)
    assert ("UNDONE" in messages, messages[:3], messages[-1]) == (
        False,
        ["one", "yes", "rewound"],
        "two",
    )
