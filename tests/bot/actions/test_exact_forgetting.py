"""Forgetting takes the replies that answered or used an item, and no others."""

import random
import re
from datetime import UTC, datetime

import pytest

from bot.access import audience
from bot.actions import erasure, facts, forgetting
from bot.chat import edits
from bot.core import services
from bot.jobs import runner
from bot.models import ScheduledItem
from memory.spaces import lookup, replies
from tests.support import places, talking
from tests.support.scripts import citing, press, save
from tests.support.standins.model import Use, read_question
from tests.support.talking import deliver, on_disk

TYRE = (
    "Park on level ground and put the handbrake on.\n1. Loosen the nuts.\n2. Jack up the car.\n"
    "3. Swap the wheel, and tighten the nuts."
)


def list_replies(*talkers):
    spaces = set().union(*(audience.get_private_reach(t.identity).spaces for t in talkers))
    messages = lookup.list_by_kind(services.get_catalog(), spaces, "message")
    return [item for item in messages if item.role == "assistant"]


def texts(*talkers):
    return sorted(item.text for item in list_replies(*talkers))


def chat(talker, model_server, turns):
    sent = []
    for number in range(turns):
        model_server.reply = f"Garden tip {number}: water it well."
        sent.append(talker.message(f"Garden note {number}: how is the garden bed doing?"))
        deliver(sent[-1])
    return sent


def test_a_deletion_in_a_channel_leaves_a_chat_that_only_saw_it(ada, bo, general, model_server):
    ada.command("listen", general)
    deliver(said := bo.message("The garden bed by the office is flooded", general, False))
    chat(ada, model_server, 12)
    assert any("flooded" in prompt for prompt in model_server.prompts())
    before = texts(ada)
    edits.apply_deletion("slack", said.id)
    assert texts(ada) == before


def test_a_deleted_channel_takes_only_the_private_replies_that_used_it(
    ada, bo, general, model_server
):
    ada.command("listen", general)
    bo.say("The garden bed by the office has a wyvern in it", general, addressed=False)
    chat(ada, model_server, 3)
    before = texts(ada)
    model_server.reply = "A wyvern."
    ada.say("What is in the garden bed?")
    erasure.erase_channel(general)
    assert texts(ada) == ["", *before]


def test_forgetting_one_message_of_a_long_chat_takes_only_its_reply(ada, model_server):
    sent = chat(ada, model_server, 25)
    before = texts(ada)
    edits.apply_deletion("slack", sent[1].id)
    assert texts(ada) == [text for text in before if "tip 1:" not in text]


@pytest.mark.parametrize("answer", [TYRE, " ".join(TYRE.splitlines()[:1])])
def test_an_answer_that_shares_only_common_words_stays(ada, model_server, answer):
    deliver(parked := ada.message("I parked the car on level 3"))
    ada.command("new")
    model_server.reply = answer
    assert ada.say("How do I change a car tyre?").sources == ()
    assert "level 3" in model_server.prompts()[-1]
    edits.apply_deletion("slack", parked.id)
    assert texts(ada) == [answer]


@pytest.mark.parametrize("answer", ["On level 3.", citing("level 3", "Two floors up [{}].")])
def test_a_reply_that_used_it_leaves_a_marker_with_no_words(ada, model_server, answer):
    deliver(parked := ada.message("I parked on level 3"))
    ada.command("new")
    model_server.reply = answer
    ada.say("Where did I park?")
    edits.apply_deletion("slack", parked.id)
    (marker,) = list_replies(ada)
    assert replies.is_marker(marker)
    assert (marker.text, marker.sources) == ("", ())


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("I parked on level 3 by the lift!", True),
        ("i parked on level 3, by the lift", True),
        ("I parked on level 3 by the big lift", True),
        ("I parked on level 4 by the lift", False),
        ("I never parked on level 3 by the lift", False),
        ("I parked on level 3 by the stairs", False),
    ],
)
def test_an_edit_takes_replies_only_if_it_changes_the_meaning(ada, model_server, new, kept):
    deliver(parked := ada.message("I parked on level 3 by the lift"))
    model_server.reply = "On level 3, by the lift."
    ada.say("Where did I park?")
    talking.edit(parked.id, new)
    assert texts(ada) == (["OK.", "On level 3, by the lift."] if kept else ["", ""])


def test_mending_a_typo_takes_only_the_replies_that_repeat_it(ada, model_server, home):
    deliver(said := ada.message("I keep axolotsl"))
    model_server.reply = "You keep axolotsl."
    ada.say("What do I keep?")
    talking.edit(said.id, "I keep axolotls")
    assert texts(ada) == ["", "OK."]
    model_server.reply = "OK."
    runner.run_all()
    assert not on_disk(home, "axolotsl")


@pytest.fixture
def drawn_on(ada, model_server):
    """A fact, and an answer, a waiting run and a reminder that used it."""
    fact = facts.remember(ada.identity, "The surprise is a zeppelin")
    model_server.reply = "A zeppelin!"
    ada.say("What is the surprise?")
    save(ada, "look", "Search: surprise", "Approve: Go on?")
    ada.command("run look")
    ada.command("new")
    model_server.reply = Use("remind", when="in 9 days", text="Book the zeppelin")
    press(ada, ada.say("Nudge me about the surprise"), "Yes")
    return fact


