"""The manifest, and what `rosemary doctor` is told."""

import json
from urllib.parse import parse_qs, urlsplit

import jsonschema
import pytest

from bot.core.options import SetupError
from bot.platforms.slack import setup
from tests.support.harness import free_port


def problems():
    return [finding.text for finding in setup.check() if not finding.ok]


def test_the_manifest_fits_slacks_schema(shared_data):
    schema = shared_data / "platforms/slack-manifest/manifest.schema.1.0.0.json"
    jsonschema.validate(setup.build_manifest(), json.loads(schema.read_text()))


def test_the_manifest_for_guests_declares_no_agent():
    agent, plain = (json.dumps(setup.build_manifest(view)) for view in (True, False))
    for name in ("agent_view", "assistant:write", "agent_session_stopped"):
        assert (name in agent, name in plain) == (True, False)


def test_the_link_carries_the_manifest_with_the_renamed_command(monkeypatch):
    monkeypatch.setenv("SLACK_COMMAND", "recall")
    (carried,) = parse_qs(urlsplit(setup.create_link()).query)["manifest_json"]
    assert json.loads(carried) == setup.build_manifest()
    assert setup.build_manifest()["features"]["slash_commands"][0]["command"] == "/recall"


@pytest.mark.parametrize("name", ["/remind", "/two words", "/" + "a" * 32])
def test_a_command_that_slack_would_reject_is_refused(monkeypatch, name):
    monkeypatch.setenv("SLACK_COMMAND", name)
    with pytest.raises(SetupError, match="SLACK_COMMAND"):
        setup.build_manifest()


def test_a_sound_app_has_no_problems(standin):
    assert problems() == []
    assert "@rosemary in Acme" in setup.check()[0].text


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
@pytest.mark.parametrize("value", ["", "xoxb-mistaken", "xoxb-cut…"])
def test_a_missing_or_bad_token_is_named_but_not_shown(standin, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    (problem,) = problems()
    assert name in problem
    assert not value or value not in problem


def test_swapped_tokens_are_both_named(standin, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", standin.app_token)
    monkeypatch.setenv("SLACK_APP_TOKEN", standin.bot_token)
    bot, app = problems()
    assert "begins with xoxb-" in bot
    assert "begins with xapp-" in app


def test_missing_scopes_are_named(standin):
    standin.scopes -= {"users:read", "im:history"}
    (problem,) = problems()
    assert "lacks im:history, users:read" in problem


def test_no_network_is_not_blamed_on_a_token(standin, monkeypatch):
    monkeypatch.setenv("SLACK_API_URL", f"http://127.0.0.1:{free_port()}/api")
    (problem,) = problems()
    assert problem.startswith("Slack did not answer")
