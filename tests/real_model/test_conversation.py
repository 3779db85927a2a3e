"""The whole pipeline against llama.cpp. The model is tiny, so its words are not judged."""

import pytest

from bot.chat import pipeline
from bot.events import Draft
from bot.jobs import runner
from tests.support.talking import Talker


@pytest.fixture
def ada(home, llama_server, monkeypatch):
    for name, value in llama_server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROSEMARY_MODEL_MAX_TOKENS", "60")
    return Talker.local("ada")


def test_a_conversation_is_streamed_stored_and_recalled_after_upkeep(ada):
    told = "My boat is called Halcyon."
    *drafts, reply = pipeline.respond(ada.message(told))
    assert len([draft for draft in drafts if isinstance(draft, Draft) and draft.text]) > 1
    assert (reply.problem, bool(reply.text.strip())) == (None, True)

    runner.run_all()
    ada.command("new")
    reply = ada.say("What is my boat called?")
    assert any("Halcyon" in source.text for source in reply.recalled)
    assert "<memory>" not in reply.text
