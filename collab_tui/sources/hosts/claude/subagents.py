"""The `.meta.json` beside a subagent's transcript. Its description is conversation text."""

from msgspec import Struct

from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.system import files


class Meta(Struct, rename="camel"):
    agent_type: str = ""
    name: str = ""
    finished: bool = False


_META = Decoder(Meta)


def meta_of(transcript: str) -> Meta:
    """It only adds to what the transcript says, so one that cannot be read says nothing."""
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
