"""What a reply lists as its sources, and what it only saw."""

import pytest

from bot.assistant import asking
from bot.chat import pipeline
from bot.events import Draft
from tests.support.scripts import citing
from tests.support.standins.model import event


@pytest.fixture
def told(ada, bo, general, model_server):
    ada.command("listen", general)
    for text in ("wfh today", "Billing moves to Paddlewheel in June", "lunch at the harbour?"):
        bo.say(text, general, addressed=False)


def texts(sources):
    return [source.text for source in sources]


@pytest.mark.parametrize(
    "reply",
    [
        "It moves to Paddlewheel in June.",
        citing("Paddlewheel", "A new provider takes over this summer [{}]."),
        citing("Paddlewheel", "It moves to Paddlewheel [{}][99].\n\nSources: [{}]"),
        citing("wfh", "It moves to Paddlewheel in June [{}]."),
    ],
)
def test_only_what_was_used_is_listed_with_its_channel(told, ada, model_server, reply):
    model_server.reply = reply
    answer = ada.say("What is happening with billing?")
    assert texts(answer.sources) == ["Billing moves to Paddlewheel in June"]
    assert answer.sources[0].where == "#general"
    assert "wfh today" in texts(answer.recalled)
    assert "[" not in answer.text
    assert "Sources" not in answer.text


@pytest.mark.parametrize(
    "reply",
    ["I don't remember.", "Ask your accountant [99].", citing("wfh", "I don't remember [{}].")],
)
def test_a_reply_that_used_nothing_has_no_sources(told, ada, model_server, reply):
    model_server.reply = reply
    answer = ada.say("What is happening with billing?")
    assert (answer.sources, "[" in answer.text) == ((), False)
    assert answer.recalled


def test_no_draft_shows_a_marker_or_a_piece_of_one(told, ada, model_server):
    words = "In June [1, 2] , with Paddlewheel [ 12]. Done [3][4]."
    model_server.raw([*map(event, words), event(finish_reason="stop"), "data: [DONE]\n\n"])
    updates = list(pipeline.respond(ada.message("What is happening with billing?")))
    assert sum(isinstance(update, Draft) for update in updates) > 10
    assert not [update.text for update in updates if "[" in update.text]


def test_a_burst_of_words_makes_few_drafts_and_a_whole_reply(ada, model_server, monkeypatch):
    monkeypatch.setattr(asking, "DRAFT_SECONDS", 3600)
    model_server.reply = said = " ".join(f"word{number}" for number in range(400))
    *drafts, reply = pipeline.respond(ada.message("Count for me"))
    assert reply.text == said
    assert 30 < len(drafts) < 60
    assert all(said.startswith(draft.text) for draft in drafts)


def test_words_that_come_slowly_each_make_a_draft(ada, model_server, monkeypatch):
    monkeypatch.setattr(asking, "DRAFT_SECONDS", 0)
    model_server.reply = " ".join(f"word{number}" for number in range(100))
    *drafts, _ = pipeline.respond(ada.message("Count for me"))
    assert [len(draft.text.split()) for draft in drafts] == list(range(101))


def test_an_earlier_reply_is_never_a_source_but_what_it_rested_on_is(told, ada, model_server):
    model_server.reply = citing("Paddlewheel", "A rival takes over invoicing by midsummer [{}].")
    ada.say("What is happening with billing?")
    ada.command("new")
    model_server.reply = citing("midsummer", "As I said, by midsummer [{}].")
    answer = ada.say("When does the rival take over invoicing?")
    assert texts(answer.sources) == ["Billing moves to Paddlewheel in June"]


def test_why_shows_what_was_used_and_what_else_was_shown(told, ada, model_server):
    model_server.reply = "It moves to Paddlewheel in June."
    ada.say("What is happening with billing?")
    used, shown = ada.command("why").text.split("also shown")
    assert ("Paddlewheel" in used, "wfh" in used) == (True, False)
    assert ("Paddlewheel" in shown, "wfh" in shown) == (False, True)


def test_a_reply_is_still_hidden_where_what_it_was_only_shown_is_out_of_reach(
    team, ada, bo, model_server, prompt_for
):
    board = team.channel("board", bo, ada, private=True)
    bo.say("The takeover target is Globex", board)
    model_server.reply = "Marmalade."
    assert ada.say("What is the takeover target?").sources == ()
    assert "Marmalade" in prompt_for(ada, "Go on")
    team.slack.members[board.channel].remove(ada.speaker.id)
    team.refresh()
    assert "Marmalade" not in prompt_for(ada, "Go on")


def test_memory_is_quoted_when_the_model_only_prints_its_prompt(told, ada, model_server):
    model_server.reply = lambda body: body["messages"][-1]["content"].rpartition("\n\n")[0]
    answer = ada.say("What is happening with billing?")
    assert "Paddlewheel" in answer.text
    assert (answer.problem, "nothing usable" in " ".join(answer.notes)) == (None, True)
