"""Claude Code's scheduled prompts."""

import json
import time

import pytest

from collab_tui.demo.files import write
from tests.support.agents import DAY, outcome, read_after
from tests.support.driving import problems, read

IN_AN_HOUR = int(time.time()) + 3600


def schedules(workspace):
    return list(workspace.report.tables["schedules"].values())


@pytest.fixture
def hourly(claude):
    session = claude.open().prompt().call("CronCreate", cron="7 * * * *", prompt="SECRET")
    timer = {"id": "c1", "humanSchedule": "Every hour", "recurring": True, "durable": False}
    return session.result(**timer, nextFireAt=IN_AN_HOUR * 1000).finish()


def test_a_session_is_asleep_until_its_wake_up_time(claude, project):
    claude.open().prompt().call("ScheduleWakeup").result(scheduledFor=IN_AN_HOUR * 1000).finish()
    workspace = read(project)
    assert outcome(workspace) == ("idle asleep",)
    assert [each.next_at for each in schedules(workspace)] == [IN_AN_HOUR]
    assert outcome(read_after(DAY, project)) == ("idle done",)


def test_a_recurring_timer_is_due_again_by_its_rule(hourly, project):
    workspace = read_after(DAY, project)
    (schedule,) = schedules(workspace)
    assert outcome(workspace) == ("idle asleep",)
    assert 0 < schedule.next_at - workspace.clock() <= 3600
    assert schedule.next_at % 3600 == 7 * 60


def test_a_deleted_timer_is_gone(hourly, project):
    hourly.prompt().call("CronDelete", id="c1").result(id="c1").finish()
    workspace = read(project)
    assert (outcome(workspace), schedules(workspace)) == (("idle done",), [])


def test_a_timer_does_not_outlive_its_process(hourly, project):
    hourly.exit().launch()
    workspace = read(project)
    assert (outcome(workspace), schedules(workspace)) == (("idle fresh",), [])


def test_a_durable_schedule_says_when_no_session_would_run_it(claude, project):
    task = {"id": "d1", "cron": "7 3 * * *", "recurring": True, "prompt": "SECRET"}
    write(project / ".claude/scheduled_tasks.json", json.dumps({"tasks": [task]}))
    (schedule,) = schedules(read(project))
    assert (schedule.state, schedule.next_at % DAY) == ("upcoming", 3 * 3600 + 7 * 60)
    assert "only while a session is open" in schedule.conclusion
    assert "SECRET" not in repr(schedule)
    claude.open()
    assert [each.conclusion for each in schedules(read(project))] == [""]


def test_a_torn_schedule_file_is_a_problem_and_hides_no_session(claude, project):
    claude.open()
    write(project / ".claude/scheduled_tasks.json", '{"tasks": [')
    workspace = read(project)
    assert problems(workspace) == ["scheduled_tasks.json: torn or invalid JSON"]
    assert outcome(workspace)[0] == "idle fresh"
