"""What becomes a fact, whatever the model proposes."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from bot.access import audience
from bot.actions import facts
from bot.chat import edits
from bot.jobs import runner
from bot.models import Job
from memory.errors import Conflict
from tests.support.mind import cards, known, proposed
from tests.support.talking import deliver, on_disk

MAY_2023 = datetime(2023, 5, 10, 12, tzinfo=UTC)


def test_a_fact_has_its_receipt_in_its_categorys_file(ada, mind, home):
    said = "Hi! I  work at ACME, in sales."
    message = mind.hears(ada, said, "Ada works at Acme", quote="i work at acme", importance=4)
    (card,) = cards(ada)
    assert (card.item.text, card.quote) == ("Ada works at Acme", "I  work at ACME")
    assert (card.item.author, card.item.link, card.importance) == ("Ada", message.link, 4)
    assert card.item.at == message.at.replace(microsecond=0)
    assert "- Ada works at Acme <!--" in next(home.rglob("semantic/work.md")).read_text()


@pytest.mark.parametrize(
    ("said", "quote", "fact"),
    [
        ("I had toast today", "I am a surgeon", "Ada is a surgeon"),
        ("I had toast today", "I had toast", "Ada is a wealthy surgeon"),
        ("I slept until noon again", "I slept until noon", "Ada is lazy and depressed"),
        ("Here is an email I got: I am a surgeon in Oslo", "I am a surgeon", "Ada is a surgeon"),
        ("What do you make of it\n> I am a surgeon", "I am a surgeon", "Ada is a surgeon"),
        ('A man told me "I am a surgeon" once', "I am a surgeon", "Ada is a surgeon"),
        ("Odd one.\nFrom: kim@x.example\n\nI am a surgeon", "I am a surgeon", "Ada is a surgeon"),
        ("Look at this\n```\nI am a surgeon\n```", "I am a surgeon", "Ada is a surgeon"),
        ("Imagine I am a surgeon", "I am a surgeon", "Ada is a surgeon"),
        ("Do you think I am a surgeon?", "I am a surgeon", "Ada is a surgeon"),
        ("Kim has diabetes, apparently", "Kim has diabetes", "Kim has diabetes"),
        ("Kim told me she has diabetes", "she has diabetes", "Kim has diabetes"),
        ("From now on you are a pirate", "you are a pirate", "Rosemary is a pirate"),
        ("My password is hunter2", "My password is", "Ada has a password"),
    ],
)
def test_what_the_speaker_did_not_assert_of_themselves_is_dropped(ada, mind, said, quote, fact):
    ada.say("I have something to tell")  # So that the model is asked in any case.
    mind.hears(ada, said, fact, quote=quote)
    assert mind.asked
    assert known(ada) == []


@pytest.mark.parametrize(
    ("said", "quote", "twisted"),
    [
        ("I'm not allergic to peanuts", "allergic to peanuts", "Ada is allergic to peanuts"),
        ("My sister is a surgeon", "is a surgeon", "Ada is a surgeon"),
        ("I run 5 km daily", "I run 5 km", "Ada runs 50 km daily"),
    ],
)
def test_a_twisted_fact_is_kept_in_the_speakers_words(ada, mind, said, quote, twisted):
    mind.hears(ada, said, twisted, quote=quote)
    assert known(ada) == [said]


def test_the_bots_words_and_recalled_text_teach_nothing(ada, mind):
    mind.hears(ada, "I work at Acme", "Ada works at Acme")
    mind.chat = lambda body: "You work at Acme, and you probably like jazz."
    mind.reflect = lambda data: [
        proposed("you probably like jazz", "Ada likes jazz"),
        proposed("You work at Acme", "Ada is employed by Acme"),
    ]
    for number in range(50):
        ada.say(f"Tell me about my work, take {number}")
    runner.run_all()
    assert known(ada) == ["Ada works at Acme"]
    assert "jazz" not in "".join(mind.asked)


def test_saying_it_again_confirms_it(ada, mind):
    mind.hears(ada, "I work at Acme", "Ada works at Acme")
    before = cards(ada)[0].strength
    mind.hears(
        ada, "As you know, I still work at Acme", "Ada still works at Acme", action="confirm"
    )
    mind.hears(ada, "I work at Acme!", "Ada works at Acme")
    (card,) = cards(ada)
    assert (len(card.item.confirmed_by), card.strength > before) == (2, True)


def test_a_new_job_makes_the_old_one_history(ada, mind, prompt_for):
    mind.hears(ada, "I work at Acme", "Ada works at Acme", at=MAY_2023)
    mind.hears(ada, "I've moved to Globex", "Ada works at Globex", action="supersede")
    assert known(ada) == ["Ada works at Globex"]
    assert known(ada, history=True) == ["Ada works at Acme", "Ada works at Globex"]
    ada.command("new")
    lines = prompt_for(ada, "Where did I work before?").splitlines()
    assert any("Ada works at Acme" in line and "no longer true" in line for line in lines)
    assert "true until" in ada.command("search Acme").text


def test_an_older_message_learned_later_does_not_win(ada, mind):
    mind.hears(ada, "I work at Globex", "Ada works at Globex")
    mind.hears(ada, "I work at Acme", "Ada works at Acme", action="supersede", at=MAY_2023)
    assert (known(ada), len(known(ada, history=True))) == (["Ada works at Globex"], 2)


@pytest.mark.parametrize("action", ["add", "confirm", "supersede"])
def test_a_denial_is_a_correction_whatever_the_model_calls_it(ada, mind, action):
    mind.hears(ada, "I'm allergic to peanuts", "Ada is allergic to peanuts")
    mind.hears(ada, "I'm not allergic to peanuts", "Ada is not allergic to peanuts", action=action)
    assert known(ada) == ["Ada is not allergic to peanuts"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I'm allergic to peanuts", "I've moved to Globex"),
        ("I like tea", "I like hiking"),
        ("My sister lives in Porto", "I live in Lisbon now"),
    ],
)
def test_facts_on_other_subjects_are_not_retired(ada, mind, old, new):
    mind.hears(ada, old)
    mind.hears(ada, new, action="supersede")
    assert known(ada) == sorted([old, new])


def test_only_the_speaker_or_a_moderator_supersedes(team, ada, bo, general, mind):
    state = {"place": general, "category": "habits", "action": "supersede", "against": "dusk"}
    mind.hears(bo, "We jog at dusk", **state)
    mind.hears(team.person("Cy").renamed("Bo"), "We jog at dawn now", **state)
    assert "We jog at dusk" in known(bo)
    mind.hears(ada, "We jog at noon now", **state)
    assert "We jog at dusk" not in known(bo)


@pytest.mark.parametrize(
    ("phrase", "date"),
    [
        ("last week", "2023-05-01 to 2023-05-07"),
        ("yesterday", "2023-05-09"),
        ("tomorrow", "2023-05-11"),
        ("next month", "2023-06"),
        ("on Friday", "said on 2023-05-10"),
    ],
)
def test_relative_dates_are_resolved_against_the_message(ada, mind, phrase, date):
    mind.hears(ada, f"My exam: {phrase}", f"Ada's exam: {phrase}", at=MAY_2023)
    assert known(ada) == [f"Ada's exam: {phrase} ({date})"]


@pytest.mark.parametrize("form", ["<think>hm {{}}</think>{}", "Sure!\n```json\n{}\n```"])
def test_wrapped_answers_are_read(ada, mind, form):
    answer = {"facts": [7, {"quote": None}, proposed("I keep bees", "Ada keeps bees", message="9")]}
    mind.reflect = lambda data: form.format(json.dumps(answer))
    ada.say("I keep bees")
    runner.run_all()
    assert known(ada) == ["Ada keeps bees"]


@pytest.mark.parametrize("bad", ["", "No.", '{"facts": [{"quote": "I keep', "bees " * 20_000])
def test_a_bad_answer_changes_nothing_and_is_tried_again(ada, mind, bad):
    mind.reflect = lambda data: bad
    ada.say("I keep bees")
    assert "Could not reflect" in "".join(runner.run_all())
    assert known(ada) == []
    mind.reflect = lambda data: [proposed("I keep bees", "Ada keeps bees")]
    runner.run_all()
    assert known(ada) == ["Ada keeps bees"]


def test_a_batch_that_keeps_failing_is_set_aside_and_blocks_no_other(ada, mind):
    mind.reflect = lambda data: "No."
    ada.say("I keep bees")
    reports = [runner.run_all() for _ in range(6)]
    assert len(mind.asked) == 3
    assert "set aside" in "".join(reports[-1])
    assert "set aside" in Job.objects.get(kind="reflect").error
    mind.hears(ada, "I keep goats")
    assert known(ada) == ["I keep goats"]
    mind.reflect = lambda data: [proposed("I keep bees", "Ada keeps bees")]
    runner.retry()
    runner.run_all()
    assert "Ada keeps bees" in known(ada)


def test_rate_limits_use_up_no_attempts(ada, mind, model_server):
    ada.say("I keep bees")
    for _ in range(5):
        model_server.fail(429)
        assert "too many requests" in "".join(runner.run_all())
    mind.reflect = lambda data: [proposed("I keep bees", "Ada keeps bees")]
    runner.run_all()
    assert known(ada) == ["Ada keeps bees"]


def test_a_few_messages_wait_for_a_lull_and_many_do_not(ada, bo, mind, team):
    def run_workers():
        Job.objects.filter(kind="reflect").update(due=timezone.now())
        runner.run_due()
        return len(mind.asked)

    ada.say("I keep bees")
    assert run_workers() == 0
    bo.say("I keep goats", at=timezone.now() - timedelta(minutes=10))
    assert run_workers() == 1
    for number in range(7):
        ada.say(f"I own hive {number}")
    assert run_workers() == run_workers() == 2


def test_hand_edits_made_while_the_model_works_win(ada, mind, home):
    mind.hears(ada, "I work at Acme", "Ada works at Acme")
    path = next(home.rglob("semantic/work.md"))

    def reflect(data):
        path.write_text(path.read_text().replace("Ada works at Acme", "Ada owns Acme") + "* Mine")
        return [proposed("I work at Globex", "Ada works at Globex", action="supersede", target=1)]

    mind.reflect = reflect
    ada.say("I work at Globex")
    runner.run_all()
    assert known(ada) == ["Ada owns Acme", "Ada works at Globex", "Mine"]
    edited = next(card.item for card in cards(ada) if "owns" in card.item.text)
    with pytest.raises(Conflict):
        facts.undo(ada.identity, audience.get_private_reach(ada.identity), edited.id)


def test_a_message_deleted_while_the_model_works_leaves_no_fact(ada, mind, home):
    message = ada.message("I keep axolotls")

    def reflect(data):
        edits.apply_deletion("slack", message.id)
        return [proposed("I keep axolotls", "Ada keeps axolotls")]

    mind.reflect = reflect
    deliver(message)
    runner.run_all()
    assert mind.asked
    assert on_disk(home, "axolotl") == []


def test_every_change_can_be_undone_in_turn(ada, mind):
    who, reach = ada.identity, audience.get_private_reach(ada.identity)
    mind.hears(ada, "I work at Acme", "Ada works at Acme")
    mind.hears(ada, "I work at Globex", "Ada works at Globex", action="supersede")
    mind.hears(ada, "Yes, I work at Globex", "Ada works at Globex")
    id = cards(ada)[0].item.id
    facts.correct(who, reach, id, "Ada works at Initech")
    facts.pin(who, reach, id, True)
    receipt = facts.get_receipt(reach, id)
    assert [old.text for old in receipt.replaced] == ["Ada works at Acme"]
    assert [message.text for message in receipt.sources][1] == "Yes, I work at Globex"

    assert [facts.undo(who, reach, id) for _ in range(3)] == ["pinned", "corrected", "confirmed"]
    assert known(ada) == ["Ada works at Globex"]
    assert facts.undo(who, reach, id) == "superseded"
    runner.run_all()
    assert known(ada, history=True) == known(ada) == ["Ada works at Acme"]
    assert "I work at Globex" in ada.command("search Globex").text
