"""What reaches a prompt unasked, how facts fade, and what budgets and retention allow."""

import re
from datetime import timedelta

from django.utils import timezone

from bot.access import audience, budgets
from bot.actions import facts, recall, tasks
from bot.core import services
from bot.jobs import runner
from bot.models import TokenUse
from memory.spaces import sessions
from tests.support.mind import cards, known
from tests.support.talking import on_disk


def ago(days):
    return timezone.now() - timedelta(days)


def test_a_prompt_has_the_strongest_facts_of_its_own_space(ada, general, mind, prompt_for):
    mind.hears(ada, "I keep axolotls", at=ago(1), importance=5)
    mind.hears(ada, "We deploy on trains", place=general, category="conventions", at=ago(1))
    for number in range(15):
        ada.command(f"remember Shelf {number} is full")
    ada.command("new"), ada.command("new", general)
    private, public = prompt_for(ada, "Hello"), prompt_for(ada, "Hello", general)
    assert ("axolotls" in private, "trains" in private) == (True, False)
    assert ("axolotls" in public, "trains" in public) == (False, True)
    assert 0 < private.count("is full") < 15


def test_facts_fade_with_time_alone_unless_they_are_long_term(ada, mind):
    mind.hears(ada, "I play the banjo", at=ago(400))
    mind.hears(ada, "I own an oboe", at=ago(400))
    mind.hears(ada, "I have epilepsy", at=ago(400), importance=5)
    mind.hears(ada, "I study the cello")

    def by_word():
        return {card.item.text.split()[-1]: card for card in cards(ada)}

    facts.pin(
        ada.identity, audience.get_private_reach(ada.identity), by_word()["oboe"].item.id, True
    )
    before = by_word()
    assert before["banjo"].strength < before["cello"].strength / 10
    assert {word for word in before if before[word].tier == "long"} == {"oboe", "epilepsy"}
    assert before["epilepsy"].strength > before["cello"].strength
    for _ in range(3):
        runner.run_all()
    assert abs(by_word()["banjo"].strength - before["banjo"].strength) < 1e-6
    assert "banjo" in ada.command("search banjo").text


def test_use_revives_a_fact_and_promotes_an_important_one(ada, mind):
    mind.hears(ada, "I play the banjo", at=ago(400), importance=4)
    faded = cards(ada)[0]
    mind.chat = lambda body: "Yes " + re.search(r"\[\d+\](?= Ada: I play)", str(body))[0]
    for _ in range(3):
        ada.command("new")
        ada.say("What about my banjo?")
    used = cards(ada)[0]
    assert (faded.tier, used.tier, used.strength > 10 * faded.strength) == ("medium", "long", True)


def test_a_follow_up_keeps_what_was_just_recalled_while_it_is_in_reach(team, ada, bo, prompt_for):
    board = team.channel("board", bo, ada, private=True)
    bo.say("The merger closes in Thermidor", board)
    assert "Thermidor" in prompt_for(ada, "When does the merger close?")
    assert "Thermidor" in prompt_for(ada, "And who said so?")
    team.slack.members[board.channel].remove(ada.speaker.id)
    team.refresh()
    assert "Thermidor" not in prompt_for(ada, "Really?")


def test_a_secret_reaches_neither_the_disk_nor_the_model(ada, home, model_server):
    for reply in (ada.say("My password is hunter2"), ada.command("remember PIN password: hunter2")):
        assert "redacted it" in " ".join(reply.notes)
    ada.command("pause")
    ada.say("My password is hunter2")
    assert on_disk(home, "hunter2") == []
    assert "hunter2" not in "".join(model_server.prompts())


def test_upkeep_gives_way_to_chat_and_chat_falls_back_on_quoting(ada, bo, mind, monkeypatch):
    ada.say("I keep bees")
    used = budgets.count_used_today()
    assert TokenUse.objects.get(identity=ada.identity.id, purpose="chat").input > 50
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS_PER_PERSON", str(used + 1))
    assert "budget" in "".join(runner.run_all())
    assert mind.asked == []
    assert ada.say("Hello").text == "OK."
    over = ada.say("Do I keep bees?")
    assert ("I keep bees" in over.text, "budget" in over.notes[0]) == (True, True)
    assert bo.say("Hello").text == "OK."
    TokenUse.objects.update(day=ago(1).date())
    mind.hears(bo, "I keep goats")
    assert any("I keep bees" in asked for asked in mind.asked)


def test_team_and_overall_budgets(ada, bo, general, mind, monkeypatch):
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS_PER_TEAM", "1")
    ada.say("Hello", general)
    assert "team's token budget" in bo.say("Hello", general).notes[0]
    assert bo.say("Hello").text == "OK."
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS", "1")
    assert "The token budget" in bo.say("Hello").notes[0]


def test_upkeep_can_use_a_cheaper_model(ada, mind, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_UPKEEP_MODEL", "cheap")
    mind.hears(ada, "I keep bees")
    assert [body["model"] for body in model_server.requests[:2]] == ["stand-in", "cheap"]


def test_only_retention_settings_delete(ada, mind, home, monkeypatch):
    for word, days in (("anvil", 90), ("banjo", 20), ("cactus", 10), ("dynamo", 0)):
        ada.command("new")
        ada.say(f"I saw the {word}", at=ago(days))
        tasks.record(ada.identity, f"Mend the {word[::-1]}", f"Use glue number {days}")
    mind.hears(ada, "I keep bees")
    catalog, space = services.get_catalog(), ada.identity.space
    assert len(sessions.list_outlines(catalog, [space])) == 4
    monkeypatch.setenv("ROSEMARY_MAX_SESSIONS", "1")
    monkeypatch.setenv("ROSEMARY_MAX_TASKS", "1")
    monkeypatch.setenv("ROSEMARY_MAX_LESSONS", "2")
    runner.run_all()
    words = ("anvil", "banjo", "cactus", "dynamo")
    assert sum(bool(on_disk(home, word)) for word in words) == 1
    assert [bool(on_disk(home, word[::-1])) for word in words] == [False, False, True, True]
    assert known(ada) == ["I keep bees"]


def test_a_faded_fact_scores_less_until_it_is_pinned(ada, mind):
    mind.hears(ada, "I play the banjo", at=ago(400))
    (faded,) = recall.search(ada.identity, "banjo", kinds=["fact"])
    facts.pin(ada.identity, audience.get_private_reach(ada.identity), faded.item.id, True)
    (pinned,) = recall.search(ada.identity, "banjo", kinds=["fact"])
    assert pinned.score > faded.score + 0.01
