import json
import subprocess

from tests.support.driving import status_json
from tests.support.omo import DEAD, edit, put_run
from tests.support.terminal import COMMAND


def test_a_snapshot_then_small_changes_until_the_reader_goes(project, spawn):
    paths = [put_run(project, f"run-{n}", lease=DEAD) for n in range(60)]
    watcher = spawn(
        *COMMAND[1:],
        "status",
        "--json",
        "--watch",
        project,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    first = json.loads(watcher.stdout.readline())
    (state,) = first["workspaces"]
    assert (first["type"], len(state["runs"])) == ("snapshot", 60)

    edit(paths[0], previousLeaseHolderPid=DEAD, name="renamed", status="completed")
    paths[1].unlink()
    (expected,) = status_json(project)["workspaces"]
    traffic, kinds = 0, set()
    while state != expected or "alive" not in kinds:
        line = watcher.stdout.readline()
        document, traffic = json.loads(line), traffic + len(line)
        kinds.add(document["type"])
        assert traffic < 6000
        for name in state.keys() & {*document.get("put", ()), *document.get("drop", ())}:
            kept = {
                it["id"]: it for it in state[name] if it["id"] not in document["drop"].get(name, ())
            }
            kept |= {it["id"]: it for it in document["put"].get(name, ())}
            state[name] = [kept[key] for key in sorted(kept)]

    watcher.stdout.close()
    assert (watcher.wait(30), watcher.stderr.read()) == (0, b"")
