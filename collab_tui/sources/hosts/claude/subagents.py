"""Reads the `.meta.json` beside a subagent's transcript."""

from msgspec import Struct

from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.system import files


class Meta(Struct, rename="camel"):
    agent_type: str = ""
    name: str = ""
    finished: bool = False


class _Task(Struct):
    description: str = ""


_META, _TASK = Decoder(Meta), Decoder(_Task)


def meta_of(transcript: str) -> Meta:
    """Return a transcript's metadata, which has no conversation text."""
    return _META.one(_meta_file(transcript)) or Meta()


def task_of(transcript: str) -> str:
    """Return what the subagent was asked to do. That is conversation text."""
    return (_TASK.one(_meta_file(transcript)) or _Task()).description


def _meta_file(transcript: str) -> bytes:
    """The file is optional, so an unreadable one counts as empty."""
    try:
        data, _ = files.read(transcript.removesuffix(".jsonl") + ".meta.json", files.MIB)
    except (FileNotFoundError, files.Unreadable):
        return b"{}"
    return data


def name_of(transcript: str) -> str:
    if transcript.endswith(".record"):
        return "compaction"
    meta = meta_of(transcript)
    return (meta.name or meta.agent_type)[:200]
