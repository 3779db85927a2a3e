import itertools
from types import SimpleNamespace

import pytest

from tests.support.harness import Rosemary
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.discord.servers import wait_for
from tests.support.standins.model import ModelStandIn

RECORDED_BOT = "1457469483726668048"  # The id in the recorded payloads.


@pytest.fixture
def own_discord(monkeypatch):
    """A stand-in with no bot connected, which this process is pointed at."""
    with DiscordStandIn() as discord:
        for name, value in discord.env.items():
            monkeypatch.setenv(name, value)
        yield discord


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """One `rosemary serve` for all the tests here, each of which has a server of its own."""
    with DiscordStandIn(RECORDED_BOT) as discord, ModelStandIn(upkeep_apart=True) as model:
        env = discord.env | model.env | {"ROSEMARY_RATE_LIMIT": 0}
        with Rosemary(tmp_path_factory.mktemp("discord") / "home", env).serve() as server:
            server.wait_for("Invite it")
            yield SimpleNamespace(discord=discord, model=model, server=server)


@pytest.fixture
def discord(running):
    return running.discord


@pytest.fixture
def model(running):
    running.model.reply = "OK."
    return running.model


@pytest.fixture
def guild(running):
    guild = running.discord.guild()
    yield guild
    guild.kick_bot()
    print(running.server.output[-5000:])


@pytest.fixture
def general(guild):
    return guild.channel("general")


@pytest.fixture
def ada(guild):
    return guild.join("Ada")


@pytest.fixture
def bob(guild):
    return guild.join("Bob")


@pytest.fixture
def ask(model):
    """Address the bot, wait for its answer, and return all that the model was given."""
    numbers = itertools.count()

    def ask(user, channel, text, saying=""):
        model.reply = answer = f"{saying}Answer number {next(numbers)}."
        asked = user.mention(channel, text) if channel.guild else user.dm(text)
        # An earlier message that is still waiting gets the same answer.
        wait_for(lambda: [r for r in channel.replies if r.reply_to in (asked, None)], answer)
        return model.prompts()[-1]

    return ask
