"""Where the selection is after answering from the overview."""

import pytest

from tests.answering.screens import LEAVE, takes_keys
from tests.support.driving import operate, until


@pytest.mark.parametrize("gets_going", [True, False])
async def test_it_moves_to_the_next_wait_only_if_the_agent_got_going(claude, project, gets_going):
    first, _ = (
        claude.open(name=name, nameSource="user").prompt().ask_permission(command=f"make {name}")
        for name in ("first", "second")
    )
    async with operate(project) as operator:
        await operator.press("0")
        await operator.sees("make first", "make second")
        await operator.press("a")
        await takes_keys(operator)
        if gets_going:
            first.status("busy")
            await operator.sees("first · working")
        await operator.press(LEAVE)
        await operator.settled()
        expected = "make second" if gets_going else "make first"
        await until(lambda: expected in operator.selected, lambda: operator.text)
