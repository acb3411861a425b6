"""What the drivers of all the real agent programs have in common."""

from abc import ABC, abstractmethod

from tests.live.mocks.script import PRIVATE, Hold, Say


class Agent(ABC):
    """An agent program in a tmux pane, whose replies come from a mock model."""

    prompt_mark: str
    """The character that starts the line of the prompt box."""

    def __init__(self, pane, model):
        self.pane, self._model = pane, model

    @abstractmethod
    def submit(self, text):
        """Types the text into the prompt box, and sends it."""

    @abstractmethod
    def wait_until_busy(self):
        """Waits until the program says that it is in a turn."""

    @property
    def typed(self):
        """The text in the prompt box, which is the last line that starts with its mark."""
        lines = [line for line in self.pane.text.splitlines() if line.startswith(self.prompt_mark)]
        return lines[-1][1:].strip() if lines else None

    def prompt(self, *steps):
        """Sends a prompt that the mock model answers with these steps."""
        self.submit(self._model.script(*steps))

    def begin_turn(self):
        """Sends a prompt, and returns the hold that keeps its reply back."""
        hold = Hold()
        self.prompt(Say(hold=hold))
        hold.wait_until_reached()
        self.wait_until_busy()
        return hold

    def clear_prompt(self):
        """Empties the box, once a prompt has been put back in it."""
        self.pane.wait_until(lambda _: PRIVATE in (self.typed or ""))
        self.pane.press("C-u")
        self.pane.wait_until(lambda _: PRIVATE not in (self.typed or ""))
