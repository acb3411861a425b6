"""Background sessions, which a supervisor keeps running. Each has a `jobs/<id>/state.json`."""

from msgspec import Struct

from collab_tui.sources.hosts.decoder import Decoder


class Job(Struct, rename="camel"):
    """A job's state file. Its `needs` and `intent` are conversation text, so they are not read."""

    session_id: str = ""
    cwd: str = ""
    state: str = ""
    tempo: str = ""
    name: str = ""
    name_source: str = ""
    updated_at: str = ""

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "stopped") and self.tempo != "blocked"

    @property
    def is_blocked(self) -> bool:
        return self.tempo == "blocked" and self.state != "stopped"


JOB = Decoder(Job)
