import pytest

from bot.access import platforms
from bot.core import status
from bot.platforms import adapters
from tests.support.harness import Rosemary, free_port
from tests.support.standins.discord.servers import HISTORY, SEND, VIEW

pytestmark = pytest.mark.slow


def problems():
    return " ".join(finding.text for finding in adapters.check("discord") if not finding.ok)


def test_a_bot_in_no_server_is_given_its_invite_link(own_discord):
    assert f"client_id={own_discord.bot.id}&scope=bot+applications.commands" in problems()
    assert "permissions=309237763072" in problems()
    own_discord.guild()
    assert problems() == ""


def test_a_missing_permission_is_named(own_discord):
    own_discord.guild("Acme", everyone=VIEW).bot_role.set(SEND | HISTORY)
    assert "In Acme the bot lacks Send Messages in Threads:" in problems()


def test_the_intent_is_missed_only_when_it_is_wanted(own_discord, monkeypatch):
    own_discord.guild()
    assert "intent is on" in str(adapters.check("discord"))
    own_discord.content_intent = False
    assert problems() == ""
    assert "switch it on" in str(adapters.check("discord"))
    monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "on")
    assert "Message Content intent" in problems()


def test_listening_follows_what_the_bot_found_unless_it_is_switched_off(home, monkeypatch):
    assert "not connected" in platforms.find_listen_problem("discord")
    status.note_overhearing("discord", False)
    assert "DISCORD_MESSAGE_CONTENT" in platforms.find_listen_problem("discord")
    status.note_overhearing("discord", True)
    assert platforms.find_listen_problem("discord") == ""
    monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "off")
    assert "DISCORD_MESSAGE_CONTENT" in platforms.find_listen_problem("discord")


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("DISCORD_BOT_TOKEN", "", "DISCORD_BOT_TOKEN is not set"),
        ("DISCORD_BOT_TOKEN", "revoked", "Discord refused DISCORD_BOT_TOKEN"),
        ("DISCORD_BOT_TOKEN", "two\nlines", "Discord refused DISCORD_BOT_TOKEN"),
        ("DISCORD_GATEWAY_URL", "127.0.0.1", "DISCORD_GATEWAY_URL is not an address"),
    ],
)
def test_a_bad_setting_is_named(own_discord, monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)
    assert advice in problems()


def test_an_unreachable_service_is_named(own_discord, monkeypatch):
    monkeypatch.setenv("DISCORD_API_URL", f"http://127.0.0.1:{free_port()}")
    assert "could not be reached" in problems()


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({"DISCORD_BOT_TOKEN": "revoked-token"}, "reset the token"),
        ({"DISCORD_MESSAGE_CONTENT": "on"}, "refuses the Message Content intent"),
    ],
)
@pytest.mark.e2e
def test_a_refused_start_gets_one_sentence_and_no_retry(own_discord, tmp_path, env, advice):
    own_discord.content_intent = False
    done = Rosemary(tmp_path / "home", own_discord.env | env).run("bots", check=False)
    output = done.stdout + done.stderr
    assert done.returncode != 0
    assert output.count(advice) == 1
    assert "Traceback" not in output
    assert "revoked-token" not in output
