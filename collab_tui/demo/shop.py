"""The demo's OmO projects."""

from pathlib import Path

from collab_tui.demo.holders import Holders
from collab_tui.demo.omo import ScriptedRun, Step

HOLDER_DIES = 10
_STEP_EVERY = 12


class Shop:
    """Shows all three paused states. Then one of its two resuming runs loses its holder."""

    def __init__(self, project: Path, holders: Holders, now: float) -> None:
        self._project, self._holders = project, holders
        self._doomed, host, gone = holders.start(), holders.start(), holders.end(holders.start())
        self._moving = ScriptedRun(
            "search-index",
            "running",
            [
                Step("survey", "completed", took=95),
                Step("schema", "completed", "survey", "deep", 140, attempt=2),
                Step("crawler", "running", "survey"),
                Step("ranking", "running", "schema", "deep"),
                Step("facets", after="schema"),
                Step("review", after="crawler ranking facets", route="deep"),
            ],
            now - 2900,
            {"leaseHolderPid": host},
        )
        runs = [
            ScriptedRun(
                "checkout-v2",
                "paused",
                [
                    Step("cart", "running"),
                    Step("payments", "running", route="deep"),
                    Step("rollout", after="cart payments"),
                ],
                now - 300,
                {"leaseHolderPid": self._doomed},
            ),
            ScriptedRun(
                "tax-rules",
                "paused",
                [
                    Step("rates", "completed", took=130),
                    Step("rounding", "running", "rates"),
                    Step("invoices", after="rounding"),
                ],
                now - 1500,
                {"leaseHolderPid": gone},
            ),
            ScriptedRun(
                "bump-deps",
                "paused",
                [Step("upgrade", "completed"), Step("smoke-test", after="upgrade")],
                now - 2000,
                {"previousLeaseHolderPid": gone},
            ),
            ScriptedRun(
                "translate-help",
                "paused",
                [Step("中文", "running", route="writing"), Step("proofread", after="中文")],
                now - 2400,
                {"leaseHolderPid": host},
            ),
            self._moving,
            ScriptedRun(
                "image-cdn",
                "failed",
                [
                    Step("resize", "failed", took=190, error="upload quota exceeded"),
                    Step("purge", "skipped", "resize"),
                ],
                now - 5000,
            ),
            ScriptedRun(
                "changelog",
                "completed",
                [
                    Step("gather", "completed", took=40),
                    Step("write", "completed", "gather", "writing", 410),
                ],
                now - 9000,
            ),
        ]
        for run in runs:
            run.save(project)

    def advance(self, beat: int, now: float) -> None:
        if beat == HOLDER_DIES:
            self._holders.end(self._doomed)
        if beat % _STEP_EVERY == 0 and self._moving.status == "running":
            self._finish_a_step()
            self._moving.save(self._project)

    def _finish_a_step(self) -> None:
        run = self._moving
        next(step for step in run.steps if step.state == "running").state = "completed"
        done = {step.id for step in run.steps if step.state == "completed"}
        for step in run.steps:
            if step.state == "pending" and done.issuperset(step.after.split()):
                step.state = "running"
        if len(done) == len(run.steps):
            run.status, run.holders = "completed", {}


def write_ledger_project(project: Path, holders: Holders, now: float) -> None:
    """A run that still says `running` hours after its host was killed."""
    steps = [
        Step("export", "completed"),
        Step("reconcile", "running", "export"),
        Step("report", after="reconcile"),
    ]
    gone = holders.end(holders.start())
    ScriptedRun("nightly-close", "running", steps, now - 6 * 3600, {"leaseHolderPid": gone}).save(
        project
    )
