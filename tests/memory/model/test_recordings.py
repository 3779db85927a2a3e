"""Replays what real services sent, as recorded by the pydantic-ai project."""

import openai
import pytest
import yaml

from memory.model import ModelError, Usage
from tests.support.asking import CITY, HELLO, failure


@pytest.fixture
def recording(shared_data):
    def load(name, index=0):
        path = shared_data / "platforms" / "recorded-llm" / f"{name}.yaml"
        return yaml.safe_load(path.read_text(encoding="utf-8"))["interactions"][index]

    return load


@pytest.fixture
def replay(recording, model_server):
    def replay(name, index=0):
        response = recording(name, index)["response"]
        if "parsed_body" in response:
            model_server.fail(response["status"]["code"], response["parsed_body"])
        else:
            model_server.raw(response["body"]["string"])

    return replay


@pytest.fixture
def sdk(model_server):
    with openai.OpenAI(
        base_url=model_server.url,
        api_key=model_server.key,
        http_client=openai.DefaultHttpx2Client(trust_env=False),
    ) as client:
        yield client


@pytest.mark.parametrize(
    ("name", "index", "text", "tokens"),
    [
        ("test_azure_provider_call", 0, "The capital of France is **Paris**.", (14, 9)),
        ("test_run_stream_sync_streams_real_model", 1, "The capital of the UK is London.", (78, 9)),
        ("test_openrouter_streaming_reasoning", 0, "2 + 2 = 4", (43, 36)),
        (
            "test_compatible_api_with_tool_calls_without_id",
            1,
            "The current time is Noon.",
            (66, 34),
        ),
    ],
)
def test_recorded_answers_are_read(model, replay, name, index, text, tokens):
    replay(name, index)
    usage = []
    assert "".join(model.stream(HELLO, on_usage=usage.append)) == text
    assert usage == [Usage(*tokens)]


def test_ollamas_json_is_read_without_its_reasoning(model, replay):
    replay("test_ollama_local_native_output_uses_json_schema")
    assert model.complete_json(HELLO, CITY) == {"city": "Paris", "country": "France"}


def test_openais_refusal_of_a_system_message_is_worked_around(model, model_server, replay):
    replay("test_openai_o1_mini_system_role[system]")
    assert model.complete([{"role": "system", "content": "Be brief."}, *HELLO]) == "OK."
    assert [message["role"] for message in model_server.requests[1]["messages"]] == ["user"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("test_openrouter_errors_raised", "rate_limit"),
        ("test_openrouter_stream_error", "empty"),
        ("TestOpenAI.test_embed_error", "not_found"),
        ("test_compatible_api_with_tool_calls_without_id", "empty"),
    ],
)
def test_recorded_failures_are_named(model, replay, name, kind):
    replay(name)
    text, error = failure(model)
    assert (text, error.kind) == ("", kind)


def test_a_streaming_request_has_the_fields_that_openrouter_took(connect, model_server, recording):
    accepted = recording("test_openrouter_stream_error")["request"]["parsed_body"]
    model = connect(
        ROSEMARY_MODEL=accepted["model"], ROSEMARY_MODEL_CAP_FIELD="max_completion_tokens"
    )
    list(model.stream(accepted["messages"], max_tokens=10))
    assert model_server.requests == [accepted]


def test_the_stand_in_takes_a_request_that_openai_took(sdk, recording):
    body = recording("test_run_stream_sync_streams_real_model", 1)["request"]["parsed_body"]
    *chunks, last = sdk.chat.completions.create(**body)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "OK."
    assert (last.choices, last.usage.completion_tokens) == ([], 1)


def test_the_stand_in_refuses_an_unknown_role(model):
    with pytest.raises(ModelError, match="400"):
        model.complete([{"role": "narrator", "content": "Hello"}])


def test_the_stand_in_embeds_the_same_words_the_same_way(sdk):
    answer = sdk.embeddings.create(model="e", input=["red fox", "Fox, red", "tax form"])
    first, second, third = (item.embedding for item in answer.data)
    assert first == second != third
