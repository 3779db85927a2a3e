"""`/memory`, and the rules on who may write."""

import re

import pytest

from bot.access import tokens
from bot.chat.commands import LISTED
from bot.models import CodePurpose
from bot.platforms.discord import slash
from tests.support import talking
from tests.support.talking import Talker, deliver, on_disk


def id_of(talker, words):
    return re.search(r"`(\w+)`", talker.command(f"search {words}").text)[1]


def code_of(talker):
    return re.search(r"link ([\w-]+)`", talker.command("link").text)[1]


def test_help_lists_every_command_and_mistakes_get_a_hint(ada):
    assert all(f"/memory {name}" in ada.command("").text for name in LISTED)
    assert "search" in ada.command("serch tea").text
    assert "remember FACT" in ada.command("remember").text
    assert ada.command("remember " + "x" * 5000).problem == "invalid"


@pytest.mark.parametrize(
    "text",
    [
        "memory",
        "Memory new phones have is huge",
        "memory leaks hurt",
        "Memory link with sleep is strong",
        "Memory erase cycles wear out flash",
    ],
)
def test_a_sentence_that_begins_with_memory_is_not_a_command(ada, text):
    assert ada.say(text).session


def test_remember_is_private_unless_said_aloud(ada, bo, general):
    whispered = ada.command("remember My tea is lapsang", general)
    aloud = ada.say("memory remember Our tea is rooibos", general)
    assert (whispered.private, "private memory" in whispered.text) == (True, True)
    assert (aloud.private, "this channel" in aloud.text) == (False, True)
    found = bo.say("memory search tea", general)
    assert (found.private, "rooibos" in found.text, "lapsang" in found.text) == (True, True, False)
    assert "lapsang" in ada.command("show").text
    assert "tea" not in bo.command("show").text


def test_a_remembered_fact_follows_its_message(ada, general, home):
    deliver(message := ada.message("memory remember Our tea is rooibos", general))
    talking.edit(message.id, "memory remember Our tea is oolong")
    assert "“Our tea is oolong”" in ada.command("search tea").text
    talking.edit(message.id, "never mind")
    assert on_disk(home, "our tea") == []


def test_forget_shows_the_matches_first(ada, home):
    ada.command("remember My tea is lapsang")
    offer = ada.command("forget my tea").text
    assert "lapsang" in offer
    assert on_disk(home, "lapsang")
    assert "1 fact" in ada.command(f"forget {id_of(ada, 'tea')}").text
    assert on_disk(home, "lapsang") == []


def test_only_the_speaker_or_a_moderator_may_forget_in_a_channel(team, ada, bo, general):
    cy = team.person("Cy")
    for word in ("anvil", "banjo"):
        bo.say(f"I own the {word}", general)
    assert cy.command(f"forget {id_of(cy, 'anvil')}").problem == "forbidden"
    assert "anvil" not in cy.command("forget anvil").text
    assert not bo.command(f"forget {id_of(cy, 'anvil')}").problem
    assert not ada.command(f"forget {id_of(cy, 'banjo')}").problem
    assert "nothing" in cy.command("search anvil banjo").text


def test_someone_elses_private_id_looks_like_no_id(ada, bo):
    ada.command("remember My tea is lapsang")
    bo.command("help")
    assert bo.command(f"forget {id_of(ada, 'tea')}") == bo.command(f"forget {'0' * 16}")
    assert "lapsang" in ada.command("show").text


def test_why_lists_the_sources_and_the_reach(team, ada, bo, general, model_server):
    ada.say("The offsite is in Tromsø", team.channel("plans", ada))
    team.channel("board", ada, private=True)
    bo.say("Where is the offsite?", general)
    why = bo.command("why", general).text
    assert all(words in why for words in ("Tromsø", "plans", "is open", "private memory"))


def test_nothing_is_stored_while_paused(ada, general, home, model_server):
    deliver(earlier := ada.message("I have a gerbil"))
    ada.command("listen", general)
    ada.command("pause")
    model_server.reply = "A wombat!"
    assert "not saved" in " ".join(ada.say("I have a wombat").notes)
    ada.say("I have a wombat", general, addressed=False)
    assert ada.command("remember I have a wombat").problem == "paused"
    talking.edit(earlier.id, "I have a wombat")
    assert on_disk(home, "wombat") == on_disk(home, "gerbil") == []
    ada.command("resume")
    ada.say("I have a wombat")
    assert on_disk(home, "wombat")


def test_listening_starts_and_stops_with_a_moderator(ada, bo, general, home):
    assert bo.command("listen", general).problem == "forbidden"
    bo.say("anvil", general, addressed=False)
    assert not ada.command("listen on", general).private
    assert bo.say("banjo", general, addressed=False) is None
    ada.command("listen off", general)
    bo.say("cactus", general, addressed=False)
    assert [bool(on_disk(home, word)) for word in ("anvil", "banjo", "cactus")] == [0, 1, 0]


def test_linking_shares_memory_until_it_is_undone(ada, bo, general):
    web = Talker.local("ada")
    ada.command("remember My tea is lapsang")
    ada.say("The office tea is rooibos", general)
    code = code_of(web)
    assert not ada.command(f"link {code.lower()}").problem
    assert bo.command(f"link {code}").problem == "invalid"
    assert all(word in web.say("Which tea?").text for word in ("lapsang", "rooibos"))
    ada.command("link off")
    assert "tea is" not in web.say("Which tea?").text + web.command("why").text
    assert "lapsang" in ada.command("show").text


def test_a_code_said_aloud_is_void(ada, bo, general):
    code = code_of(Talker.local("ada"))
    assert ada.say(f"memory link {code}", general).problem
    assert bo.command(f"link {code}").problem
    assert ada.command(f"link {code}").problem


def test_web_sends_a_link_that_works_once_and_explains_loopback(ada, monkeypatch):
    reply = ada.command("web")
    code = reply.text.rpartition("/")[2]
    assert "ROSEMARY_URL" in reply.notes[0]
    assert tokens.redeem(CodePurpose.LINK, code) is None
    assert tokens.redeem(CodePurpose.SIGN_IN, code) == ada.identity.person
    assert tokens.redeem(CodePurpose.SIGN_IN, code) is None
    monkeypatch.setenv("ROSEMARY_URL", "https://memory.example.com/")
    reply = ada.command("web")
    assert ("https://memory.example.com/sign-in/" in reply.text, reply.notes) == (True, ())


def test_remembering_the_opposite_replaces_only_the_speakers_own_fact(ada, bo, general):
    ada.say("memory remember: I am allergic to peanuts", general)
    bo.say("memory remember I am not allergic to peanuts", general)
    ada.say("memory remember He is not allergic to peanuts", general)
    assert "true until" not in ada.command("search peanuts").text
    assert "replaces" in ada.say("memory remember I am not allergic to peanuts", general).notes[0]
    (old,) = [line for line in ada.command("search peanuts").text.split("\n") if "until" in line]
    assert "I am allergic" in old


def test_there_are_no_more_subcommands_than_discord_allows():
    assert len(slash.build_group(None).commands) == len(LISTED) <= 25
