"""Which path a message takes, and deep recall."""

import pytest

from bot.assistant import answering
from bot.assistant.deep_recall import loop
from bot.chat import pipeline
from bot.events import Draft
from tests.support.scripts import in_turn, last_message, program, save

QUESTION = "How many times did we postpone the launch?"


@pytest.fixture
def told(ada, bo, general):
    """More than one search returns. It is said before a model is set."""
    ada.command("listen", general)
    for week in range(1, 15):
        bo.say(f"We postponed the launch to week {week}", general, addressed=False)
    bo.say("I postponed the launch of my private boat")


def test_an_ordinary_turn_is_one_call_and_small_talk_is_no_search(ada, model_server):
    ada.say("Thanks to Wilhelmina, the ferry is booked")
    ada.command("new")
    assert ada.say("Thanks!").recalled == ()
    assert any("Wilhelmina" in each.text for each in ada.say("Who booked the ferry?").recalled)
    assert len(model_server.requests) == 3


def test_a_follow_up_is_searched_with_the_question_before_it(ada, model_server):
    ada.say("We moved to Lisbon in May")
    ada.command("new")
    ada.say("Did we move to Lisbon?")
    assert any("in May" in each.text for each in ada.say("and when was that?").recalled)


def test_the_model_may_route_and_sees_memory_when_it_does(ada, model_server, monkeypatch):
    ada.command("remember The ferry leaves at six")
    save(ada, "packing", "Ask: Where to?")
    monkeypatch.setenv("ROSEMARY_ROUTER", "model")
    model_server.reply = in_turn({"route": "deep"}, "At six.")
    assert ada.say("When does the ferry leave?").text == "At six."
    routing, answering = model_server.prompts()
    assert "leaves at six" in routing
    assert "```python" in answering

    model_server.reply = in_turn("I can't choose.", "At six.")
    assert "at six" in ada.say("Is the ferry at dawn?").sources[0].text
    model_server.reply = {"route": "workflow", "workflow": "packing"}
    assert "Where to?" in ada.say("Help me with the packing").text


def test_deep_recall_counts_cites_and_shows_progress(told, ada, model_server):
    model_server.reply = in_turn(
        program("found = mesages('postponed')"),
        program(
            "found = messages('postponed launch', author='Bo', since='2020-01-01')\nlen(found)"
        ),
        lambda body: f"{last_message(body).split()[-1]} times, last in [14], first in [1] [99].",
    )
    *drafts, reply = pipeline.respond(ada.message(QUESTION))
    assert "NameError" in model_server.prompts()[1]
    assert Draft("Going through memory: step 3, 14 records read…", progress=True) in drafts
    last, first = reply.sources
    assert (last.text[-7:], first.text[-6:]) == ("week 14", "week 1")
    assert reply.text == f"14 times, last in [(1)]({last.link}), first in [(2)]({first.link})."


def test_a_program_can_read_around_a_record_and_ask_about_a_slice(told, ada, model_server):
    code = "hit = search('week 7', 1, channel='#general')[0]\nprint(ask('Why?', around(hit['n'])))"
    model_server.reply = in_turn(program(code), "Nobody said why [2].", last_message)
    reply = ada.say("deep: what happened around the seventh week?")
    assert "Nobody said why" in reply.text
    assert all(f"week {week}" in model_server.prompts()[1] for week in range(4, 11))


@pytest.mark.parametrize("way", ["steps", "tokens", "slices", "outage", "off"])
def test_ordinary_recall_answers_when_deep_recall_does_not(
    told, ada, model_server, monkeypatch, way
):
    def never_done(body):
        if body.get("stream"):
            return "Often."
        if "```python" not in str(body):
            return "A slice."
        slices = "[ask('?', []) for _ in range(50)]\n" * (way == "slices")
        return program(f"{slices}print(len(messages()), {len(model_server.requests)})")

    model_server.reply = never_done
    model_server.fail(times=way == "outage")
    monkeypatch.setenv("ROSEMARY_DEEP_TOKENS", "100" if way == "tokens" else "")
    monkeypatch.setenv("ROSEMARY_DEEP_RECALL", "off" if way == "off" else "")
    reply = ada.say(QUESTION)
    assert (reply.text, reply.notes) == ("Often.", (answering.NOT_DEEP,))
    assert any("postponed" in each.text for each in reply.recalled)
    steps = loop.PROGRAMS + 1
    spent = {"steps": steps, "tokens": 2, "slices": steps + loop.SLICES, "outage": 1, "off": 0}
    assert len(model_server.requests) == spent[way] + 1
