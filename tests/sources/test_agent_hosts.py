import json
import os
import random
import subprocess
import time

import psutil
import pytest

from collab_tui.demo.agents import ClaudeHome, codex_event, codex_usage, rollout, write_website
from collab_tui.demo.memory import json_lines
from collab_tui.demo.omo import made_up_id, write
from collab_tui.model.usage import total_tokens
from collab_tui.system import container, pids
from collab_tui.views.cost import total
from collab_tui.workspace.recent import RecentProjects
from tests.support.collabd import make_site, verdicts
from tests.support.corpus import CCUSAGE, ccusage, claude_corpus, codex_corpus, compact_lines
from tests.support.driving import cli, needs, operate, problems, read, refresh, status_json, until
from tests.support.omo import DEAD, put_run

needs_ccusage = pytest.mark.skipif(not CCUSAGE, reason="ccusage is not installed")


@pytest.fixture
def claude(home, project):
    return ClaudeHome(home / "claude", project, time.time())


def states(workspace):
    return {each.title: each.state for each in workspace.report.tables["sessions"].values()}


def tokens(report):
    return total_tokens(each.tokens for each in report.tables["sessions"].values())


async def test_sessions_are_judged_by_pid_and_recorded_start(claude, spawn):
    def start(name, status="busy", shift=0, **fields):
        pid = spawn().pid
        os.utime(
            claude.register(
                name, pid, status, procStart=str(pids.start_ticks(pid) + shift), **fields
            ),
            (1, 1),
        )
        return psutil.Process(pid)

    start("old file", "idle", startedAt=1000)
    start("asking", "waiting", pidDomain=f"linux::{container.namespace()}")
    start("reused", "idle", shift=-1)
    start("contained", pidDomain="linux:abc:pid:[1]")
    start("print mode", None)
    start("parked", parkedJobId="j")
    claude.register(
        "dated",
        spawn().pid,
        "busy",
        procStart=time.strftime("%a %b %e %H:%M:%S %Y", time.gmtime(time.time() - 99)),
    )
    zombie = start("zombie")
    zombie.kill()
    await until(lambda: zombie.status() == psutil.STATUS_ZOMBIE)
    claude.register("resumed", DEAD, "busy")
    start("resumed")
    workspace = read(claude.project)
    assert states(workspace) == {
        "old file": "idle",
        "asking": "waiting",
        "resumed": "busy",
        **dict.fromkeys(["reused", "zombie", "dated"], "ended"),
        **dict.fromkeys(["contained", "print mode", "parked"], "unknown"),
    }
    assert sorted(need.split(";")[0] for need in needs(workspace)) == [
        "asking: waiting for a human",
        "dated: died while busy",
        "zombie: died while busy",
    ]


def test_two_chinese_paths_with_one_slug_stay_apart(home, tmp_path):
    homes = [ClaudeHome(home / "claude", tmp_path / name, time.time()) for name in ("商店", "博客")]
    for number, each in enumerate(homes, 1):
        json_lines(
            each.transcript(str(number)),
            {"type": "summary"},
            each.reply(str(number), str(number), 1000, number),
        )
    assert homes[0].transcript("1").parent == homes[1].transcript("2").parent
    assert [tokens(read(each.project).report).output for each in homes] == [1, 2]


