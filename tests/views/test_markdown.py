"""Markdown as lines of text."""

import random

import pytest

from collab_tui.views.lines import text_of, width_of
from collab_tui.views.markdown import markdown_lines


def drawn(text, width=40):
    return [text_of(line).rstrip() for line in markdown_lines(text, width)]


def test_lists_quotes_and_code_keep_their_shape_as_they_wrap():
    text = "# Plan\n\n3. one two three four\n   - five\n\n> six\n\n```py\nif a:\n    b\n```"
    assert drawn(text, 16) == [
        *("Plan", "", "3. one two three", "   four", "   • five", "", "│ six", ""),
        *("if a:", "    b"),
    ]


def test_emphasis_keeps_its_tone_across_a_wrap():
    lines = markdown_lines("a **bb cc** *d* `e` ~~f~~", 5)
    tones = [(part.text.strip(), part.tone) for line in lines for part in line if part.text.strip()]
    assert tones == [
        *(("a", "plain"), ("bb", "strong"), ("cc", "strong")),
        *(("d", "emphasis"), ("e", "code"), ("f", "struck")),
    ]


def test_a_table_wraps_its_cells_and_then_stacks_them():
    table = "| name | count |\n|---|--:|\n| one two three | 5 |"
    assert drawn(table, 16) == [
        "name     │ count",
        "─────────┼──────",
        "one two  │     5",
        "three    │",
    ]
    assert drawn(table, 12) == ["name: one", "two three", "count: 5"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[docs](https://a.invalid/回)", "docs (https://a.invalid/回)"),
        ("[x](javascript:go() 'why')", "x (javascript:go() why)"),
        ("<https://a.invalid>", "https://a.invalid"),
        ("![cat](c.png)", "[image: cat] (c.png)"),
        ("<!-- hidden --> <b>x</b>", "<!-- hidden --> <b>x</b>"),
        ("[//]: # (hidden)", "[//]: # (hidden)"),
        ("a&#x202e;b\x1b[2Jc", "abc"),
    ],
)
def test_nothing_acts_and_nothing_is_hidden(text, shown):
    assert drawn(text) == [shown]
    assert not any(part.link for line in markdown_lines(text, 40) for part in line)


@pytest.mark.parametrize(
    "text", [">" * 3000 + " end", "- " * 500 + "end", "*a " * 900 + "end" + " a*" * 900]
)
def test_deep_nesting_loses_no_text(text):
    assert "end" in "".join(drawn(text))


def test_any_text_is_drawn_within_the_width_with_all_of_its_words():
    rng = random.Random(1)
    pieces = [
        *"*_`~[]()<>|#!\\\t",
        "\n",
        "\n\n",
        "\n- ",
        "\n1. ",
        "\n> ",
        "\n|-|-|\n",
        "回",
        " ",
        " w ",
    ]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=30)) + "\n\nlast"
        lines = markdown_lines(text, 30)
        assert max(map(width_of, lines)) <= 30, text
        assert all(text_of(line).isprintable() for line in lines), text
        assert "last" in text_of(lines[-1]), text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("| a | b |\n|-|-|\n| `ls | wc -l` | DELETES nothing |", "DELETES nothing"),
        ("```sh then reboot\nls\n```", "then reboot"),
        ("rm -rf build/*.o src/*.o", "rm -rf build/*.o src/*.o"),
        ("2*3*4", "2*3*4"),
    ],
)
def test_what_markdown_would_drop_is_kept(text, kept):
    assert kept in "\n".join(drawn(text, 80))
