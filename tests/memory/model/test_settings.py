import logging
import subprocess
import sys

import pytest

from memory.model import ModelError, ModelSettings, estimate_tokens
from tests.support.asking import HELLO, failure
from tests.support.standins.model import ModelStandIn

LOCAL = {"ROSEMARY_MODEL": "m", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}
AZURE = {"ROSEMARY_MODEL": "m", "AZURE_OPENAI_ENDPOINT": "http://127.0.0.1:1"}


def read(values):
    return ModelSettings.read(lambda name: values.get(name, ""))


def test_nothing_set_means_no_model():
    assert read({}) is None
    assert read({"ROSEMARY_MODEL": " ", "ROSEMARY_MODEL_TIMEOUT": "5"}) is None


def test_a_key_alone_means_openai():
    settings = read({"ROSEMARY_MODEL": "m", "OPENAI_API_KEY": " key\n"})
    assert (settings.base_url, settings.api_key) == ("https://api.openai.com/v1", "key")


def test_settings_can_key_a_cache_and_show_no_secret():
    values = LOCAL | {"OPENAI_API_KEY": "secret", "OPENAI_BASE_URL": "http://a:secret@127.0.0.1"}
    assert len({read(values), read(values), read(LOCAL)}) == 2
    assert "secret" not in repr(read(values))


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ({"OPENAI_API_KEY": "secret"}, "ROSEMARY_MODEL"),
        (LOCAL | {"ROSEMARY_MODEL": ""}, "ROSEMARY_MODEL"),
        ({"ROSEMARY_MODEL": "m"}, "OPENAI_API_KEY"),
        ({"ROSEMARY_MODEL": "m", "AZURE_OPENAI_API_KEY": "secret"}, "AZURE_OPENAI_ENDPOINT"),
        (AZURE | {"OPENAI_API_KEY": "secret"}, "AZURE_OPENAI_API_KEY"),
        (AZURE | LOCAL, "only one"),
        (LOCAL | {"OPENAI_BASE_URL": "localhost:11434"}, "OPENAI_BASE_URL"),
        (LOCAL | {"OPENAI_BASE_URL": "http://a:secret@127.0.0.1:port"}, "OPENAI_BASE_URL"),
        (LOCAL | {"OPENAI_BASE_URL": "http://[::1"}, "OPENAI_BASE_URL"),
        (LOCAL | {"OPENAI_API_KEY": "“secret”"}, "OPENAI_API_KEY"),
        (LOCAL | {"ROSEMARY_MODEL_TIMEOUT": "soon"}, "ROSEMARY_MODEL_TIMEOUT"),
        (LOCAL | {"ROSEMARY_MODEL_TIMEOUT": "nan"}, "ROSEMARY_MODEL_TIMEOUT"),
        (LOCAL | {"ROSEMARY_MODEL_MAX_TOKENS": "1.5"}, "ROSEMARY_MODEL_MAX_TOKENS"),
        (LOCAL | {"ROSEMARY_MODEL_RETRIES": "-1"}, "ROSEMARY_MODEL_RETRIES"),
        (LOCAL | {"ROSEMARY_MODEL_TEMPERATURE": "3"}, "ROSEMARY_MODEL_TEMPERATURE"),
        (LOCAL | {"ROSEMARY_MODEL_CAP_FIELD": "limit"}, "ROSEMARY_MODEL_CAP_FIELD"),
    ],
)
def test_a_bad_setting_says_what_to_set(values, name):
    with pytest.raises(ModelError, match=name) as caught:
        read(values)
    assert caught.value.kind == "settings"
    assert "secret" not in str(caught.value)


def test_only_configured_parameters_are_sent(connect, model_server):
    connect().complete(HELLO)
    connect(
        ROSEMARY_MODEL_TEMPERATURE="0",
        ROSEMARY_MODEL_CAP_FIELD="max_completion_tokens",
        ROSEMARY_MODEL_MAX_TOKENS="50",
    ).complete(HELLO, max_tokens=900)
    usual = {"model": "stand-in", "messages": HELLO}
    assert model_server.requests == [
        usual | {"max_tokens": 4096},
        usual | {"max_completion_tokens": 50, "temperature": 0},
    ]


def test_a_local_server_needs_no_key(connect, model_server):
    model_server.key = ""
    assert connect().complete(HELLO) == "OK."
    assert "authorization" not in model_server.headers[0]


