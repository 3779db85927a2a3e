import pytest

from memory.model import Model, ModelError, ModelSettings
from tests.support.asking import failure

FRANCE = [{"role": "user", "content": "What is the capital of France?"}]


def connect(server, **changes):
    values = server.env | changes
    return Model(ModelSettings.read(lambda name: values.get(name, "")))


def test_an_answer_streams_in_pieces_with_its_usage(llama_server):
    usage = []
    pieces = list(connect(llama_server).stream(FRANCE, on_usage=usage.append))
    assert len(pieces) > 1
    assert "Paris" in "".join(pieces)
    assert [spent.output_tokens >= len(pieces) for spent in usage] == [True]


def test_json_follows_the_schema(llama_server):
    city = {"type": "string", "enum": ["Paris", "Rome"]}
    schema = {
        "type": "object",
        "properties": {"city": city},
        "required": ["city"],
        "additionalProperties": False,
    }
    answer = connect(llama_server).complete_json(FRANCE, schema)
    assert answer in ({"city": "Paris"}, {"city": "Rome"})


def test_the_cap_cuts_an_answer_off(llama_server):
    text, error = failure(connect(llama_server), FRANCE, max_tokens=3)
    assert text
    assert error.kind == "cut_off"


def test_a_prompt_beyond_the_context_is_too_long(llama_server):
    _, error = failure(connect(llama_server), [{"role": "user", "content": "word " * 5000}])
    assert error.kind == "too_long"


def test_check_tells_a_right_key_from_a_wrong_one(llama_server):
    connect(llama_server).check()
    with pytest.raises(ModelError) as caught:
        connect(llama_server, OPENAI_API_KEY="wrong").check()
    assert caught.value.kind == "auth"
