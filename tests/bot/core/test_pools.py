"""Threads that end when they are no longer needed."""

import subprocess
import sys
import threading
import time

import pytest

from bot.core import pools
from tests.support.harness import wait_until


def count_threads(name):
    return sum(thread.name == name for thread in threading.enumerate())


def test_a_burst_queues_in_order_and_its_threads_end_under_a_steady_trickle(monkeypatch):
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0.5)
    pool, go, begun = pools.Pool(8, "burst"), threading.Event(), []
    held = [pool.submit(go.wait, 60) for _ in range(7)]
    first = threading.Event()
    pool.submit(first.wait, 60)
    queued = [pool.submit(begun.append, number) for number in range(4)]
    assert (count_threads("burst"), begun, queued[1].cancel()) == (8, [], True)
    first.set()
    queued[-1].result(60)
    assert begun == [0, 2, 3]
    go.set()
    assert all(each.result(60) for each in held)
    wait_until(lambda: pool.submit(count_threads, "burst").result(60) == 1)
    wait_until(lambda: not count_threads("burst"))
    with pytest.raises(ZeroDivisionError):
        pool.submit(divmod, 1, 0).result(60)


def test_no_call_is_lost_to_a_thread_that_is_just_ending(monkeypatch):
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0)
    pool = pools.Pool(2, "brief")
    assert [pool.submit(abs, number).result(60) for number in range(300)] == list(range(300))


@pytest.mark.parametrize("computes", [False, True])
def test_slow_calls_hold_up_no_other_in_a_paced_pool(computes):
    pool, done = pools.Pool(8, "paced", pace=1), threading.Event()

    def take_long():
        while not done.wait(0 if computes else 60):
            pass

    slow = [pool.submit(take_long) for _ in range(2)]
    pool.submit(done.set).result(60)
    assert [each.result(60) for each in slow] == [None, None]


def test_any_number_wait_aside_and_come_back_within_the_size():
    pool, everyone = pools.Pool(2, "aside"), threading.Barrier(30)
    places = threading.Semaphore(2)

    def wait_for_the_others():
        with pools.step_aside():
            everyone.wait(60)
        has_place = places.acquire(blocking=False)
        time.sleep(0.001)
        places.release()
        return has_place

    calls = [pool.submit(wait_for_the_others) for _ in range(30)]
    assert all(each.result(60) for each in calls)


@pytest.mark.e2e
def test_an_exit_waits_for_what_was_submitted():
    script = (
        "import time, django.conf, bot.core.pools; django.conf.settings.configure();"
        "pool = bot.core.pools.Pool(1, 'last');"
        "pool.submit(time.sleep, 0.2); pool.submit(print, 'done')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "done\n"
