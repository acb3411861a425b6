"""The pinned agent programs, which `make test-live` installs."""

import os
import subprocess
from pathlib import Path

_PACKAGES = Path(__file__).resolve().parents[2] / ".live-tools/node_modules"
CLAUDE = _PACKAGES / ".bin/claude"
CODEX = _PACKAGES / ".bin/codex"


def reported_version(program, home):
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    return subprocess.check_output([program, "--version"], env=environment, text=True).strip()
