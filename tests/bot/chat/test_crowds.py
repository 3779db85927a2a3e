"""Many people at once."""

import asyncio
import threading

import pytest

from bot.chat import dispatch
from tests.support.talking import Talker

PEOPLE = 70  # More than there are places for turns.


@pytest.mark.slow
def test_nobody_waits_for_the_model_to_answer_someone_else(home, model_server):
    everyone = threading.Barrier(PEOPLE)

    def reply_once_all_have_asked(_):
        everyone.wait(100)
        return "Hello."

    async def ask(number):
        message = Talker.local(f"Person {number}").message("Hi")
        return [update async for update in dispatch.stream_updates(message)][-1].text

    async def ask_all():
        return await asyncio.gather(*map(ask, range(PEOPLE)))

    model_server.reply = reply_once_all_have_asked
    assert asyncio.run(ask_all()) == ["Hello."] * PEOPLE
