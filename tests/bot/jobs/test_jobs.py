"""Upkeep, as django-q and `rosemary upkeep` run it."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from queue import Queue

import pytest
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.worker import worker

from bot.core import queue
from bot.jobs import runner
from bot.models import Job
from tests.support.standins.model import NOTHING_LEARNED
from tests.support.talking import on_disk


def talk(talker, hours_ago=0):
    for word in ("anvil", "banjo", "cactus", "dynamo"):
        talker.say(f"I bought the {word}", at=timezone.now() - timedelta(hours=hours_ago))


def run_when_due():
    Job.objects.exclude(due=None).update(due=timezone.now())
    runner.run_due()


def test_a_burst_of_messages_queues_each_chore_once(ada):
    talk(ada)
    assert Job.objects.count() == len(set(Job.objects.values_list("kind")))
    assert OrmQ.objects.count() == 1


def test_an_idle_session_is_summarised_archived_and_still_searchable(ada, home, monkeypatch):
    talk(ada)
    monkeypatch.setenv("ROSEMARY_IDLE_MINUTES", "0")
    run_when_due()
    (log,) = home.rglob("compaction_log.md")
    assert "archived" in log.read_text()
    assert sorted(path.name for path in on_disk(home, "banjo"))[-1] == "summary-000001.md"
    assert "banjo" in ada.command("search banjo").text


def test_the_model_is_left_alone_when_nothing_is_new(ada, model_server):
    talk(ada)
    model_server.reply = NOTHING_LEARNED
    assert "up to date" in runner.run_all()[-1]
    asked = len(model_server.requests)
    runner.daily_round()
    run_when_due()
    runner.run_all()
    assert len(model_server.requests) == asked


def test_the_daily_round_reaches_every_space_within_a_day(home, monkeypatch):
    for number in range(3):
        (home / f"memory/users/u{number}").mkdir(parents=True)
    monkeypatch.setattr(queue, "PAUSE", timedelta(days=1))
    runner.daily_round()
    times = list(Job.objects.values_list("due", flat=True))
    assert len(set(times)) == 3
    assert max(times) < timezone.now() + timedelta(days=1)
    run_when_due()
    assert Job.objects.filter(kind="compact").count() == 3


def test_a_failing_model_is_reported_and_asked_a_bounded_number_of_times(
    ada, model_server, monkeypatch
):
    talk(ada)
    monkeypatch.setenv("ROSEMARY_IDLE_MINUTES", "0")
    model_server.fail(500, times=100)
    assert "Could not compact" in "".join(runner.run_all())
    assert "had an error" in Job.objects.get(kind="compact").error
    for _ in range(queue.MAX_ATTEMPTS):
        run_when_due()
    asked = len(model_server.requests)
    runner.daily_round()
    run_when_due()
    assert len(model_server.requests) == asked


def test_a_reply_does_not_wait_for_compaction(ada, model_server):
    talk(ada)
    stall = model_server.stall()
    with ThreadPoolExecutor() as pool:
        upkeep = pool.submit(runner.run_all)
        assert stall.reached.wait(30)
        assert ada.say("Are you there?").text == "OK."
        stall.release()
        upkeep.result()


def test_a_wait_of_any_length_is_accepted(ada, monkeypatch):
    for name in ("ROSEMARY_IDLE_MINUTES", "ROSEMARY_CONSOLIDATE_MINUTES"):
        monkeypatch.setenv(name, "9" * 14)
    assert ada.say("I keep bees").session == ada.say("And wasps").session != ""
    assert not ada.command("remember I keep bees").problem


@pytest.mark.parametrize("name", ["run_due", "daily_round"])
def test_the_task_paths_that_databases_hold_still_import(name):
    assert callable(import_string(f"bot.jobs.runner.{name}"))


def test_the_countdown_for_a_stuck_worker_reaches_zero():
    """django-q takes its cycle off a worker's timer, and ends the worker only at exactly 0."""
    tasks, results, timer = Queue(), Queue(), multiprocessing.Value("f", -1)
    tasks.put({"id": "1", "name": "look", "func": lambda: timer.value, "args": (), "kwargs": {}})
    tasks.put("STOP")
    worker(tasks, results, timer)
    assert results.get_nowait()["result"] % Conf.GUARD_CYCLE == 0