def test_an_address_copied_with_its_route_works(connect, model_server):
    model = connect(OPENAI_BASE_URL=f"{model_server.url}/chat/completions/")
    assert model.complete(HELLO) == "OK."


@pytest.mark.parametrize(
    ("suffix", "version", "path"),
    [
        ("/", "", "/openai/v1/chat/completions"),
        ("/openai/v1/", "v1", "/openai/v1/chat/completions"),
        ("", "2024-10-21", "/openai/deployments/stand-in/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azure_gets_its_route_and_only_its_own_key(connect, model_server, suffix, version, path):
    model = connect(
        OPENAI_BASE_URL="",
        OPENAI_API_KEY="another-key",
        AZURE_OPENAI_ENDPOINT=model_server.url.removesuffix("/v1") + suffix,
        AZURE_OPENAI_API_KEY=model_server.key,
        OPENAI_API_VERSION=version,
    )
    assert model.complete(HELLO) == "OK."
    assert model_server.paths == [path]
    assert "authorization" not in model_server.headers[0]
    assert "max_completion_tokens" in model_server.requests[0]


@pytest.mark.parametrize(("chosen", "sent"), [("", "2025-03-01-preview"), ("2024-06-01",) * 2])
def test_azure_transcribes_on_the_deployment_route(connect, model_server, chosen, sent):
    model_server.transcript = "Good morning"
    model = connect(
        ROSEMARY_MODEL="my whisper",
        OPENAI_BASE_URL="",
        AZURE_OPENAI_ENDPOINT=model_server.url.removesuffix("/v1"),
        AZURE_OPENAI_API_KEY=model_server.key,
        OPENAI_API_VERSION=chosen,
    )
    assert model.transcribe("a.mp3", b"ID3") == "Good morning"
    route = "/openai/deployments/my%20whisper/audio/transcriptions"
    assert model_server.paths == [f"{route}?api-version={sent}"]


def test_only_azures_openai_route_is_changed_for_audio():
    azure = read(LOCAL | {"OPENAI_BASE_URL": "https://acme.openai.azure.com/openai/v1/"})
    assert "/openai/deployments/m?" in azure.route_audio().base_url
    other = read(LOCAL | {"OPENAI_BASE_URL": "http://127.0.0.1:1/openai/v1"})
    assert other.route_audio() == other


def test_a_password_in_the_address_is_used_and_never_logged(connect, model_server, caplog):
    caplog.set_level(logging.DEBUG)
    model_server.key = ""
    model_server.fail(500)
    _, error = failure(connect(OPENAI_BASE_URL=model_server.url.replace("//", "//me:secret@")))
    assert model_server.headers[0]["authorization"] == "Basic bWU6c2VjcmV0"
    assert "secret" not in f"{error} {caplog.text}"


def test_the_environment_cannot_redirect_or_add_to_a_request(model, model_server, monkeypatch):
    with ModelStandIn() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Route: ambient")
        assert model.complete(HELLO) == "OK."
    assert other.requests == []
    assert "ambient" not in str(model_server.headers)


def test_a_configured_proxy_carries_the_request(connect, model_server):
    with ModelStandIn("By proxy.") as proxy:
        model = connect(ROSEMARY_MODEL_PROXY=proxy.url.removesuffix("/v1"))
        assert model.complete(HELLO) == "By proxy."
    assert proxy.paths == [f"{model_server.url}/chat/completions"]


def test_a_redirect_is_not_followed(model, model_server):
    with ModelStandIn() as other:
        model_server.fail(307, "", headers={"Location": f"{other.url}/chat/completions"})
        assert failure(model)[1].kind == "not_found"
    assert other.requests == []


@pytest.mark.e2e
def test_making_a_model_does_not_import_the_sdk():
    program = "import sys, memory.model as m; m.Model(m.ModelSettings('m')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "memory.model" in modules
    assert "openai" not in modules


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ("", 0, 0),
        ("The quick brown fox jumps over the lazy dog.", 10, 14),
        ("2026-03-14 15:09:26", 14, 19),
        ("我明天下午三点去看牙医", 11, 22),
        ("พรุ่งนี้ฉันจะไปหาหมอฟัน", 23, 46),
        ("\ud83d", 1, 3),
    ],
)
def test_token_estimates_err_high_in_any_script(text, least, most):
    assert least <= estimate_tokens(text) <= most
