"""Connections that drop, rate limits, repeated events and a model that is away."""

import pytest

from tests.support.bots import answered, connected, platforms
from tests.support.harness import Rosemary, wait_until

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


def test_both_bots_ride_out_drops_limits_repeats_and_a_failing_model(tmp_path):
    with platforms() as world, Rosemary(tmp_path / "home", world.env).serve() as server:
        connected(server)
        discord, slack, people = world.discord, world.slack, world.people()

        discord.gateway.drop()
        people["discord"].say("Said while the socket is down: one")
        slack.drop()
        slack.wait_until_connected(2)
        people["slack"].say("Said after it came back: one")

        for person in people.values():
            answered(person, "one")
        discord.fail("POST /channels", 429, times=3)
        slack.fail("chat.postMessage", "ratelimited", times=2)
        for person in people.values():
            person.repeat(person.say("Delivered twice, and rate limited: two"))
            answered(person, "one", "two")

        for person in people.values():
            world.model.fail(503)
            person.say("My wombat is Gus")
            wait_until(lambda person=person: "Your message is saved" in person.shown()[-1])
            person.say("Who is my wombat: three")
            wait_until(lambda person=person: "You said three" in person.shown()[-1])
            assert "Gus" in world.model.prompts()[-1]
            assert len(person.shown()) == 4
        assert server.rosemary.stored().count("Delivered twice") == 2
        assert slack.violations == []


def test_a_bot_that_discord_tells_to_shard_answers_on_every_shard(tmp_path):
    with platforms() as world:
        discord = world.discord
        discord.gateway.shards = 2
        guilds = [discord.guild(id=str((1000 + shard) << 22)) for shard in range(2)]
        with Rosemary(tmp_path / "home", world.env).serve(role="bots") as server:
            server.wait_for("Discord: ready - rosemary is in 3 servers")
            discord.gateway.interrupt()
            for guild in guilds:
                channel = guild.channel("general")
                guild.join("Ada").mention(channel, "hello")
                channel.wait_for("You said hello")
                assert len(channel.replies) == 1
            assert (discord.gateway.identified, discord.gateway.resumed) == (2, 2)
