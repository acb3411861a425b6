"""Reading a project's transcripts: each once, and then only what is appended."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Set
from pathlib import Path

from collab_tui.model.records import Alert, Command, Problem, Session
from collab_tui.sources.base import SHOW, Part, Source, problem
from collab_tui.sources.parsing import is_json
from collab_tui.sources.transcripts.tally import Tally
from collab_tui.system.files import Unreadable
from collab_tui.system.tail import Tail

_TOTALS_EVERY = 1.0
_CHUNKS_AT_A_TIME = 48

Described = tuple[Session | Alert, ...]
"""A session, and its alert if it has one."""


class Transcript:
    """One file, and the latest that it says of its session."""

    def __init__(self, path: str, session: str, subagent: str, folder: str) -> None:
        self.path = path
        self.tail = Tail(Path(path), complete=is_json)
        self.session, self.subagent, self.folder = session, subagent, folder
        self.model = ""
        self.context: int | None = None


class TranscriptSource(Source):
    host: str
    resume: tuple[str, ...]

    def __init__(self) -> None:
        self.transcripts: dict[str, Transcript] = {}
        self.tally = Tally(self.host)
        self.faults: dict[str, Problem] = {}
        self.by_session: dict[str, list[Transcript]] = {}
        self.shown: dict[str, Described] = {}
        self._touched: set[str] = set()
        self._volatile: set[str] = set()

    @abstractmethod
    def take(self, transcript: Transcript, chunk: bytes) -> None: ...

    @abstractmethod
    def forget_counts(self) -> None: ...

    def add(self, transcript: Transcript) -> None:
        self.transcripts[transcript.path] = transcript
        self.by_session.setdefault(transcript.session, []).append(transcript)
        self._touched.add(transcript.session)

    def outdate_all(self) -> None:
        self._touched.update(self.shown)

    def follow(self, paths: Iterable[str]) -> Iterator[Part]:
        """Read these. If one has shrunk or gone, all are counted anew: its copies may now count."""
        due = [self.transcripts[path] for path in paths if self.transcripts[path].tail.changed()]
        yield from self._read(due)
        if any(each.tail.restarts for each in due):
            yield from self.tally.removals()
            self.tally = Tally(self.host)
            self.forget_counts()
            self.outdate_all()
            before, self.transcripts, self.by_session = self.transcripts, {}, {}
            for each in before.values():
                if each.tail.modified_at is not None:
                    self.add(type(each)(each.path, each.session, each.subagent, each.folder))
            yield from self._read(list(self.transcripts.values()))
        yield Part("/faults", tuple(self.faults.values()))

    def _read(self, due: list[Transcript]) -> Iterator[Part]:
        totalled_at, chunks = time.monotonic(), 0
        for number, transcript in enumerate(due):
            self.backlog = len(due) - number - 1
            self.faults.pop(transcript.path, None)
            self._touched.add(transcript.session)
            try:
                for chunk in transcript.tail.read():
                    self.take(transcript, chunk)
                    chunks += 1
                    yield from [SHOW] * (chunks % _CHUNKS_AT_A_TIME == 0)
            except Unreadable as error:
                self.faults[error.path] = problem(error)
            self.tally.set_gap(transcript.session, transcript.path, transcript.path in self.faults)
            if time.monotonic() - totalled_at > _TOTALS_EVERY:
                yield from self.tally.parts()
                totalled_at = time.monotonic()

    def outdated(self, live: Iterable[str]) -> set[str]:
        """The sessions that may differ: those just read, and those that are or were live."""
        return self._touched.union(self._volatile, live, self.tally.recounted)

    def session_parts(self, live: Set[str], describe: Callable[[str], Described]) -> Iterator[Part]:
        """A session is known by its transcripts, or by being `live`."""
        due = self.outdated(live)
        self._touched, self._volatile, self.tally.recounted = set(), set(live), set()
        for name in due:
            before = self.shown.pop(name, ())
            after = describe(name) if name in self.by_session or name in live else ()
            if after:
                self.shown[name] = after
            if len(after) > 1:  # an alert can lapse
                self._volatile.add(name)
            if after != before:
                yield Part(f"/{name}", after)

    def described(self, session: Session, died: bool = False) -> Described:
        """A session with what its transcripts add. `died` says that it did so at work."""
        transcripts = self.by_session.get(session.id, [])
        main = next((each for each in transcripts if not each.subagent), None)
        moments = [session.active_at, *(each.tail.modified_at for each in transcripts)]
        session = session._replace(
            title=session.title or f"{self.host} {session.id[:8]}",
            role=self.host,
            model=main.model if main else "",
            folder=session.folder or (main.folder if main else ""),
            active_at=max(filter(None, moments), default=None),
            context=main.context if main else None,
            tokens=self.tally.tokens.get(session.id),
            commands=(Command("resume it", (*self.resume, session.id)),)
            * (not session.id.startswith("-")),
            subagents=len(transcripts) - (main is not None),
        )
        if not died:
            return (session,)
        alert = Alert(
            f"died/{session.id}",
            "critical",
            session.title,
            "died while busy",
            "resume it",
            session.active_at,
            0,
            "sessions",
            session.id,
        )
        return session._replace(warnings=("died while busy: resume it",)), alert