def test_work_trees_and_subfolders_belong_and_other_repositories_do_not(claude, tmp_path):
    git = ["git", "-C", claude.project, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for words in (
        ["init"],
        ["commit", "--allow-empty", "-m", "First"],
        ["worktree", "add", tmp_path / "tree"],
        ["init", "vendored"],
    ):
        subprocess.run([*git, *words], check=True, capture_output=True)
    for output, folder in ((1, "tree"), (2, "shop/src"), (4, "shop/vendored"), (8, "shop-two")):
        there = ClaudeHome(claude.home, tmp_path / folder, claude.now)
        json_lines(there.transcript(folder), there.reply(folder, folder, 1000, output))
    assert tokens(read(claude.project).report).output == 3
    assert [each["name"] for each in status_json("--all")["workspaces"]] == [
        "shop",
        "vendored",
        "shop-two",
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("judge", ["the generator", pytest.param("ccusage", marks=needs_ccusage)])
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_totals_on_a_generated_corpus(claude, home, host, judge, seed):
    rng = random.Random(seed)
    truth = (
        claude_corpus(claude, rng, 8, 30)
        if host == "claude"
        else codex_corpus(home / "codex", claude.project, rng, 9, claude.now)
    )
    report = read(claude.project).report
    assert tokens(report) == (ccusage(host) if judge == "ccusage" else truth)
    for group in ("session", "model", "day"):
        assert (
            total_tokens(it.tokens for it in report.tables["usage"].values() if it.group == group)
            == truth
        )


@needs_ccusage
def test_the_documented_differences_from_ccusage(claude, home):
    lines = [claude.reply("s", "m", 1000, output, ago=ago) for output, ago in ((1, 9), (50, 8))]
    compact_lines(
        claude.transcript("s"),
        [{k: v for k, v in line.items() if k != "requestId"} for line in lines],
    )
    assert (tokens(read(claude.project).report).output, ccusage("claude")[1]) == (50, 51)
    usage = codex_usage(100, 0, 2)
    counted = codex_event(
        "token_count", claude.now, info={"total_token_usage": usage, "last_token_usage": usage}
    )
    compaction = counted | {
        "type": "token_usage_record",
        "payload": {"response_id": "r", "usage": codex_usage(900, 0, 6)},
    }
    compact_lines(rollout(home / "codex", claude.project, "t", claude.now), [counted, compaction])
    assert (tokens(read(claude.project).report).output - 50, ccusage("codex")[1]) == (8, 2)


def test_nested_usage_and_prices(claude):
    line = claude.reply("s", "a", 100_110, 1000)
    line["message"]["usage"] |= {
        "cache_creation": {"ephemeral_1h_input_tokens": 40},
        "iterations": [
            {"type": "message", "output_tokens": 1000},
            {"type": "advisor_message", "model": "odd-1", "output_tokens": 7},
        ],
    }
    progress = {
        "type": "progress",
        "data": {"message": claude.reply("s", "b", 110, 20, "claude-haiku-4-5") | {"costUSD": 2}},
    }
    json_lines(
        claude.transcript("s"),
        line,
        progress,
        progress,
        claude.reply("long", "c", 300_110, 0, "claude-sonnet-4-5-20250929"),
    )
    report = read(claude.project).report
    costs = {it.name: it.cost for it in report.tables["usage"].values() if it.group == "model"}
    assert costs == {
        "claude-sonnet-4-5": pytest.approx(
            (10 * 3 + 1000 * 15 + 100_000 * 0.3 + 60 * 3.75 + 40 * 6) / 1e6
        ),
        "claude-sonnet-4-5-20250929": pytest.approx((10 * 6 + 300_000 * 0.6 + 100 * 7.5) / 1e6),
        "claude-haiku-4-5": 2,
        "odd-1": None,
    }
    assert sorted(it.context for it in report.tables["sessions"].values()) == [300_110]
    assert (tokens(report).output, total(report)[0]) == (1027, "≥ ~$2.23")


def test_a_torn_tail_a_very_long_line_and_a_shrunken_file(claude):
    path = claude.transcript("s")
    json_lines(path, claude.reply("s", "z", 700, 0), claude.reply("s", "a", 1000, 1))
    assert read(claude.project).report.tables["sessions"][made_up_id("s")].context == 1000
    workspace, line = (
        read(claude.project),
        json.dumps(claude.reply("s", "b", 2000, 2) | {"text": "x" * 5_000_000}),
    )
    for piece, output in ((line[:-9], 1), (line[-9:], 3), ("\n{junk\n", 3)):
        with path.open("a") as file:
            file.write(piece)
        assert tokens(refresh(workspace)).output == output
    path.write_text(json.dumps(claude.reply("s", "c", 500, 4)) + "\n")
    (session,) = refresh(workspace).tables["sessions"].values()
    assert (session.tokens.output, session.context, problems(workspace)) == (4, 500, [])
    path.unlink()
    assert refresh(workspace).tables["usage"] == {}


def test_only_the_named_files_are_opened_and_no_conversation_is_printed(claude, home):
    claude_corpus(claude, random.Random(0), 2, 10)
    write(
        claude.transcript("session 0", "a").with_suffix(".meta.json"),
        '{"agentType":"Plan","description":"PRIVATE"}',
    )
    rollout(home / "codex", claude.project, "t", claude.now, instructions="PRIVATE")
    for secret in (
        "claude/sessions/1.key",
        "claude/sessions/1.abc.json",
        "claude/.credentials.json",
        "codex/auth.json",
    ):
        os.mkfifo(home / secret)  # opening one would be listed as a problem
    for flags in ((), ("--json",)):
        said = cli("status", claude.project, *flags).stdout
        assert "PRIVATE" not in said
    assert ("Plan of" in said, json.loads(said)["workspaces"][0]["problems"]) == (True, [])


async def test_task_lists_and_their_owners(claude, spawn):
    lead = spawn()
    claude.register("lead", lead.pid, "busy")
    members = [{"name": "boss", "agentId": "1"}, {"name": "helper", "agentId": "2"}]
    write(
        claude.home / "teams/crew/config.json",
        json.dumps({"leadSessionId": made_up_id("lead"), "leadAgentId": "1", "members": members}),
    )
    for key, owner in (("1", "boss"), ("2", "helper"), ("3", "gone")):
        claude.task("crew", key, "work", "in_progress", owner=owner, blocks=["x"])
    claude.task("crew", "x", "last", "pending")
    claude.task("crew", "9", "hidden", "pending", metadata={"_internal": True})
    claude.task("someone-else", "1", "foreign", "pending")
    workspace = read(claude.project)
    assert verdicts(workspace) == {"crew/1": "alive", "crew/2": "unknown", "crew/3": "dead"}
    assert needs(workspace) == ["3 work: holder dead, 1 waiting behind it; reassign it"]
    async with operate(claude.project) as operator:
        await operator.sees("▶ crew running wave 1/2 0/4 done, 3 running", "waits for 1, 2, 3")
        await operator.press("c", "x")
        await operator.sees("no safe outside write is known", "Cannot release")
        lead.kill()
        await operator.press("r")
        await operator.sees("crew suspended · 3 active", "3 stale claims")


async def test_a_codex_session_lives_while_its_rollout_is_open(home, project, spawn):
    path = rollout(home / "codex", project, "t", time.time())
    with path.open("a") as writing, path.open() as reading:
        writer, reader = spawn(stdout=writing), spawn(stdout=reading)
    for each in (writer, reader):
        (home / f"proc/{each.pid}").symlink_to(f"/proc/{each.pid}")
    async with operate(project) as operator:
        await operator.sees("· idle")
        json_lines(path, codex_event("task_started", time.time()))
        await operator.sees("▶ busy")
        writer.kill()
        await operator.sees("⊘ ended", "died while busy")
        await operator.press("Y")
        assert operator.app.clipboard == f"codex resume {made_up_id('t')}"


async def test_all_finds_every_source_and_picks_up_new_projects(home, tmp_path):
    async with operate(recent=RecentProjects()) as operator:
        await operator.sees("No project has had activity")
        write_website(
            tmp_path / "site",
            home / "claude",
            home / "codex",
            (DEAD, DEAD + 1, DEAD + 2),
            time.time(),
        )
        await operator.sees("1 site")
        (tmp_path / "api").mkdir()
        rollout(home / "codex", tmp_path / "api", "t", time.time())
        await operator.sees("1 site", "2 api")
    make_site(tmp_path / "hive").session("work")
    put_run(tmp_path)
    (home / "omo-agent/projects/far-0123456789ab").mkdir(parents=True)
    (tmp_path / ".omo/senpi-task").rename(home / "omo-agent/projects/far-0123456789ab/senpi-task")
    os.utime(rollout(home / "codex", tmp_path, "old", 1e9), (1e9, 1e9))
    assert [each["name"] for each in status_json("--all")["workspaces"]] == [
        "api",
        "hive",
        "site",
        "far",
    ]


@pytest.mark.parametrize("seed", range(6))
def test_following_changes_gives_what_a_fresh_reading_does(claude, home, seed):
    rng, serial = random.Random(seed), iter(range(1, 9999))
    names = ["a", "b", "c"]

    def reply(name):
        path = claude.transcript(name, rng.choice(["", "", "helper"]))
        json_lines(path, claude.reply(name, str(next(serial)), rng.randint(200, 9000), 5))
        return path

    def register(name):
        pid = DEAD + names.index(name)
        return claude.register(name, pid, rng.choice(["busy", "idle"]))

    def turn(name):
        path = rollout(home / "codex", claude.project, f"thread {name}", claude.now)
        usage = codex_usage(next(serial), 0, 2)
        count = codex_event("token_count", claude.now, info={"last_token_usage": usage})
        json_lines(path, count, codex_event(rng.choice(["task_started", "task_complete"]), 1))
        return path

    def remove(_):
        found = sorted([*claude.home.rglob("*.json*"), *home.glob("codex/**/*.jsonl")])
        (path := rng.choice(found)).unlink()
        return path

    def seen(report):
        usage = {it._replace(cost=round(it.cost, 9)) for it in report.tables["usage"].values()}
        return {*report.tables["sessions"].values(), *report.attention.values(), *usage}

    for name in names:
        reply(name), turn(name)
    json_lines(claude.transcript("kept"), claude.reply("kept", "kept", 200, 5))
    followed = read(claude.project)
    for _ in range(25):
        path = rng.choice([reply, reply, register, turn, turn, remove])(rng.choice(names))
        report, fresh = refresh(followed, rng.choice([None, {path}])), read(claude.project).report
        assert report.tables["sessions"]
        assert seen(report) == seen(fresh), path
