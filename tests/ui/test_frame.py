import random

import pytest
from textual.widget import Widget

from collab_tui.demo.omo import write
from tests.support.driving import operate
from tests.support.omo import put_run


def cells(strips):
    """Each character with its look. A blank shows no colour of its own, unless it is reversed."""
    return [
        [
            (glyph, style.bgcolor if glyph == " " and not style.reverse else str(style))
            for text, style, _ in strip
            for glyph in text
        ]
        for strip in strips
    ]


@pytest.mark.parametrize(
    ("sheet", "no_color"),
    [
        ("", ""),
        ("", "1"),
        ("#list { border: none; padding: 2 3; } #pane { border: tall red; background: blue; }", ""),
        ("#list { tint: red 30%; } #pane { text-opacity: 50%; } #top { opacity: 50%; }", ""),
        ("#list { outline: heavy green; } #pane { hatch: cross red; }", ""),
    ],
)
async def test_framed_lines_look_as_textual_would_paint_them(
    project, config_file, monkeypatch, sheet, no_color
):
    monkeypatch.setenv("NO_COLOR", no_color) if no_color else None
    write(config_file, "stylesheet = 'mine.tcss'")
    write(config_file.with_name("mine.tcss"), sheet)
    for number in range(20):
        put_run(project, f"测试 {number}", lease=4_300_000)
    dice, actions = random.Random(1), ["down", "down", "last", "up", "next_view", "theme", "mark"]
    async with operate(project) as operator:
        for _ in range(12):
            if dice.random() < 0.25:
                await operator.pilot.resize_terminal(dice.randint(40, 150), dice.randint(10, 45))
            await operator.press(operator.app.settings.keymap.keys[dice.choice(actions)][0])
            shown = [canvas for canvas in operator.app.board.canvases if canvas.size]
            assert len(shown) >= 3
            for canvas in shown:
                whole = canvas.outer_size.region
                assert cells(canvas.render_lines(whole)) == cells(
                    Widget.render_lines(canvas, whole)
                )
