"""`make bench`, or `make bench ARGS="launch keys"` for some sections. See docs/performance.md."""

import sys
import tempfile
from pathlib import Path

from tests.bench import collabd, dashboard, far, memory, transcripts
from tests.bench.rig import Rig

SECTIONS = dashboard.SECTIONS | {
    each.__name__: each
    for each in (collabd.collabd, memory.memory, transcripts.transcripts, far.ssh, far.http)
}

with tempfile.TemporaryDirectory(prefix="collab-tui-bench-") as folder:
    rig = Rig(Path(folder))
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name](rig)
    print(f"\n{len(rig.missed)} missed" + "".join(f"\n  {name}" for name in rig.missed))
