"""`jobs/<id>/state.json`: a background session, which a supervisor keeps running."""

from msgspec import Struct

from collab_tui.sources.hosts.decoding import Decoder


class Job(Struct, rename="camel"):
    """Its `needs` and `intent` are conversation text, and are left unread."""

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
