"""Claude Code as a host."""

from collab_tui.sources.hosts.claude import paths
from collab_tui.sources.hosts.claude.observer import ClaudeObserver
from collab_tui.sources.hosts.claude.parser import ClaudeParser
from collab_tui.sources.hosts.host import Host

HOST = Host(
    label="Claude Code",
    tested_version="2.1.358",
    resume=("claude", "--resume"),
    resume_words=frozenset({"--resume", "-r", "--continue", "-c", "--from-pr"}),
    fork_words=frozenset({"--fork-session", "--agent-id"}),
    folders=("projects",),
    suffixes=(".jsonl", ".jsonl.record"),
    thread_name_of=paths.thread_name_of,
    may_hold_transcripts=paths.may_hold_transcripts,
    parser=ClaudeParser,
    observer=ClaudeObserver,
)
