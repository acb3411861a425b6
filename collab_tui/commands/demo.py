"""`collab-tui demo`"""

from argparse import Namespace
from dataclasses import replace

from collab_tui.commands import dashboard
from collab_tui.config.invocation import Invocation
from collab_tui.demo.fleet import demo_fleet
from collab_tui.model.actions import Action

_LIST_FILES = Action(
    id="command-1",
    keys=("ctrl+g",),
    label="files",
    description="List the folder: an example of a [[command]] of your own",
    writes=True,
    words=("ls", "-lA", "{folder}"),
)


def run(invocation: Invocation, options: Namespace) -> int:
    dashboard.require_terminal()
    with demo_fleet() as demo:
        notice = demo.play()
        in_demo = replace(
            invocation,
            state=demo.root / "state",
            demo_targets=demo.targets,
            demo_commands=(_LIST_FILES,),
        )
        return dashboard.run(in_demo, options, notice)
