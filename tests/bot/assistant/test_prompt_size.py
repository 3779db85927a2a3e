"""How large a turn's request is, and how much of it a server can reuse."""

import json
from itertools import pairwise, takewhile

import pytest

from bot.access import model_keys, prompt_budget
from bot.assistant import lookups
from bot.assistant.tools import registry
from memory.model import estimate_tokens
from memory.model.families import has_large_context
from tests.support.standins.model import Use

LONG = "Please read this log. " + "The pump hummed along all night. " * 2500
QUESTIONS = [
    "My boat is called Halcyon",
    "She is moored at Falmouth, on pontoon C",
    "Where is the spare key?",
    "Thanks!",
    "How often should I antifoul the hull?",
    "What did I say about the insurance?",
    "And when is that due?",
    "Suggest a weekend trip from there",
    "Who services the engine?",
    "What is my boat called?",
]


def measure_budget(ada, model_server):
    """Return about the budget of a turn, since a long message is clipped to half of it."""
    ada.say(LONG)
    return 2 * estimate_tokens(model_server.requests[-1]["messages"][-1]["content"])


@pytest.mark.parametrize(
    ("given", "budget"),
    [
        ({"MODEL": "llama3.2"}, prompt_budget.SMALL),
        ({"MODEL": "gpt-4.1-mini"}, 12_000),
        ({"MODEL": "gpt-4.1-mini", "CONTEXT_TOKENS": "3000"}, 3000),
        ({"MODEL": "llama3.2", "CONTEXT_TOKENS": "8000", "DAILY_TOKENS": "9000"}, 8000),
        ({"MODEL": "gpt-4.1-mini", "DAILY_TOKENS_PER_PERSON": "300000"}, 6000),
        ({"MODEL": "gpt-4.1-mini", "DAILY_TOKENS_PER_PERSON": "9000"}, prompt_budget.SMALL),
    ],
)
def test_the_budget_suits_the_model_unless_it_is_set(ada, model_server, monkeypatch, given, budget):
    for name, value in given.items():
        monkeypatch.setenv(f"ROSEMARY_{name}", value)
    assert budget - 400 < measure_budget(ada, model_server) <= budget


def test_a_personal_key_has_its_own_models_budget(ada, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS_PER_PERSON", "9000")
    model_keys.save(ada.identity, model_server.key, "anthropic/claude-sonnet-4.5")
    assert measure_budget(ada, model_server) > 11_000


def test_only_hosted_families_count_as_large():
    large = [
        "gpt-4o",
        "gpt-5.6-luna",
        "gpt-6-astra",
        "o3",
        "models/gemini-2.5-pro",
        "Claude-Opus-4",
    ]
    other = ["gpt-4", "gpt-35-turbo", "openai/gpt-oss-20b", "olmo2", "me/claude-ish:8b", "gemma3"]
    assert [name for name in [*large, *other] if has_large_context(name)] == large


def test_a_prompt_that_is_too_long_is_sent_again_smaller_and_with_tools(ada, model_server):
    model_server.context, model_server.reply = 600, Use("remember", fact="The pump hummed")
    assert ada.say(f"Remember that the pump hummed. {LONG}").text.startswith("Remembered")
    assert ["tools" in body for body in model_server.requests] == [True, True]


def test_memory_is_quoted_if_the_smaller_prompt_is_too_long_as_well(ada, model_server):
    ada.command("remember The spare key is under the blue pot")
    model_server.context = 10
    reply = ada.say("Where is the spare key?")
    assert "blue pot" in reply.text
    assert reply.notes == ("The request is too long for the model.",)
    assert len(model_server.requests) == 2


def test_the_declarations_keep_to_the_room_that_is_left_for_them():
    schemas = [lookups.SEARCH, *(tool.schema for tool in registry.TOOLS)]
    declared = json.dumps([schema.build_declaration() for schema in schemas])
    # The usual estimate is far too high for JSON, which SmolLM2 reads at this rate.
    assert len(declared) / 3.6 <= prompt_budget.TOOL_TOKENS - 80  # The template takes the rest.


def count_shared(before, after):
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))


@pytest.mark.parametrize("words", [15, 120])
def test_most_of_a_chats_history_lies_in_a_repeated_prefix(ada, model_server, words):
    ada.command("remember The spare key is under the blue pot")
    ada.command("remember The boat's insurance is due in March")
    model_server.reply = lambda _: f"Reply {len(model_server.requests)}:" + " aye" * words
    for question in QUESTIONS:
        ada.say(question)
    requests = model_server.requests
    assert len(requests) == 10
    assert len({json.dumps([body["tools"], body["messages"][0]]) for body in requests}) == 1
    assert "blue pot" in requests[2]["messages"][-1]["content"]
    history = [json.dumps(body["messages"][1:-1]) for body in requests]
    whole = [json.dumps([body["tools"], body["messages"]]) for body in requests]
    for texts in (history, whole):
        repeated = sum(count_shared(*pair) for pair in pairwise(texts))
        assert repeated >= sum(map(len, texts)) / 2
