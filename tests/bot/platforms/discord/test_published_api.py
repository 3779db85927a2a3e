"""The bot and the stand-in against Discord's OpenAPI description and recorded traffic."""

import json

import pytest
from jsonschema import Draft202012Validator

from bot.events import Place
from bot.platforms.discord import history
from bot.platforms.discord.directory import connect
from tests.support.harness import wait_until
from tests.support.standins.discord.rest import ROUTES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def spec(shared_data):
    return json.loads((shared_data / "platforms/discord-openapi/openapi.json").read_bytes())


def violations(spec, exchange):
    method, path = exchange.route.split()
    operation = spec["paths"][path][method.lower()]
    parts = [(operation["responses"][str(exchange.status)], exchange.reply)]
    if exchange.body is not None and "file" not in exchange.body:  # An upload isn't JSON.
        # The SDK sends ids as numbers, which Discord accepts and its description doesn't.
        body = json.loads(json.dumps(exchange.body), parse_int=lambda n: n if n[15:] else int(n))
        parts.append((operation["requestBody"], body))
    for part, value in parts:
        if value is not None:
            schema = part["content"]["application/json"]["schema"]
            validator = Draft202012Validator(schema | {"components": spec["components"]})
            yield from (f"{exchange.route}: {e.message}" for e in validator.iter_errors(value))


def test_every_route_is_used_and_answered_as_described(
    spec, discord, model, general, ada, monkeypatch
):
    model.reply = "First words, and then the rest."
    stall = model.stall(after=2)
    ada.mention(general, "hello")
    general.wait_for("First")
    stall.release()
    general.wait_for("the rest.")
    ada.mention(general, "memory help")
    ada.dms.wait_for("search")
    stall = model.stall()
    ada.dm("hello")
    wait_until(lambda: ada.dms.typing)
    stall.release()
    general.guild.owner.command(general, "listen")
    general.wait_for("asked me to listen")
    general.guild.owner.command(general, "answers", "on")
    general.wait_for("automatic answers on")
    asked = general.guild.owner.say(general, "What is the office wifi password?")
    general.guild.join("Cy").say(general, "It is on the fridge", asked)
    again = ada.say(general, "What's the password for the office wifi?")
    wait_until(lambda: discord.channels.get(again.id)).wait_for("fridge")
    ada.press(ada.command(general, "remind", "in 1 day to rest").wait_for(), "Cancel").wait_for()
    ada.dm("Remind me in 1 day to rest")
    wait_until(lambda: ada.dms.wait_for("I'll remind").buttons)
    assert ada.suggestions(general, "remind", "")

    for name, value in discord.env.items():
        monkeypatch.setenv(name, value)
    directory, thread = connect(), general.thread("plans", private_to=[ada])
    assert general.guild.id in directory.list_teams()
    assert directory.get_readers(general.guild.id, [thread.id], about=ada.id)
    directory.close()
    reader, cursor = history.connect(), ""
    ada.say(old := general.thread("old"), "hello"), old.archive()
    place = Place("discord", general.guild.id, general.id)
    while cursor := reader.read_page(place, None, cursor).cursor:
        pass
    assert reader.read_linked(general.replies[0].link)
    reader.close()

    answered = [exchange for exchange in discord.requests() if exchange.status < 300]
    shapes = {(e.route, str(e.reply).count(":"), len(e.body or ())): e for e in answered}
    unused = ROUTES.keys() - {exchange.route for exchange in answered}
    one_message = "/channels/{channel_id}/messages/{message_id}"
    assert unused <= {f"DELETE {one_message}"}
    assert [problem for e in shapes.values() for problem in violations(spec, e)] == []


def test_recorded_mentions_are_answered_and_other_recorded_traffic_is_not(
    shared_data, ask, discord, model
):
    recorded = json.loads((shared_data / "platforms/recorded-chat/discord.json").read_bytes())
    ids = recorded["metadata"]
    (role,) = recorded["gatewayRoleMention"]["data"]["mention_roles"]
    guild = discord.guild(id=ids["guildId"], bot_role_id=role)
    channel = guild.channel("general", id=ids["channelId"])
    user = guild.join(discord.user("Test User", id=ids["userId"]))
    asked = len(model.requests)

    for name, event in recorded.items():
        if name.startswith("gateway"):
            discord.gateway.dispatch(event["type"].removeprefix("GATEWAY_"), event["data"])
    wait_until(lambda: len(channel.replies) == 3)
    prompt = ask(user, channel, "That is all")

    assert len(model.requests) == asked + 4
    assert "AI Still there?" in prompt
    assert ids["botId"] not in prompt
    assert role not in prompt
    guild.kick_bot()
