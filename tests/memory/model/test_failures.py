import logging
import pickle
import socket
import traceback

import pytest

from memory.model import ModelError
from tests.support.asking import HELLO, failure
from tests.support.standins.model import error_body, event

NOW = {"Retry-After": "0"}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (401, error_body("PRIVATE", "invalid_api_key"), "auth"),
        (400, [{"error": {"code": 400, "message": "API key not valid. PRIVATE"}}], "auth"),
        (402, error_body("PRIVATE", 402), "quota"),
        (429, error_body("PRIVATE", "other", type="insufficient_quota"), "quota"),
        (429, error_body("PRIVATE", "credit_balance_exhausted"), "quota"),
        (429, error_body("PRIVATE", "project_spend_limit_exceeded"), "quota"),
        (400, error_body("Your credit balance is too low to access the API. PRIVATE"), "quota"),
        (400, error_body("You have reached your specified API usage limits. PRIVATE"), "quota"),
        (429, error_body("PRIVATE", "rate_limit_exceeded"), "rate_limit"),
        (429, error_body("PRIVATE", "slow_down"), "rate_limit"),
        (404, {"error": "model PRIVATE not found"}, "not_found"),
        (400, error_body("PRIVATE", "context_length_exceeded"), "too_long"),
        (413, "<html>PRIVATE</html>", "too_long"),
        (400, error_body("PRIVATE", "content_filter"), "refused"),
        (422, {"detail": [{"input": "PRIVATE"}]}, "refused"),
        (502, "<html>PRIVATE</html>", "server"),
        (504, "PRIVATE", "timeout"),
        (200, "<html>PRIVATE</html>", "malformed"),
        (200, error_body("PRIVATE", 402), "quota"),
        (200, {"choices": [{"error": {"code": 502, "message": "PRIVATE"}}]}, "server"),
    ],
)
def test_errors_are_named_without_the_servers_words(
    model, model_server, caplog, status, body, kind
):
    caplog.set_level(logging.DEBUG)
    model_server.fail(status, body)
    usage = []
    _, error = failure(model, on_usage=usage.append)
    assert (error.kind, usage) == (kind, [])
    told = f"{error!r} {traceback.format_exception(error)} {caplog.text}"
    assert "PRIVATE" not in told
    assert model_server.key not in told
    assert "Hello" not in told


@pytest.mark.parametrize(
    ("events", "text", "kind"),
    [
        ([event("So"), 'data: {"error": {"code": 429}}\n\n'], "So", "rate_limit"),
        ([event("So"), "data: {broken\n\n"], "So", "malformed"),
        ([event("So", "content_filter")], "So", "refused"),
        ([event(refusal="No.", finish_reason="stop")], "", "refused"),
        ([event(" \n", "stop")], "", "empty"),
        ([event("<think>hm", "stop")], "", "empty"),
    ],
)
def test_a_failure_inside_a_stream_follows_the_text(model, model_server, events, text, kind):
    model_server.raw(events)
    shown, error = failure(model)
    assert (shown, error.kind) == (text, kind)


def test_a_stopped_server_is_unreachable(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        model = connect(OPENAI_BASE_URL=f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
        assert failure(model)[1].kind == "unreachable"


def test_passing_trouble_is_retried(connect, model_server):
    model_server.fail(429, headers=NOW)
    model_server.fail(503, headers={"retry-after-ms": "1"})
    usage = []
    assert connect(ROSEMARY_MODEL_RETRIES="").complete(HELLO, on_usage=usage.append) == "OK."
    assert (len(model_server.requests), len(usage)) == (3, 1)


def test_a_stream_that_breaks_before_any_text_is_retried(connect, model_server):
    model_server.cut(after=0)
    assert list(connect(ROSEMARY_MODEL_RETRIES="1").stream(HELLO)) == ["OK."]


@pytest.mark.parametrize(
    ("status", "body", "headers", "requests"),
    [
        (500, None, NOW, 3),
        (429, None, {"Retry-After": "3600"}, 1),
        (429, error_body("Pay up.", "insufficient_quota"), NOW, 1),
        (401, None, NOW, 1),
    ],
)
def test_retries_stop_when_they_cannot_help(connect, model_server, status, body, headers, requests):
    model_server.fail(status, body, headers=headers, times=9)
    failure(connect(ROSEMARY_MODEL_RETRIES=""))
    assert len(model_server.requests) == requests


def test_check_passes_a_talkative_model_and_fails_a_wrong_key(connect, model_server):
    model_server.reply = "word " * 100
    connect().check()
    with pytest.raises(ModelError, match="API key"):
        connect(OPENAI_API_KEY="wrong").check()


def test_an_error_can_cross_between_processes():
    copy = pickle.loads(pickle.dumps(ModelError("server", "It broke.")))
    assert (copy.kind, str(copy), copy.is_retryable) == ("server", "It broke.", True)
