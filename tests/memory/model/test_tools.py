import json

import pytest

from memory.model import Usage
from memory.model.probe import ToolUse, probe_tools
from memory.model.tools import Call, Tool
from tests.support.asking import HELLO, failure
from tests.support.standins.model import Use, error_body

SEARCH = Tool("search", "Search.", {"query": ""})
CHAT = [
    {"role": role, "content": f"Message {number}"}
    for number, role in enumerate(["system", *["user", "assistant"] * 5, "user"])
]


def ask(model, messages=HELLO, **options):
    """Return the text, the calls and the number of refusals that were reported."""
    calls, refusals = [], []
    options |= {"on_call": calls.append, "on_tools_refused": lambda: refusals.append(1)}
    return "".join(model.stream(messages, tools=[SEARCH], **options)), calls, len(refusals)


@pytest.fixture
def on_azure(connect, model_server):
    return lambda name: connect(
        ROSEMARY_MODEL=name,
        OPENAI_BASE_URL="",
        AZURE_OPENAI_ENDPOINT=model_server.url.removesuffix("/v1"),
        AZURE_OPENAI_API_KEY=model_server.key,
    )


def test_reasoning_is_switched_off_only_for_requests_with_tools(connect, model_server):
    model, model_server.reply = connect(ROSEMARY_MODEL="gpt-5.6"), Use("search", query="keys")
    assert ask(model) == ask(model) == ("", [Call("search", {"query": "keys"})], 0)
    model.complete(HELLO)
    efforts = [body.get("reasoning_effort") for body in model_server.requests]
    assert efforts == [None, "none", "none", None]


@pytest.mark.parametrize("streams", [True, False])
def test_a_model_that_must_reason_gets_tools_by_the_responses_api(connect, model_server, streams):
    model, usage = connect(ROSEMARY_MODEL="gpt-6-astra"), []
    model_server.reply = Use("search", "Let me look.", query="keys")
    if not streams:
        model_server.fail(400, error_body("Verify to stream.", "unsupported_value", "stream"))
    expected = ("Let me look.", [Call("search", {"query": "keys"})], 0)
    assert ask(model) == ask(model, on_usage=usage.append) == expected
    assert usage == [Usage(1, 3)]
    assert model_server.paths[-2:] == ["/v1/responses"] * 2
    assert model_server.requests[-1]["store"] is False
    assert model.complete(HELLO) == "Let me look."
    assert model_server.paths[-1] == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        ({"type": "response.in_progress"}, "server"),
        ({"type": "error", "code": "rate_limit_exceeded", "message": "PRIVATE"}, "rate_limit"),
        ({"type": "response.failed", "response": {"error": {"message": "PRIVATE"}}}, "server"),
        ({"type": "response.completed", "response": {"output": 3}}, "server"),
        (
            {
                "type": "response.incomplete",
                "response": {"incomplete_details": {"reason": "max_output_tokens"}},
            },
            "cut_off",
        ),
    ],
)
def test_a_response_that_ends_badly_is_a_failure(connect, model_server, last, kind):
    events = [{"type": "response.output_text.delta", "delta": "Half"}, last]
    model_server.raw(f"data: {json.dumps(event)}\n\n" for event in events)
    text, error = failure(connect(ROSEMARY_MODEL="gpt-6-astra"), tools=[SEARCH])
    assert (text, error.kind) == ("Half", kind)
    assert "PRIVATE" not in str(error)


def test_a_loss_of_tools_is_reported_and_logged_once(connect, model_server, caplog):
    model, model_server.has_responses = connect(ROSEMARY_MODEL="gpt-6-astra"), False
    assert [ask(model), ask(model)] == [("OK.", [], 1), ("OK.", [], 0)]
    assert caplog.text.count("gpt-6-astra refused tools") == 1


def test_tools_come_back_after_a_refusal_that_does_not_name_them(model, model_server):
    model_server.fail(400, error_body("Invalid argument."))
    assert [ask(model), ask(model)] == [("OK.", [], 1), ("OK.", [], 0)]
    assert ["tools" in body for body in model_server.requests] == [True, False, True]


def test_the_probe_tells_a_call_from_a_refusal_and_from_words(model, model_server):
    model_server.reply = "word " * 200
    assert probe_tools(model.settings) == ToolUse.IGNORED
    model_server.reply = Use("ping", word="hello")
    model_server.fail(400, error_body("stand-in does not support tools"))
    assert probe_tools(model.settings) == ToolUse.REFUSED
    assert probe_tools(model.settings) == ToolUse.CALLED


@pytest.mark.parametrize("name", ["gpt-5.6-luna", "gpt-6-astra"])
def test_only_prefixes_that_come_again_are_written_to_the_cache(on_azure, model_server, name):
    assert ask(on_azure(name), CHAT) == ("OK.", [], 0)
    body = model_server.requests[-1]
    messages = body.get("messages") or body["input"]
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    marked = [each["content"][0] for each in messages if isinstance(each["content"], list)]
    assert [part["text"] for part in marked] == [f"Message {number}" for number in (0, 5, 7, 9)]
    assert all(part["prompt_cache_breakpoint"] == {"mode": "explicit"} for part in marked)


def test_cache_options_go_only_where_they_are_taken(connect, on_azure, model_server):
    connect(ROSEMARY_MODEL="gpt-5.6").complete(CHAT)
    on_azure("gpt-5.5").complete(CHAT)
    model_server.fail(400, error_body("Unknown parameter: 'prompt_cache_options'."))
    on_azure("gpt-5.6").complete(CHAT)
    sent = ["prompt_cache" in json.dumps(body) for body in model_server.requests]
    assert sent == [False, False, True, False]
