"""The read-only picture of a pane, and how a picture is fitted to a smaller screen."""

import random
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual.app import App
from textual.geometry import Size

from collab_tui.model.answering import Picture, StyledText
from collab_tui.ui.widgets.picture_view import fit
from collab_tui.ui.widgets.terminal_view import TerminalView
from collab_tui.views.view import Row
from tests.support.agents import only_session
from tests.support.driving import Operator, read, until


@asynccontextmanager
async def viewing(project):
    workspace = read(project)
    session = only_session(workspace)
    view = TerminalView(Row(workspace, ("sessions", session.id), session), id="terminal")
    async with App().run_test() as pilot:
        view.styles.height = "1fr"
        await pilot.app.mount(view)
        yield Operator(pilot), view


async def is_not_reading(operator):
    await until(lambda: not operator.app.workers)


async def test_it_follows_the_pane_only_while_it_is_displayed(claude, project):
    agent = claude.open().prompt().process
    async with viewing(project) as (operator, view):
        await operator.sees("ready>")
        agent.draw("second")
        await operator.sees("second")
        view.display = False
        await is_not_reading(operator)
        agent.draw("third")
        view.display = True
        await operator.sees("third")


async def test_private_mode_hides_it_and_stops_reading(claude, project):
    claude.open().prompt()
    async with viewing(project) as (operator, view):
        await operator.sees("ready>")
        view.is_private = True
        await operator.sees("hidden")
        await is_not_reading(operator)
        assert "ready>" not in operator.text
        view.is_private = False
        await operator.sees("ready>")


async def test_it_never_shows_the_shell_that_follows_the_agent(claude, project):
    agent = claude.open().prompt().process
    async with viewing(project) as (operator, _):
        await operator.sees("ready>")
        agent.order("leave")
        await operator.sees("The agent has gone")
        assert "shell>" not in operator.text


def picture_of(rows, width, cursor, style=""):
    return Picture(
        rows=tuple((StyledText(row, style),) for row in rows),
        width=width,
        cursor_x=cursor[0],
        cursor_y=cursor[1],
        shows_cursor=True,
        digest="",
    )


def test_a_picture_from_another_machine_is_data_too():
    picture = picture_of(["a\x1b]52;c;eA==\x07b"], 9, (5, 0), "red link http://evil.invalid")
    (strip,) = fit(picture, Size(9, 1)).strips
    assert strip.text.strip() == "ab"
    assert {segment.style.link for segment in strip if segment.style} == {None}


def test_folding_loses_no_text_and_cropping_keeps_the_cursor():
    chance = random.Random(16)
    for _ in range(200):
        rows = ["".join(chance.choices("ab日 ", k=chance.randrange(20))) for _ in range(8)]
        picture = picture_of(rows, 40, (chance.randrange(41), chance.randrange(8)))
        width = chance.randrange(2, 45)
        whole = fit(picture, Size(width, 1000)).strips
        assert "".join(each.text for each in whole).replace(" ", "") == "".join(rows).replace(
            " ", ""
        )
        assert all(cell_len(each.text) <= width for each in whole)
        cropped = fit(picture, Size(width, chance.randrange(1, 6)))
        assert any(each.style and each.style.reverse for each in cropped.strips[cropped.cursor.y])


def test_a_gap_above_the_prompt_is_closed_before_any_text_is_cropped():
    picture = picture_of(["the reply", *[""] * 30, "> "], 20, (2, 31))
    fitted = fit(picture, Size(20, 4))
    assert [strip.text.strip() for strip in fitted.strips] == ["the reply", "", "", ">"]
    assert fitted.cursor == (2, 3)
