import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from memory.errors import InvalidInput
from memory.formats.layout import Space
from memory.index.embeddings.embedder import (
    BACKLOG,
    DEFAULT_MODEL,
    EmbeddingsUnavailable,
    create_from_setting,
)
from memory.index.rows import hash_text
from memory.spaces import lookup
from memory.upkeep import forgetting

ANN = Space.person("ann")
SAID = ["I adopted a greyhound", "The invoice is overdue", "We are repainting the kitchen"]


def chosen(value, **settings):
    return create_from_setting(value, lambda name: settings.get(name, ""))


@pytest.fixture
def service(model_server):
    return chosen("openai:small", **model_server.env)


def pending(memory):
    return lookup.compute_stats(memory.catalog, [ANN]).pending


def test_the_setting_is_checked():
    assert chosen("off") is None
    assert chosen("").name == DEFAULT_MODEL
    for wrong in ("minilm", "openai:", "openai:small", "http://127.0.0.1/v1"):
        with pytest.raises(InvalidInput, match="ROSEMARY_EMBEDDINGS"):
            chosen(wrong)


def test_a_model_in_a_folder_finds_by_meaning(opened, tmp_path, local_model):
    folder = tmp_path / "model"
    with pytest.raises(EmbeddingsUnavailable, match=r"tokenizer\.json"):
        chosen(str(folder)).prepare()
    folder.mkdir()
    for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(DEFAULT_MODEL, file, local_files_only=True), folder)
    memory = opened(chosen(str(folder)))
    memory.talk(*SAID)
    memory.embed()
    assert memory.texts("what dog do I have?")[0] == SAID[0]


def test_a_message_is_found_before_it_is_embedded(opened, local_model):
    memory = opened(local_model)
    memory.talk(*SAID)
    memory.embed()
    memory.talk("The kitchen tap is dripping")
    assert memory.relevant("which tap is dripping?")[0] == "The kitchen tap is dripping"


def test_search_goes_on_while_a_new_model_catches_up(opened, local_model, service):
    before = opened(local_model)
    before.talk(*SAID)
    before.embed()
    after = opened(service)
    assert (pending(after), after.texts("invoice")[0]) == (3, SAID[1])
    after.embed()
    assert pending(after) == 0
    assert "close in meaning" in after.hits("invoice overdue")[0].reasons
    with after.catalog.open_index(ANN) as index:
        index.save()
    assert len(list(after.home.rglob("*.vectors"))) == 1


def test_a_backlog_is_embedded_newest_first_whatever_order_it_was_stored_in(
    opened, service, model_server
):
    memory = opened(service)
    for day in (9, 8, 7):  # As a backfill stores them.
        lines = [f"Note {number} of day {day}" for number in range(service.batch_size)]
        memory.talk(*lines, at=f"2025-03-0{day}T12:00")
    memory.embed()
    days = [{text[-1] for text in request["input"]} for request in model_server.requests]
    assert days == [{"9"}, {"8"}, {"7"}]


def test_two_workers_on_one_backlog_embed_each_text_once(opened, service, model_server):
    notes = [f"Note {number}" for number in range(4 * service.batch_size)]
    opened().talk(*notes)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda memory: memory.embed(), [opened(service), opened(service)]))
    asked = [text for request in model_server.requests for text in request["input"]]
    assert sorted(asked) == sorted(notes)


def test_a_vector_owes_nothing_to_the_texts_that_it_was_embedded_with(local_model):
    texts = [f"{SAID[number % 3]} {'again ' * number}" for number in range(2 * BACKLOG)]
    for text, among_others in zip(texts, local_model.embed(texts), strict=True):
        (alone,) = local_model.embed([text])
        assert alone.vector.tobytes() == among_others.vector.tobytes()
        assert alone.tokens == among_others.tokens


def test_a_refusing_service_leaves_keyword_search(opened, model_server):
    # The chat model's key must not go to an address that was given for embeddings.
    settings = model_server.env | {"ROSEMARY_EMBEDDINGS_URL": model_server.url}
    memory = opened(chosen("openai:small", **settings))
    memory.talk(*SAID)
    with pytest.raises(EmbeddingsUnavailable, match="401"):
        memory.embed()
    assert [memory.texts("invoice")[0] for _ in range(3)] == [SAID[1]] * 3
    assert len(model_server.requests) == 2
    assert not any("authorization" in headers for headers in model_server.headers)


def test_the_cache_keeps_no_trace_of_what_is_forgotten(opened, local_model, service):
    secret = "Hi Zebulon, the password hint is quokka"
    memory = opened(local_model)
    gone = memory.talk(*SAID, f"Xanthe: {secret}")[-1]
    memory.embed()
    traces = [b"quokka", b"zebulon", b"Xanthe", local_model.embed([secret])[0].tokens[:48]]
    traces += [hash_text(secret).to_bytes(8, order) for order in ("big", "little")]

    def left(memory):
        with memory.catalog.open_index(ANN) as index:
            index.save()
        cache = b"".join(map(Path.read_bytes, filter(Path.is_file, index.folder.iterdir())))
        return [trace for trace in traces if trace in cache]

    assert left(memory) == traces
    forgetting.forget(memory.catalog, [gone])
    assert left(opened(service)) == []  # Even when another model has taken over.
    assert opened(local_model).texts("what dog do I have?")[0] == SAID[0]


@pytest.mark.parametrize("name", ["*.tokens", "*.vectors"])
def test_a_damaged_cache_still_answers(opened, local_model, name):
    memory = opened(local_model)
    memory.talk(*SAID)
    memory.embed()
    for path in memory.home.rglob(name):
        path.write_bytes(path.read_bytes()[:-100][::-1])
    assert opened(local_model).texts("invoice")[0] == SAID[1]


def test_a_vector_damaged_past_use_is_made_again_and_spoils_no_other(opened, local_model):
    memory = opened(local_model)
    memory.talk(*SAID)
    memory.embed()
    (path,) = memory.home.rglob("*.vectors")
    path.write_bytes(path.read_bytes()[:-100] + b"\xff" * 100)
    memory = opened(local_model)
    assert memory.relevant("what dog do I have?") == [SAID[0]]
    assert pending(memory) == 1
    memory.embed()
    assert pending(opened(local_model)) == 0


def test_a_service_gets_a_changed_key_but_not_that_of_another_address(model_server):
    settings = model_server.env | {"OPENAI_API_KEY": "revoked"}
    service = create_from_setting("openai:small", lambda name: settings.get(name, ""))
    with pytest.raises(EmbeddingsUnavailable, match="401"):
        service.embed(SAID)
    settings["OPENAI_API_KEY"] = model_server.key
    assert len(service.embed(SAID)) == len(SAID)
    for elsewhere in ("http://127.0.0.1:1/v1", "no address"):
        settings |= {"OPENAI_BASE_URL": elsewhere, "OPENAI_API_KEY": "another's"}
        assert len(service.embed(SAID)) == len(SAID)
