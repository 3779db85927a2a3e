"""A workspace that joins an Enterprise organisation, and a channel that gets a new id."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.access import people, realms
from bot.events import Speaker
from bot.jobs import runner
from bot.models import Channel, Identity, ScheduledItem
from bot.platforms.slack import api
from bot.platforms.slack.translation import Translator
from bot.platforms.slack.workspace import Workspace
from tests.support.harness import wait_until
from tests.support.standins.slack import TEAM


@pytest.fixture
def slack(standin):
    return standin


def read_all(home):
    with suppress(FileNotFoundError):
        return "".join(path.read_text() for path in home.rglob("*.md"))
    return read_all(home)


def identify_after_restart(user):
    return people.identify(Translator(Workspace(api.make_web_client())).find_speaker(user))


def test_people_keep_their_memory_when_the_workspace_joins_an_enterprise(slack, start, ada, bo):
    before = identify_after_restart(ada)
    slack.enterprise = "E0ACME"
    start()
    slack.command(ada, slack.dm_channel(ada), "remember I keep axolotls")
    assert list(Identity.objects.all()) == [before]
    assert identify_after_restart(bo).realm == TEAM
    Identity.objects.all().delete()
    assert identify_after_restart(ada).space == before.space  # Its folder tells.


def test_a_workspace_that_was_met_in_an_enterprise_stays_in_it(slack, home, ada):
    slack.enterprise = "E0ACME"
    assert identify_after_restart(ada).realm == "E0ACME"
    people.identify(Speaker("slack", "U0EARLIER", "Earlier", TEAM))
    assert realms.choose("slack", TEAM, "E0ACME") == "E0ACME"


def test_a_channel_keeps_its_memory_under_a_new_id(slack, start, model_server, home, ada, bo):
    old = slack.channel("plans", [ada], id="G0PLANS", private=True)
    early = slack.write(ada, old, "We had a numbat", at=timezone.now() - timedelta(days=20))
    start()
    slack.command(ada, old, "listen")
    slack.command(ada, old, "backfill 30 days")
    runner.run_due()
    assert "numbat" in read_all(home)
    slack.answer(told := slack.mention(ada, old, "The mascot is a dingo"), "OK.")
    slack.answer(slack.mention(ada, old, "Remind me in 2 days to rest"), "rest")
    slack.share_outside(old, "C0PLANS")
    wait_until(Channel.objects.filter(channel="C0PLANS", listening=True).exists)
    assert not ScheduledItem.objects.filter(channel=old).exists()

    slack.answer(slack.mention(ada, "C0PLANS", "What is the mascot?"), "OK.")
    assert "dingo" in model_server.prompts()[-1]
    assert Channel.objects.count() == 1
    found = (slack.command(user, slack.dm_channel(user), "search mascot") for user in (ada, bo))
    assert ["dingo" in each.text for each in found] == [True, False]
    slack.delete(told)
    slack.delete(early)
    wait_until(lambda: not any(word in read_all(home) for word in ("dingo", "numbat")))
