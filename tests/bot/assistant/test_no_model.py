"""Quoting, taking note, remembering and forgetting, with no model."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.actions import recall
from memory.formats.quotes import Quote, QuoteKind
from tests.support.talking import deliver, on_disk

JUNE = datetime(2026, 6, 3, 9, tzinfo=UTC)
OUTAGE = [
    "We are getting 502s from the gateway, does anyone know the root cause?",
    "looking",
    "could be DNS",
    "not DNS",
    "restarted one node, no change",
    "found it: the *pool* was capped at ten\nconnections",
    "raised it to fifty, all green now",
]


@pytest.fixture
def thread(ada, bo, general):
    """Has Ada and Bo take turns in a thread, where the bot listens."""
    ada.command("listen on", general)

    def talk(name, texts, at=JUNE, place=general):
        for n, text in enumerate(texts):
            sent = at + timedelta(minutes=n)
            (ada, bo)[n % 2].say(text, replace(place, thread=name), addressed=False, at=sent)

    return talk


def list_facts(talker, words):
    return [hit.item.text for hit in recall.search(talker.identity, words, kinds=["fact"])]


def test_the_conversation_is_quoted_in_order_and_goes_with_any_line(ada, bo, thread, home):
    thread("outage", OUTAGE)
    thread("lunch", ["Tacos at noon?", "count me in"], JUNE + timedelta(days=1))
    reply = bo.say("what was the root cause of the 502s")
    lines = reply.text.splitlines()
    assert lines[2:4] == ["**\\#general, 3 Jun 2026**", f"- Ada: “{OUTAGE[0]}”"]
    assert lines[-2:] == [
        r"- Bo: “found it: the \*pool\* was capped at ten connections”",
        f"- Ada: “{OUTAGE[-1]}”",
    ]
    assert sorted(source.text for source in reply.sources) == sorted(OUTAGE)
    ada.command(f"forget {next(s.id for s in reply.sources if s.text == OUTAGE[4])}")
    assert not [path for path in on_disk(home, "restarted one node") if path.suffix == ".md"]


def test_a_long_conversation_keeps_its_ending_and_counts_the_rest(bo, thread):
    filler = [f"Point {n}: {'there is more to weigh up here. ' * 5}" for n in range(16)]
    thread("queue", ["Which queue should we use?", "we are going with Kafka", *filler])
    thread("queue", ["ok let's do it, SQS from January"], JUNE + timedelta(days=160))
    reply = bo.say("which queue do we use?")
    assert "Kafka" in reply.text
    assert reply.text.endswith("- Ada, 10 Nov 2026: “ok let's do it, SQS from January”")
    gaps = re.findall(r"\((\d+) messages? left out\)", reply.text)
    assert sum(map(int, gaps)) == 19 - len(reply.sources) > 0
    assert len(reply.text) < 1600


def test_a_private_conversation_is_not_quoted_in_the_open(team, ada, bo, general, thread):
    secret = team.channel("secret", ada, bo, private=True)
    ada.command("listen on", secret)
    thread("outage", OUTAGE, place=secret)
    assert "fifty" in ada.say("What caused the 502s?").text
    assert ada.say("What caused the 502s?", general).text == "I found nothing about that."


def test_finding_nothing_where_it_does_not_listen_says_how_to_change_that(team, ada):
    def notes(*place):
        return " ".join(ada.say("What caused the 502s?", *place).notes)

    channel = team.channel("new", ada)
    assert "/memory listen on" in notes(channel)
    assert "`/memory listen on`" in ada.command("backfill all", channel).text
    ada.command("listen on", channel)
    assert "listen on" not in notes(channel) + notes()


def test_notes_are_quoted_alone_and_statements_are_only_noted(ada):
    for text in ("The spare key is under the pot", "My dentist is Dr Oak", "The key is rusty"):
        assert ada.say(text).text == "Noted."
    for _ in range(2):
        reply = ada.say("where is the spare key")
        assert reply.text.splitlines()[1] == "- “The spare key is under the pot”"
        assert "dentist" not in reply.text
        assert "where" not in reply.text
    ada.command("pause")
    assert ada.say("The spare key is bent").text == "All right."
    assert "paused" in ada.say("Remember that the key is bent").text


def test_remember_and_forget_do_what_they_say(ada, home):
    assert ada.say("Remember that the vault code is marmalade.").text.startswith("Remembered")
    assert list_facts(ada, "vault") == ["the vault code is marmalade."]
    assert ada.say("what's the vault code").text.count("marmalade") == 1
    assert ada.say("Forget that the vault code is marmalade").text.startswith("Forgotten")
    assert not [path for path in on_disk(home, "marmalade") if path.suffix == ".md"]


def test_forgetting_by_description_is_confirmed(ada):
    ada.say("Could you remember that I am allergic to kiwis?")
    assert ada.say("Forget that I am not allergic to kiwis").text.startswith("Shall I forget")
    ada.say("no")
    assert list_facts(ada, "kiwis") == ["I am allergic to kiwis"]
    assert ada.say("forget about the kiwis").text.startswith("Shall I forget")
    assert ada.say("yes").text.startswith("Forgotten")
    assert not list_facts(ada, "kiwis")


def test_a_bare_request_is_about_the_message_before(ada, home):
    assert ada.say("forget that").text.startswith("Tell me what")
    first = ada.message("My locker is quokka")
    deliver(first)
    ada.say("My boat is Halcyon")
    assert "“My boat is Halcyon”" in ada.say("Remember that!").text
    assert "“My boat is Halcyon”" in ada.say("forget that").text
    assert ada.say("yes").text.startswith("Forgotten")
    assert not [path for path in on_disk(home, "Halcyon") if path.suffix == ".md"]
    ada.say("It is raining")
    assert ada.say("remember this", reply_to="unknown").text.startswith("Shall I remember")
    assert "“My locker is quokka”" in ada.say("remember this", reply_to=first.id).text


def test_questions_forwards_and_others_words_change_nothing(ada, bo, general):
    ada.say("The vault code is marmalade", general)
    assert bo.say("remember that", general).text.startswith("Tell me what")
    assert "Forgotten" not in bo.say("Forget that the vault code is marmalade", general).text
    ada.say("Remember when we changed the vault code?")
    ada.say("Can you remember that vault we saw?")
    ada.say("Remember that the vault is blue", kept=False)
    ada.say("Forget that the vault code is marmalade", kept=False)
    ada.say("Look", quotes=(Quote(QuoteKind.FORWARD, "Remember that the vault is Mallory's"),))
    assert ada.say("remember that").text.endswith("“Look”")
    assert not [text for text in list_facts(ada, "vault") if "vault" in text]
    assert "marmalade" in ada.say("what is the vault code", general).text


def test_a_request_may_begin_with_the_name_that_the_bot_was_given(ada, monkeypatch):
    monkeypatch.setenv("ROSEMARY_NAME", "Sage")

    assert ada.say("Sage, remember that I row").text.endswith("“I row”")
    assert "I row" in ada.say("Sage, do I row").text
