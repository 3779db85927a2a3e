"""A process that dies between receiving a message and answering it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.chat import leases
from bot.models import Receipt
from tests.support.bots import answered, connected, platforms
from tests.support.harness import Rosemary, wait_until
from tests.support.talking import deliver, on_disk


def lapse():
    Receipt.objects.update(due=timezone.now() - timedelta(seconds=1))


def test_a_lease_keeps_others_out_until_it_lapses_and_then_nothing_is_doubled(ada, home):
    message = ada.message("My wombat is Gus")
    leases.expect("local", message.id)
    assert deliver(message).text == "Noted."
    leases.release(message, finished=False)  # As if it died before posting that.
    assert deliver(message) is None
    assert leases.list_abandoned("local") == []

    lapse()
    ada.command("new")
    assert [receipt.message for receipt in leases.list_abandoned("local")] == [message.id]
    assert deliver(message).text == "Noted."
    leases.release(message)
    (segment,) = on_disk(home / "memory", "wombat")
    assert segment.read_text().count("###") == 2
    assert deliver(message) is None
    assert Receipt.objects.get().due is None


def test_a_message_that_keeps_killing_the_process_is_given_up(ada):
    message = ada.message("Poison")
    leases.expect("local", message.id)
    claims = []
    for _ in range(leases.MAX_ATTEMPTS + 1):
        claims.append(leases.claim(message))
        leases.release(message, finished=False)
        lapse()
    assert claims == [True] * leases.MAX_ATTEMPTS + [False]


@pytest.mark.parametrize("platform", ["discord", "slack"])
@pytest.mark.e2e
@pytest.mark.slow
def test_after_a_kill_each_message_is_answered_once_and_a_deleted_one_is_dropped(
    tmp_path, platform
):
    with platforms() as world, Rosemary(tmp_path / "home", world.env).serve() as server:
        connected(server)
        ada, bo = world.people()[platform], world.people()[platform]
        world.model.stall(after=2)
        ada.say("This is being answered: one")
        wait_until(lambda: "You said" in "".join(ada.shown()))
        queued = ada.say("This waits its turn: two")
        stall = world.model.stall()
        regretted = bo.say("My wombat is Gus")
        assert stall.reached.wait(60)

        server.part(platform).kill()
        bo.withdraw(regretted)
        server.wait_for(f"{platform.title()}: ready", 2)
        answered(ada, "one", "two")
        ada.repeat(queued)
        ada.say("And life goes on: three")
        answered(ada, "one", "two", "three")
        wait_until(lambda: "wombat" not in server.rosemary.stored())
        stored = server.rosemary.stored()
        assert stored.count("answered: one") == stored.count("its turn: two") == 1
        assert stored.count("You said") == 3
