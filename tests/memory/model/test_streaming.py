import itertools
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.model import Usage
from tests.support.asking import HELLO, failure
from tests.support.harness import wait_until
from tests.support.standins.model import event

STOP = event(finish_reason="stop")


def test_text_arrives_before_the_answer_ends(model, model_server):
    model_server.reply = "One two three"
    stall = model_server.stall(after=1)
    stream = model.stream(HELLO)
    assert next(stream) == "One"
    stall.release()
    assert list(stream) == [" two", " three"]


def test_closing_the_stream_hangs_up_and_reports_usage(model, model_server):
    model_server.reply = "One two three"
    stall, usage = model_server.stall(after=1), []
    stream = model.stream(HELLO, on_usage=usage.append)
    next(stream)
    stream.close()
    assert stall.abandoned.wait(30)
    assert usage == [Usage(6, 1)]


@pytest.mark.parametrize("size", [1, 2, 5, 1000])
@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("<think>plan</think>\n\nYes.", "Yes."),
        ("A<thinking>b</think>c</thinking>D<thought>e</thought>F", "ADF"),
        ("Yes.<think>never closed </thi", "Yes."),
        ('<think>a</think>{"quote": "<think>"}', '{"quote": "<think>"}'),
        ("1 < 2 <b>and</b> <thin", "1 < 2 <b>and</b> <thin"),
        ("Use `<think>` or\n```\n</think>\n```", "Use `<think>` or\n```\n</think>\n```"),
    ],
)
def test_thinking_is_hidden_however_it_is_split(model, model_server, sent, shown, size):
    pieces = [sent[start : start + size] for start in range(0, len(sent), size)]
    model_server.raw([*map(event, pieces), STOP])
    assert "".join(model.stream(HELLO)) == shown


def test_thinking_that_the_template_opened_is_left_out_of_a_whole_answer(model, model_server):
    model_server.reply = "Let me see.</think>\nYes."
    assert model.complete(HELLO) == "Yes."


def test_chunks_with_missing_or_odd_fields_are_passed_over(model, model_server):
    model_server.raw(
        [
            'data: {"choices": [], "prompt_filter_results": []}\r\n\r\n',
            'data: {"choices": null}\n\n: keep-alive\n\ndata:\n\n',
            'data: {"choices": [{"content_filter_results": {}}], "usage": 3}\n\n',
            'data: {"choices": [{"delta": {"content": null}}]}\n\n',
            event(reasoning_content="plan"),
            event([{"type": "thinking", "text": "plan"}, {"type": "text", "text": "Yes."}]),
            STOP,
        ]
    )
    assert list(model.stream(HELLO)) == ["Yes."]


def test_a_character_split_between_packets_survives(model, model_server):
    sent = event("X", "stop").replace("X", "猫\u2028é").encode()
    model_server.raw([bytes([byte]) for byte in sent])
    assert list(model.stream(HELLO)) == ["猫\u2028é"]


def test_half_a_character_and_empty_messages_do_no_harm(model, model_server):
    model_server.reply = "Hi \ud83d"
    messages = [{"role": "assistant", "content": " "}, {"role": "user", "content": "a\ud83d"}]
    assert model.complete(messages) == "Hi \ufffd"
    assert model_server.prompts() == ["a\ufffd"]


@pytest.mark.parametrize(("cleanly", "kind"), [(True, "server"), (False, "unreachable")])
def test_a_stream_that_ends_early_fails_and_is_not_repeated(connect, model_server, cleanly, kind):
    model_server.reply = "One two three"
    model_server.cut(after=2, cleanly=cleanly)
    usage = []
    text, error = failure(connect(ROSEMARY_MODEL_RETRIES="2"), on_usage=usage.append)
    assert (text, error.kind, error.is_retryable) == ("One two", kind, True)
    assert len(model_server.requests) == 1
    assert usage == [Usage(6, 2)]


def test_a_connection_lost_after_the_finish_loses_nothing(model, model_server):
    def events():
        yield event("Yes.", "stop")
        raise ConnectionAbortedError

    model_server.raw(events())
    assert list(model.stream(HELLO)) == ["Yes."]


def test_an_answer_at_the_cap_is_given_and_then_reported(model, model_server):
    model_server.reply = "One two three"
    text, error = failure(model, max_tokens=2)
    assert (text, error.kind, error.is_retryable) == ("One two", "cut_off", False)


def test_an_endless_answer_is_cut_off(connect, model_server):
    model_server.raw(itertools.repeat(event("again ")))
    text, error = failure(connect(ROSEMARY_MODEL_MAX_TOKENS="10"))
    assert (len(text), error.kind) == (160, "cut_off")


def test_endless_keep_alives_meet_the_deadline(connect, model_server):
    model_server.delay = 0.01
    model_server.raw(itertools.repeat(": PROCESSING\n\n"))
    assert failure(connect(ROSEMARY_MODEL_TIMEOUT="0.1"))[1].kind == "timeout"


def test_silence_times_out_and_is_not_repeated(connect, model_server):
    stall = model_server.stall()
    _, error = failure(connect(ROSEMARY_MODEL_TIMEOUT="0.3", ROSEMARY_MODEL_RETRIES="2"))
    assert error.kind == "timeout"
    assert stall.abandoned.wait(30)
    assert len(model_server.requests) == 1


def test_usage_is_the_servers_count_or_else_an_estimate(model, model_server):
    usage = []
    list(model.stream(HELLO, on_usage=usage.append))
    model.complete(HELLO, on_usage=usage.append)
    model_server.report_usage = False
    model.complete(HELLO, on_usage=usage.append)
    assert usage == [Usage(1, 1), Usage(1, 1), Usage(6, 2)]


def test_streams_share_a_connection(model, model_server):
    def is_reused():
        assert "".join(model.stream(HELLO)) == "OK."
        return len(set(model_server.ports)) < len(model_server.ports)

    wait_until(is_reused)


def test_an_answer_ends_though_its_stream_is_left_open(model, model_server):
    answered = threading.Event()

    def events():
        yield from (event("Hello."), event(finish_reason="stop"), "data: [DONE]\n\n")
        left_open.append(answered.wait(30))

    left_open = []
    model_server.raw(events())
    assert "".join(model.stream(HELLO)) == "Hello."
    answered.set()
    assert wait_until(lambda: left_open) == [True]


def test_threads_get_their_own_answers(model, model_server):
    model_server.reply = lambda body: body["messages"][0]["content"]
    texts = [f"question {number} of many" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        streams = [model.stream([{"role": "user", "content": text}]) for text in texts]
        assert list(pool.map("".join, streams)) == texts


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.e2e
def test_a_forked_child_opens_its_own_connection(model, model_server):
    model.check()
    child = multiprocessing.get_context("fork").Process(target=model.check, daemon=True)
    child.start()
    child.join(60)
    model.check()
    assert child.exitcode == 0
    before, in_child, after = model_server.ports
    assert in_child not in (before, after)
