"""Details loaded on demand, off the UI thread."""

import asyncio
from collections.abc import Callable

from collab_tui.model.records import Detail, Key
from collab_tui.workspace.background import in_thread
from collab_tui.workspace.workspace import Workspace

_Question = tuple[Workspace, Key, str]

KEPT = 16
_AFTER_PAINT = 0.02


class Details:
    """An answer is filed under its question, so a late one never shows for another row."""

    def __init__(self, on_answer: Callable[[], None]) -> None:
        self.loading: set[Workspace] = set()
        self._on_answer = on_answer
        self._answers: dict[_Question, Detail] = {}
        self._current: set[_Question] = set()
        self._wanted: set[Workspace] = set()
        """Those with a question that waits for the one that is out."""

    def get(self, workspace: Workspace, key: Key, section: str = "") -> Detail | None:
        """The last answer, if any. A workspace has one question out at a time."""
        question = workspace, key, section
        if question not in self._current and workspace in self.loading:
            self._wanted.add(workspace)
        elif question not in self._current:
            self.loading.add(workspace)
            self._current.add(question)
            asyncio.get_running_loop().call_later(_AFTER_PAINT, self._ask, question)
        return self._answers.get(question)

    def outdate(self, workspace: Workspace, keys: set[Key]) -> None:
        self._current -= {q for q in self._current if q[0] is workspace and q[1] in keys}

    def retry(self) -> None:
        """Ask again what could not be answered."""
        self._current -= {question for question, it in self._answers.items() if it.failed}

    def _ask(self, question: _Question) -> None:
        workspace, key, section = question
        answer = in_thread(lambda: workspace.detail(key, section))
        answer.add_done_callback(lambda done: self._file(question, done.result()))

    def _file(self, question: _Question, detail: Detail) -> None:
        self.loading.discard(question[0])
        before = self._answers.pop(question, None)
        self._answers[question] = before if before and before == detail else detail
        if len(self._answers) > KEPT:
            oldest = next(iter(self._answers))
            del self._answers[oldest]
            self._current.discard(oldest)
        waited = question[0] in self._wanted or question not in self._current
        self._wanted.discard(question[0])
        if before != detail or waited:
            self._on_answer()
