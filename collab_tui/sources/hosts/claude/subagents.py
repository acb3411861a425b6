"""Reads the `.meta.json` beside a subagent's transcript, except for its conversation text."""

from msgspec import Struct

from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.system import files


class Meta(Struct, rename="camel"):
    agent_type: str = ""
    name: str = ""
    finished: bool = False


_META = Decoder(Meta)


def meta_of(transcript: str) -> Meta:
    """Return a transcript's metadata. It is optional, so an unreadable file counts as empty."""
    try:
        data, _ = files.read(transcript.removesuffix(".jsonl") + ".meta.json", files.MIB)
    except (FileNotFoundError, files.Unreadable):
        return Meta()
    return _META.one(data) or Meta()


def name_of(transcript: str) -> str:
    if transcript.endswith(".record"):
        return "compaction"
    meta = meta_of(transcript)
    return (meta.name or meta.agent_type)[:200]
