"""`collab-tui status`: one reading, without Textual."""

import json
import time
from argparse import Namespace

from collab_tui.settings import Invocation, UsageError
from collab_tui.system import pids
from collab_tui.workspace.dismissals import Dismissals
from collab_tui.workspace.once import read_all
from collab_tui.workspace.workspace import Workspace


def run(invocation: Invocation, options: Namespace) -> int:
    dismissals = Dismissals(invocation.state_folder)
    if options.watch or options.serve:
        return _watch(invocation, options, dismissals)
    workspaces = [
        Workspace(target._replace(all_nodes=options.json)) for target in invocation.start().targets
    ]
    for workspace in read_all(workspaces):
        dismissals.apply(workspace)
    now = time.time()
    if options.json:
        from collab_tui.snapshot import encode

        reports = [(each.target, each.report) for each in workspaces]
        print(json.dumps(encode.document(reports, now, pids.domain()), check_circular=False))
    else:
        from collab_tui.views import printout

        print(printout.as_line(workspaces) if options.line else printout.as_text(workspaces, now))
    return int(options.check and any(each.report.needs for each in workspaces))


def _watch(invocation: Invocation, options: Namespace, dismissals: Dismissals) -> int:
    import asyncio

    from collab_tui.commands import serve, stream

    if not options.json or options.check:
        raise UsageError("--watch goes with --json, and not with --check")
    if options.serve:
        asyncio.run(serve.serve(invocation))
    else:
        asyncio.run(
            stream.watch(
                [each._replace(all_nodes=True) for each in invocation.start().targets], dismissals
            )
        )
    return 0
