"""Polls whose queries are built once must still see the time pass."""

import asyncio
from datetime import timedelta

import time_machine
from django.utils import timezone
from django_q.models import OrmQ

from bot.chat import dispatch, downtime
from bot.core import queue, status
from bot.core.states import ProcessState
from bot.models import Job, JobKind, Presence


def test_a_job_wakes_the_workers_once_it_is_due(home):
    due = timezone.now() + timedelta(hours=1)
    Job.objects.create(kind=JobKind.BACKFILL, space="users/ann", due=due)
    queue.wake_for(JobKind.BACKFILL)
    with time_machine.travel(due + timedelta(seconds=1)):
        queue.wake_for(JobKind.EMBED)
        assert not OrmQ.objects.exists()
        queue.wake_for(JobKind.BACKFILL)
        assert OrmQ.objects.exists()


def test_a_bot_is_noted_as_seen_only_while_it_is_ready(home, monkeypatch):
    monkeypatch.setattr(downtime, "LOOK_SECONDS", 0.01)
    long_ago = timezone.now() - timedelta(minutes=1)

    async def is_seen():
        return await dispatch.call(Presence.objects.filter(seen__gt=long_ago).exists)

    async def watch():
        connected = asyncio.Event()
        connected.set()
        task = asyncio.create_task(downtime.watch("slack", connected, []))
        while not await dispatch.call(Presence.objects.update, seen=long_ago):
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)
        assert not await is_seen()
        await dispatch.call(status.report, "slack", ProcessState.READY)
        while not await is_seen():
            await asyncio.sleep(0.01)
        task.cancel()

    asyncio.run(asyncio.wait_for(watch(), 60))
