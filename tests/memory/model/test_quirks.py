import pytest

from memory.model import ModelError, Usage
from tests.support.asking import CITY, HELLO, failure
from tests.support.standins.model import error_body, event


def unsupported(name):
    return error_body(f"Unsupported parameter: '{name}'.", "unsupported_parameter", name)


def formats(server):
    return [body.get("response_format", {}).get("type") for body in server.requests]


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("max_tokens", unsupported("max_tokens")),
        ("temperature", error_body("Only 1 is supported.", "unsupported_value", "temperature")),
        ("stream_options", [{"error": {"code": 400, "message": 'Unknown name "stream_options"'}}]),
        ("stream", error_body("You must be verified to stream.", "unsupported_value", "stream")),
    ],
)
def test_a_refused_parameter_is_not_sent_again(connect, model_server, name, refusal):
    model = connect(ROSEMARY_MODEL_TEMPERATURE="0.2")
    model_server.fail(400, refusal)
    assert [*model.stream(HELLO), *model.stream(HELLO)] == ["OK.", "OK."]
    assert [name in body for body in model_server.requests] == [True, False, False]


def test_the_cap_is_renamed_before_it_is_dropped(model, model_server):
    model_server.fail(400, unsupported("max_tokens"))
    model_server.fail(400, unsupported("max_completion_tokens"))
    model.complete(HELLO)
    caps = [[name for name in body if name.startswith("max_")] for body in model_server.requests]
    assert caps == [["max_tokens"], ["max_completion_tokens"], []]


def test_a_change_that_did_not_help_is_not_kept(model, model_server):
    model_server.fail(400, unsupported("max_tokens"), times=2)
    assert failure(model)[1].kind == "refused"
    model.complete(HELLO)
    assert "max_tokens" in model_server.requests[-1]


def test_a_cap_that_overfills_the_context_is_dropped_for_one_call(model, model_server):
    message = "'max_tokens' is too large: 4096. This model's maximum context length is 4096."
    model_server.fail(400, {"object": "error", "message": message, "code": 400})
    model.complete(HELLO)
    model.complete(HELLO)
    assert ["max_tokens" in body for body in model_server.requests] == [True, False, True]


def test_a_model_that_thinks_past_a_small_cap_gets_the_full_one(model, model_server):
    model_server.reply = "<think>a b c d</think> Yes."
    usage = []
    assert model.complete(HELLO, max_tokens=2, on_usage=usage.append) == "Yes."
    assert model.complete(HELLO, max_tokens=2) == "Yes."
    assert [body["max_tokens"] for body in model_server.requests] == [2, 4096, 4096]
    assert usage == [Usage(2, 7)]


def test_thinking_past_the_full_cap_names_the_setting(model, model_server):
    model_server.raw(event(reasoning="hm", finish_reason="length"))
    _, error = failure(model)
    assert error.kind == "empty"
    assert "ROSEMARY_MODEL_MAX_TOKENS" in str(error)


def test_a_strict_chat_template_gets_alternating_turns(model, model_server):
    model_server.fail(500, error_body("Conversation roles must alternate user/assistant"))
    messages = [{"role": "system", "content": "Be brief."}, *HELLO, *HELLO]
    assert model.complete(messages) == "OK."
    merged = {"role": "user", "content": "Be brief.\n\nHello\n\nHello"}
    assert model_server.requests[-1]["messages"] == [merged]
    assert messages[0] == {"role": "system", "content": "Be brief."}


@pytest.mark.parametrize(
    ("refusals", "sent"),
    [
        (0, ["json_schema", "json_schema"]),
        (1, ["json_schema", "json_object", "json_object"]),
        (2, ["json_schema", "json_object", None, None]),
    ],
)
def test_json_falls_back_and_remembers_what_worked(model, model_server, refusals, sent):
    model_server.reply = '{"city": "Oslo"}'
    model_server.fail(400, error_body("Invalid argument."), times=refusals)
    assert model.complete_json(HELLO, CITY) == model.complete_json(HELLO, CITY) == {"city": "Oslo"}
    assert formats(model_server) == sent
    assert all('"city"' in prompt for prompt in model_server.prompts())


@pytest.mark.parametrize(
    ("status", "code"), [(400, "context_length_exceeded"), (400, "content_filter"), (500, None)]
)
def test_other_errors_do_not_give_up_the_schema(model, model_server, status, code):
    model_server.fail(status, error_body("No.", code))
    with pytest.raises(ModelError):
        model.complete_json(HELLO, CITY)
    assert formats(model_server) == ["json_schema"]


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"city": "Os}lo"}\n```',
        'Sure {thing}! For {"a": 1} it is {"city": "Os}lo"}. Anything else? {',
        '<think>{"city": "Rome"}</think>{"city": "Os}lo"}',
        'The form is {"city": "..."}, so: {"city": "Os}lo"}',
    ],
)
def test_json_is_found_amid_other_text(model, model_server, reply):
    model_server.reply = reply
    assert model.complete_json(HELLO, CITY) == {"city": "Os}lo"}


@pytest.mark.parametrize(
    "reply",
    ["Oslo", '["Oslo"]', '{"city": "Os', '{"town": "Oslo"}', '{"city": 3}', '{"a":' * 1500],
    ids=lambda reply: reply[:16],
)
def test_an_answer_in_the_wrong_form_is_malformed(model, model_server, reply):
    model_server.reply = reply
    with pytest.raises(ModelError) as caught:
        model.complete_json(HELLO, CITY)
    assert caught.value.kind == "malformed"


@pytest.mark.parametrize("reply", ['{"facts": [{}, {"text": ', '{"properties": {"facts": []}}'])
def test_a_fragment_or_an_echo_is_not_taken_for_the_answer(model, model_server, reply):
    model_server.reply = reply
    with pytest.raises(ModelError, match="form"):
        model.complete_json(HELLO, {"properties": {"facts": {"type": "array"}}})


def test_a_small_cap_that_is_refused_as_reached_gives_way_to_the_full_one(connect, model_server):
    model_server.reply = '{"city": "Oslo"}'
    connect(ROSEMARY_MODEL="gpt-5").check()
    assert connect(ROSEMARY_MODEL="gpt-5").complete_json(HELLO, CITY, max_tokens=60)["city"]
    assert [body["max_tokens"] for body in model_server.requests] == [16, 4096, 60, 4096]
    assert formats(model_server)[-1] == "json_schema"
    _, error = failure(connect(ROSEMARY_MODEL="gpt-5", ROSEMARY_MODEL_MAX_TOKENS="50"))
    assert "ROSEMARY_MODEL_MAX_TOKENS" in str(error)
