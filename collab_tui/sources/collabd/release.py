"""Releasing a claim: one rename into claims-stale/, which collabd never reads.

There is no lock to take, so: check, rename, then verify what moved.
"""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from collab_tui.model.blocks import Cell, prose
from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import Claim, Command, Panel, Verdict
from collab_tui.model.text import join_limited
from collab_tui.model.times import parse_time
from collab_tui.sources.base import Receipt
from collab_tui.sources.caching import first_problem
from collab_tui.sources.collabd import scripts
from collab_tui.sources.collabd.claims import read_claim
from collab_tui.sources.collabd.scene import Scene
from collab_tui.system import files, writing
from collab_tui.system.rename import rename_folder

_RELEASED = re.compile(r"(.+)-released-(\d{8}T\d{6}Z)(?:-\d+)?", re.DOTALL)


def release(
    scene: Scene,
    claim_id: str,
    approve: Callable[[Claim | None], Verdict],
    journal: Callable[[Receipt], None],
) -> Outcome:
    layout = scene.layout
    folder = layout.claims / claim_id
    held = read_claim(folder)
    approve(scene.claim(held, gate=True) if held else None)
    if held is None:
        raise Refused("the claim is gone")
    aside = next(
        path for path in _names(layout.stale, claim_id, scene.horizon.now) if not files.exists(path)
    )
    receipt = {"claim": claim_id, "token": held.token, "moved_to": aside.name}
    journal(receipt | {"inbox": str(layout.inbox), "round": scene.inbox.last_round_at})
    if read_claim(folder) != held:  # syncing the journal takes long enough for a round to run
        raise Refused("the claim has changed")
    writing.make_store_folder(layout.stale)
    try:
        rename_folder(folder, aside)
    except (FileNotFoundError, FileExistsError):
        raise Refused("the claim is gone: someone else has just moved it") from None
    moved = read_claim(aside)
    if moved is None or moved.token != held.token:
        try:
            rename_folder(aside, folder)
        except OSError:
            return Outcome(
                "uncertain", f"{claim_id} was retaken twice; a newer claim is now in {aside}"
            )
        raise Refused("the claim was retaken at that instant, and has been put back")
    writing.sync_folder(layout.claims)
    commands, note = _next_steps(scene, [claim_id])
    message = f"Released {claim_id}. It waits for the next round"
    return Outcome("done", f"{message}. {note}" if note else message, commands)


def _names(stale: Path, claim_id: str, now: float) -> Iterator[Path]:
    short = os.fsencode(claim_id)[:220].decode(errors="ignore")  # a name holds 255 bytes
    name = f"{short}-released-{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}"
    return (stale / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))


def check_undo(scene: Scene, receipt: Receipt) -> None:
    """Raises Refused if anything has happened to the claim or its task since the release."""
    layout, inbox, claim_id = scene.layout, scene.inbox, receipt["claim"]
    entry, aside = inbox.entries.get(claim_id), layout.stale / receipt["moved_to"]
    if os.path.realpath(receipt["inbox"]) != os.path.realpath(layout.inbox):
        raise Refused(f"the workspace's inbox is no longer {receipt['inbox']}")
    needed = inbox.graph, inbox.ledger, inbox.queue, inbox.round_stamp
    if fault := first_problem(*(each.problem for each in needed)):
        raise Refused(f"{fault.path} cannot be read: {fault.message}")
    if claim_id in scene.plan.done or (entry and entry.state == "done"):
        raise Refused(f"{claim_id} is done")
    if inbox.last_round_at != receipt["round"]:
        raise Refused("a round has run since the release")
    held = read_claim(aside)
    if held is None or held.token != receipt["token"]:
        raise Refused(f"{aside} is gone or has changed")
    if files.exists(layout.claims / claim_id):
        raise Refused(f"{claim_id} is claimed again")


def undo(scene: Scene, receipt: Receipt) -> Outcome:
    check_undo(scene, receipt)
    layout, claim_id = scene.layout, receipt["claim"]
    aside = layout.stale / receipt["moved_to"]
    try:
        rename_folder(aside, layout.claims / claim_id)
    except FileExistsError:
        raise Refused(f"{claim_id} is claimed again") from None
    writing.sync_folder(layout.claims)
    return Outcome("done", f"Restored the claim on {claim_id}")


def awaiting_a_round(scene: Scene) -> Iterator[Panel]:
    """Claims that were released, by anyone, since the last round."""
    last = int(scene.inbox.last_round_at or 0)
    found = (_RELEASED.fullmatch(name) for name in scene.folders.set_aside)
    names = {each[1] for each in found if each and (parse_time(each[2]) or 0) > last}
    if waiting := sorted(names - scene.folders.held.keys()):
        commands, note = _next_steps(scene, waiting)
        yield Panel(
            id="released",
            view="Claims",
            title=f"Released {join_limited(waiting)}",
            summary="waits for the next round",
            tone="warn",
            blocks=(prose("", Cell(f"{note}.", "muted")),) if note else (),
            commands=commands,
            order=40,
        )


def _next_steps(scene: Scene, claim_ids: list[str]) -> tuple[tuple[Command, ...], str]:
    """The commands that follow a release, and a note on any that cannot be offered."""
    layout, inbox = scene.layout, scene.inbox
    if why := scripts.why_not_runnable(layout, scripts.DAEMON):
        return (), (
            f"No command is offered: {why}. "
            "Where collabd runs, use its --report <id> --state pending, and then --once"
        )

    def daemon_command(label: str, *arguments: str) -> Command:
        return scripts.command(layout, label, scripts.DAEMON, *arguments)

    run_round = daemon_command("run a round now", "--once")
    if inbox.ledger.problem or inbox.ledger.path in inbox.with_bom:
        note = "Mend tasks.json first: a report would replace a ledger that collabd cannot read"
        return (run_round,), note
    done = scene.plan.done | {name for name, each in inbox.entries.items() if each.state == "done"}
    reports = [
        daemon_command(f"tell the ledger of {name}", "--report", name, "--state", "pending")
        for name in claim_ids
        if name not in done
    ]
    return (*reports, run_round), ""
