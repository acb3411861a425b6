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

    def get(self, workspace: Workspace, key: Key, section: str = "") -> Detail | None:
        """The last answer, if any. A workspace has one question out at a time."""
        question = workspace, key, section
        if question not in self._current and workspace not in self.loading:
            self.loading.add(workspace)
            self._current.add(question)
            asyncio.get_running_loop().call_later(_AFTER_PAINT, self._ask, question)
        return self._answers.get(question)

    def outdate(self, workspace: Workspace, keys: set[Key]) -> None:
        self._current -= {q for q in self._current if q[0] is workspace and q[1] in keys}

    def _ask(self, question: _Question) -> None:
        workspace, key, section = question
        answer = in_thread(lambda: workspace.detail(key, section))
        answer.add_done_callback(lambda done: self._file(question, done.result()))

    def _file(self, question: _Question, detail: Detail) -> None:
        self.loading.discard(question[0])
        self._answers.pop(question, None)
        self._answers[question] = detail
        if len(self._answers) > KEPT:
            oldest = next(iter(self._answers))
            del self._answers[oldest]
            self._current.discard(oldest)
        self._on_answer()
