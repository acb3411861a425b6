import time
from datetime import datetime

import pytest

from collab_tui.model.records import Run, Usage
from collab_tui.model.report import Report
from collab_tui.model.today import Amount, add_up, is_today, total_today
from collab_tui.model.usage import CREDITS, DOLLARS, ESTIMATE


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.fixture
def new_york(monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    time.tzset()


def test_a_day_may_have_23_or_25_hours(new_york):
    assert is_today(at("2027-03-14"), at("2027-03-14 23:59"))
    assert not is_today(at("2027-03-14"), at("2027-03-15 00:01"))
    assert is_today(at("2027-11-07"), at("2027-11-07 23:59"))
    assert not is_today(at("2027-11-08"), at("2027-11-07 23:59"))


def test_another_machines_day_is_its_own(new_york):
    assert is_today(at("2027-01-05 00:00Z"), at("2027-01-04 20:00"))
    assert not is_today(at("2027-01-04 00:00Z"), at("2027-01-04 20:00"))


def test_units_never_mix_and_unknown_is_not_zero():
    amounts = [Amount(1, DOLLARS), Amount(2, ESTIMATE), Amount(None, ESTIMATE)]
    assert add_up([*amounts, Amount(0, CREDITS), Amount(None, CREDITS)]) == [
        Amount(1, DOLLARS),
        Amount(2, ESTIMATE, is_partial=True),
        Amount(None, CREDITS, is_partial=True),
    ]


def test_a_total_that_began_before_today_is_not_taken_for_todays():
    report, now = Report(), at("2027-01-04 12:00")
    for name, began, updated, cost in [
        ("today", "2027-01-04 09:00", "2027-01-04 10:00", 1),
        ("overnight", "2027-01-03 23:00", "2027-01-04 10:00", 20),
        ("yesterday", "2027-01-03 09:00", "2027-01-03 10:00", 300),
    ]:
        report.runs[name] = Run(name, name, "completed", created_at=at(began))
        report.tables["usage"][name] = Usage(name, name, "run", cost=cost, at=at(updated))
    assert total_today(report, now) == [Amount(1, DOLLARS, is_partial=True)]
    assert total_today(report, now + 86400) == []
