"""Deletions and edits that arrive while the disk is full, or while the model hangs."""

import asyncio
import errno
import os
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from bot.actions import facts, recall, sessions, withdrawals
from bot.chat import dispatch, edits, resync
from bot.core import queue, services
from bot.errors import Refused
from bot.events import Attachment
from bot.jobs import runner
from bot.models import Job, JobKind, WithdrawalKind
from memory.formats.quotes import Quote, QuoteKind
from tests.support.talking import deliver, edit, in_database, on_disk


@pytest.fixture
def full_disk(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def refuse_writes(execute, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    @contextmanager
    def fill(names_too=False):
        with monkeypatch.context() as disk, connection.execute_wrapper(refuse_writes):
            disk.setattr(os, "fsync", full)
            if names_too:
                disk.setattr(Path, "touch", full)
            yield

    return fill


def restart():
    services._open_catalog.cache_clear()
    withdrawals._hidden.clear()
    withdrawals._unsaved.clear()
    edits._edited.clear()


def find(talker, words):
    return [hit.item.text for hit in recall.search(talker.identity, words)]


@pytest.mark.parametrize("names_too", [False, True])
def test_a_deletion_on_a_full_disk_is_hidden_and_then_completed(
    ada, home, model_server, full_disk, names_too
):
    model_server.reply = "A wombat, then."
    file = Attachment("pet.txt", 20, lambda: b"The wombat eats kale", "F1")
    deliver(message := ada.message("My wombat is Gus", attachments=(file,)))
    identity = ada.identity
    with full_disk(names_too):
        edits.apply_deletion("local", message.id)
        edits.retry()
        assert recall.search(identity, "wombat") == []
    assert on_disk(home / "memory", "wombat")
    if not names_too:
        restart()
        withdrawals.hide_pending()
    ada.say("What is my pet?")
    assert "wombat" not in model_server.prompts()[-1]
    edits.retry()
    assert on_disk(home / "memory", "Gus") == on_disk(home / "memory", "kale") == []
    assert withdrawals.list_pending() == set()


def test_learning_waits_for_a_deletion_in_its_own_space_only(ada, bo, model_server, full_disk):
    deliver(message := ada.message("My wombat is called Gus"))
    ada.say("My kiln is painted green")
    bo.say("My boat is called Halcyon")
    with full_disk():
        edits.apply_deletion("local", message.id)
    model_server.reply = {"facts": [], "insights": []}
    model_server.requests.clear()
    assert any("learning waits" in line for line in runner.run_all())
    assert "Halcyon" in "".join(model_server.prompts())
    edits.retry()
    assert runner.run_all()[-1] == "Upkeep is up to date."
    assert "kiln" in "".join(model_server.prompts())
    assert "wombat" not in "".join(model_server.prompts())


def test_waiting_for_an_edit_uses_up_none_of_a_job_s_tries(ada, model_server):
    deliver(message := ada.message("My kiln is painted green"))
    # As a restart leaves it, while the platform can't be asked for the new words.
    withdrawals.note(change := withdrawals.Change("local", WithdrawalKind.EDIT, message.id))
    model_server.reply = {"facts": [], "insights": []}
    model_server.requests.clear()
    for _ in range(queue.MAX_ATTEMPTS + 1):
        Job.objects.exclude(due=None).update(due=timezone.now())
        runner.run_due()
    assert model_server.prompts() == []
    with pytest.raises(Refused, match="learning waits"):
        facts.consolidate(ada.identity)
    with pytest.raises(Refused, match="learning waits"):
        sessions.compact(ada.identity, None, 5)
    withdrawals.finish(change)  # Nothing differed, so nothing is written.
    job = Job.objects.get(kind=JobKind.REFLECT)
    assert job.attempts == 0
    assert job.due <= timezone.now() + queue.FIRST_RETRY


@pytest.mark.parametrize("restarted", [False, True])
def test_an_edit_on_a_full_disk_hides_the_old_words(ada, home, full_disk, monkeypatch, restarted):
    deliver(message := ada.message("My wombat is Gus"))
    with full_disk():
        edit(message.id, "My llama is Sid", "local")
    assert find(ada, "wombat") == []
    assert "llama" not in in_database()

    async def recheck(id, link):
        await dispatch.handle_edit("local", id, replace(message, text="My llama is Sid"))

    async def reconnect():
        async with resync.run_in_background("local", recheck, 0, asyncio.Event()):
            while await dispatch.call(withdrawals.list_pending):
                await asyncio.sleep(0.01)

    if restarted:
        restart()
        monkeypatch.setattr(resync, "EDIT_SECONDS", 0.01)
        asyncio.run(asyncio.wait_for(reconnect(), 30))
    edits.retry()
    assert find(ada, "llama") == ["My llama is Sid"]
    assert on_disk(home / "memory", "wombat") == []


class Outlet:
    def __init__(self):
        self.sent = []

    async def draft(self, text):
        pass

    async def send(self, reply):
        self.sent.append(reply.text)
        return []


def while_the_model_hangs(model_server, messages, meanwhile):
    """Hand over the messages, and run `meanwhile` during the first one's answer."""
    stall, outlet = model_server.stall(), Outlet()

    async def run():
        turns = [asyncio.create_task(dispatch.handle_message(m, outlet)) for m in messages]
        assert await asyncio.to_thread(stall.reached.wait, 30)
        try:
            await asyncio.wait_for(meanwhile(), 20)
        finally:
            stall.release()
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), *turns)

    asyncio.run(run())
    return outlet.sent


def test_a_deletion_does_not_wait_for_the_model(ada, home, model_server):
    messages = [ada.message(f"I have a {pet}") for pet in ("wombat", "gerbil", "llama")]

    async def delete():
        for message in messages[:2]:
            await dispatch.handle_deletion("local", message.id)
        assert on_disk(home / "memory", "wombat") == []

    assert while_the_model_hangs(model_server, messages, delete) == ["OK."]
    assert on_disk(home / "memory", "wombat") == on_disk(home / "memory", "gerbil") == []
    assert "gerbil" not in "".join(model_server.prompts())
    assert on_disk(home / "memory", "llama")


def test_an_edit_does_not_wait_for_the_model(ada, home, model_server):
    messages = [ada.message(f"I have a {pet}") for pet in ("wombat", "gerbil")]
    tasks = []

    async def change():
        for message, pet in zip(messages, ("llama", "quokka"), strict=True):
            now = replace(message, text=f"I have a {pet}")
            tasks.append(asyncio.create_task(dispatch.handle_edit("local", message.id, now)))
        while on_disk(home / "memory", "a wombat"):
            await asyncio.sleep(0.01)

    assert len(while_the_model_hangs(model_server, messages, change)) == 2
    assert "gerbil" not in "".join(model_server.prompts())
    assert {"I have a llama", "I have a quokka"} <= set(find(ada, "llama quokka"))
    assert on_disk(home / "memory", "gerbil") == on_disk(home / "memory", "wombat") == []


def test_a_preview_that_comes_during_the_answer_does_not_cost_it(ada, home, model_server):
    model_server.reply = "A fine axolotl."
    message, tasks = ada.message("See example.org"), []

    async def unfurl():
        now = replace(message, quotes=(Quote(QuoteKind.EMBED, "Example Domain"),))
        tasks.append(asyncio.create_task(dispatch.handle_edit("local", message.id, now)))
        await asyncio.sleep(0.1)
        assert on_disk(home / "memory", "Example Domain") == []

    assert while_the_model_hangs(model_server, [message], unfurl) == ["A fine axolotl."]
    assert on_disk(home / "memory", "Example Domain")
