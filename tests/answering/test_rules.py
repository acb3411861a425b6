"""The rules that tell a new prompt, and a key that was not meant for it."""

import random

import pytest

from collab_tui.model.answering import Stroke
from collab_tui.model.drawn_prompts import question_of_menu
from collab_tui.model.key_gate import REPEAT_GAP, TYPING_GAP, KeyGate
from tests.answering.screens import menu

RULE = "─" * 20


def question(screen):
    return question_of_menu(screen.split("\n"))


def test_a_question_is_the_same_while_its_choice_clock_and_blinking_change():
    screen = "● {}\n  {} Running ({})\n\n  Run rm 1?\n{}"
    first = screen.format("Earlier", "▸", "9s", "› 1. Yes\n  2. No")
    later = screen.format("Other", " ", "1m 2s", "  1. Yes\n› 2. No, because")
    assert question(first) == question(later) != question(first.replace("rm 1", "rm 2"))
    assert question(menu("ls")) != question(menu("ls /"))


@pytest.mark.parametrize(
    "screen", [f"{RULE}\n› 1. a\n  2. b\n{RULE}", f"❯ 1. a\n  2. b\n\n{RULE}\n❯\xa0\n{RULE}", ""]
)
def test_a_numbered_message_is_no_menu(screen):
    assert question(screen) is None


def test_typing_that_runs_into_a_prompt_is_dropped_until_it_pauses():
    chance = random.Random(16)
    for _ in range(200):
        gate, at = KeyGate(), 0.0
        gate.open(at, shows_a_prompt=False)
        admitted, count = [], chance.randrange(1, 9)
        for index in range(12):
            if index == count:
                gate.open(at + 0.001, shows_a_prompt=True)
            at += chance.uniform(0.01, TYPING_GAP * 0.99)
            admitted.append(gate.admits(Stroke("text", chance.choice("ye1")), at))
        assert admitted == [True] * count + [False] * (12 - count)
        assert gate.admits(Stroke("text", "y"), at + REPEAT_GAP + 0.01)


def test_a_key_counts_from_when_it_was_pressed_and_not_from_when_it_is_handled():
    gate = KeyGate()
    gate.open(10.0, shows_a_prompt=True)
    assert not gate.admits(Stroke("text", "1"), 9.99)


def test_an_arrow_is_admitted_within_a_burst_but_does_not_end_it():
    gate = KeyGate()
    gate.admits(Stroke("text", "a"), 9.9)
    gate.open(10.0, shows_a_prompt=True)
    left, enter = Stroke("key", "left"), Stroke("key", "enter")
    presses = [(left, 10.1), (enter, 10.2), (left, 10.6), (enter, 10.7)]
    assert [gate.admits(*press) for press in presses] == [True, False, True, True]
