"""`status --json --watch --serve`: the far side of an ssh target.

It streams one workspace, and answers the questions on its input with the local code and checks.
"""

import asyncio
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from collab_tui.actions.lookup import find_claim
from collab_tui.actions.service import ActionService
from collab_tui.commands.stream import Stream
from collab_tui.config import UsageError
from collab_tui.config.invocation import Invocation
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import Outcome, Refused
from collab_tui.snapshot.encode import to_json
from collab_tui.workspace.background import in_thread
from collab_tui.workspace.workspace import Workspace


def _input() -> Iterator[dict[str, Any]]:
    """Not `sys.stdin`, whose lock a waiting thread would still hold at exit."""
    with open(os.dup(0), "rb") as lines:
        yield from map(json.loads, lines)


async def serve(invocation: Invocation, with_text: bool) -> None:
    questions = _input()
    try:
        opening = next(questions)
        # A path on the command line wins, so that a forced command can confine a key to it.
        invocation = replace(invocation, words=invocation.words or (opening["path"],))
        target = invocation.start().targets[0]
    except (StopIteration, ValueError, LookupError, TypeError):
        raise UsageError("--serve is for another collab-tui, through an ssh:// target") from None
    target = target._replace(all_nodes=bool(opening.get("all_nodes")), with_text=with_text)
    stream = Stream([target], invocation, for_ssh=True)
    workspace, desk = (
        stream.fleet.workspaces[0],
        ActionService(invocation.state_folder, invocation.read_only),
    )

    async def answer() -> None:
        try:
            workspace.set_release_history(await in_thread(lambda: desk.history(workspace)))
            while question := await in_thread(lambda: next(questions, None)):
                stream.write(
                    "answer",
                    answers=question["number"],
                    answer=to_json(await _answer(question, workspace, desk)),
                )
                if question["call"] != "detail":
                    stream.fleet.sweep(workspace)
                    workspace.set_release_history(await in_thread(lambda: desk.history(workspace)))
        finally:
            stream.end()

    # If the link breaks during a release, the release still runs to its end and is journalled.
    answering = asyncio.create_task(answer())
    try:
        await stream.run()
    finally:
        await asyncio.wait([answering], timeout=5)


async def _answer(question: dict[str, Any], workspace: Workspace, desk: ActionService) -> object:
    try:
        match question:
            case {"call": "detail", "key": [kind, name], "section": section}:
                detail = await in_thread(lambda: workspace.detail((kind, name), section))
                return detail if workspace.target.with_text else detail._replace(text=None)
            case {
                "call": "release",
                "claim": name,
                "token": token,
                "verdict": verdict,
                "force": force,
            }:
                claim, judgement = find_claim(workspace, name)
                seen = JudgedClaim(claim._replace(token=token), judgement._replace(verdict=verdict))
                return await in_thread(lambda: desk.release(workspace, seen, force))
            case {"call": "undoable"}:
                return await in_thread(lambda: desk.undoable(workspace, question.get("which", "")))
            case {"call": "undo", "entry": entry}:
                return await in_thread(lambda: desk.undo(workspace, entry))
            case {"call": "act", "action": action, "key": [kind, name]}:
                return await in_thread(lambda: desk.act(workspace, action, (kind, name)))
        raise Refused("collab-tui on the far side is too old for that")
    except Refused as refusal:
        return Outcome("refused", str(refusal))