def test_new_punctuation_in_a_fact_takes_nothing(ada, drawn_on, later):
    before, reach = texts(ada), audience.get_private_reach(ada.identity)
    facts.correct(ada.identity, reach, drawn_on.id, "The surprise is: a zeppelin.")
    assert (texts(ada), later(minutes=1)) == (before, [])
    assert "Book the zeppelin" in ada.command("remind").text
    assert "waiting" in ada.command("workflows").text


def test_the_confirmation_counts_what_goes_and_the_owner_is_told(ada, drawn_on, later):
    going = forgetting.preview(audience.get_private_reach(ada.identity), [drawn_on])
    counts = "2 replies", "1 reminder", "1 workflow run"
    assert all(count in forgetting.describe_dependents(going) for count in counts)
    assert "This will also go" in ada.command("forget surprise is a zeppelin").text
    assert all(count in ada.command(f"forget {drawn_on.id}").text for count in counts[:1])
    assert "no reminders" in ada.command("remind").text
    notices = sorted(reply.text for _, reply in later(seconds=1))
    assert [text.split(" ")[:3] for text in notices] == [
        ["The", "workflow", "that"],
        ["Your", "reminder", "that"],
    ]
    assert "zeppelin" not in " ".join(notices)
    assert not ScheduledItem.objects.exists()


def test_the_confirmation_does_not_count_other_peoples_private_replies(
    ada, bo, general, model_server
):
    ada.command("listen", general)
    bo.say("The surprise is a zeppelin", general, addressed=False)
    model_server.reply = "A zeppelin!"
    ada.say("What is the surprise?")
    assert "Nothing else that you can see" in bo.command("forget zeppelin").text


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_word_said_twice_goes_from_replies_with_the_last_saying(ada, model_server, home, order):
    sent = []
    for text in ("My bike is called Quixote", "Quixote has a flat"):
        model_server.reply = "OK."
        deliver(message := ada.message(text))
        sent.append(message)
        model_server.reply = "Give my regards to Quixote."
        ada.say("Good morning")
    for position in order:
        edits.apply_deletion("slack", sent[position].id)
    model_server.reply = "OK."
    runner.run_all()
    assert not on_disk(home, "quixote")


def test_replies_that_cite_everything_are_attributed_when_something_is_forgotten(ada):
    catalog, space, at = services.get_catalog(), ada.identity.space, datetime.now(UTC)
    parked = places.say(catalog, space, "a", "I parked on level 3", at=places.LONG_AGO)
    earlier = [parked]
    for question, answer in [
        ("How do I change a tyre?", TYRE),
        ("Where did I park?", "You parked on level 3."),
        ("And the oil?", "Check the dipstick first."),
    ]:
        asked = places.say(catalog, space, "b", question, at=at)
        details = {"answers": asked.id}
        earlier.append(places.reply(catalog, space, "b", answer, *earlier, details=details, at=at))
    forgetting.remove([parked])
    assert texts(ada) == ["", "Check the dipstick first.", TYRE]


@pytest.mark.parametrize("seed", range(3))
def test_no_forgotten_word_is_left_and_no_other_reply_goes(
    ada, bo, general, model_server, home, seed
):
    chance = random.Random(seed)
    ada.command("listen", general)
    live, dead, needs = {}, set(), {}  # Each message's word; and each reply's messages.

    def make_word():
        return "zq" + "".join(chance.choices("bcdfghklmnprtv", k=8))

    def answer(body):
        shown = " ".join(message["content"] for message in body["messages"])
        asked = read_question(body)
        seen = [id for id, word in live.items() if word in shown and word not in asked]
        used = chance.sample(seen, min(len(seen), chance.choice([0, 0, 1, 2])))
        text = f"Reply {len(needs)} on the garden. " + " and ".join(live[id] for id in used)
        needs[text.strip()] = {*used, message.id}
        return text

    for _ in range(45):
        step, talker = chance.random(), chance.choice([ada, bo])
        if step < 0.7 or not live:
            place = chance.choice([None, None, general])
            word = make_word()
            addressed = place is None or chance.random() < 0.5
            message = talker.message(f"The garden shed holds {word}", place, addressed)
            model_server.reply = answer
            deliver(message)
            live[message.id] = word
        elif step < 0.75:
            talker.command("new")
        elif step < 0.82:
            id = chance.choice(list(live))
            talking.edit(id, f"The garden shed holds {live[id]}!")
        else:
            id = chance.choice(list(live))
            dead.add(live.pop(id))
            if step < 0.9:
                live[id] = make_word()
                talking.edit(id, f"The garden shed holds {live[id]}")
            else:
                edits.apply_deletion("slack", id)
            needs = {text: set() if id in ids else ids for text, ids in needs.items()}

    model_server.reply = "OK."
    runner.run_all()
    assert dead
    assert [word for word in dead if on_disk(home, word)] == []
    kept = sorted(text for text, ids in needs.items() if ids)
    assert [text for text in texts(ada, bo) if re.match("Reply", text)] == kept
