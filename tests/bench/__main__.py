"""`make bench`, or `make bench ARGS="launch keys"` for some sections. See docs/performance.md."""

import sys
import tempfile
from pathlib import Path

from tests.bench import collabd, dashboard, endurance, far, memory, transcripts
from tests.bench.rig import Rig

SECTIONS = (
    *(
        dashboard.launch,
        endurance.peers,
        dashboard.keys,
        dashboard.changes,
        dashboard.idle,
        dashboard.commands,
    ),
    *(collabd.collabd, memory.memory, transcripts.transcripts, far.ssh, far.http),
    *(endurance.shapes, endurance.scale, endurance.endurance),
)

with tempfile.TemporaryDirectory(prefix="collab-tui-bench-") as folder:
    rig = Rig(Path(folder))
    for section in SECTIONS:
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            section(rig)
    print(f"\n{len(rig.missed)} missed" + "".join(f"\n  {name}" for name in rig.missed))
