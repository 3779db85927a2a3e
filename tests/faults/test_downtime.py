"""What was said while Rosemary was down, and a backfill that a kill cuts short."""

import pytest

from bot.chat.notices import LATE
from tests.support.bots import answered, connected, platforms
from tests.support.harness import Rosemary, wait_until

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


def test_after_a_kill_a_backfill_resumes_the_gap_is_filled_and_missed_calls_are_answered(tmp_path):
    with platforms() as world:
        slack, guild, people = world.slack, world.discord.guild(), world.people()
        ada, general = guild.owner, guild.channel("general")
        user = people["slack"].user
        channel = slack.channel("general", [user])
        root = slack.write(user, channel, "Slack opening")
        slack.write(user, channel, "Slack reply", root.ts)
        slack.write(user, channel, "Slack past")
        ada.say(general, "Discord past")
        for person in people.values():
            person.say("From before the first start: zero")
        rosemary = Rosemary(tmp_path / "home", world.env | {"DISCORD_MESSAGE_CONTENT": "on"})
        with rosemary.serve() as server:
            connected(server)
            for person in people.values():
                person.say("Hello: one")
                answered(person, "one")
            slack.command(user, channel, "listen on")
            ada.command(general, "listen", "on").wait_for("listen here")
            ada.command(general, "backfill", "all").wait_for("read this channel's past")
            general.wait_for("I have read all")
            held = slack.hold("conversations.replies")
            assert not slack.command(user, channel, "backfill 30 days").only_for
            wait_until(lambda: "Slack past" in rosemary.stored())
            for process in [server.process, *server.descendants()]:
                process.kill()
            server.process.wait()
            held.set()
            wait_until(lambda: not slack.connected)

            slack.write(user, channel, "Slack gap")
            ada.say(general, "Discord gap")
            slack.write(user, channel, f"<@{slack.bot}> Slack call")
            ada.mention(general, "Discord call")
            for person in people.values():
                person.say("Are you there: two")
                person.say("Hello again: three")
            server.start()
            for person in people.values():
                answered(person, "one", "two", "three")
                wait_until(lambda p=person: [LATE in t for t in p.shown()] == [False, True, True])
            assert "You said call" in general.wait_for(LATE).content
            said = [f"{p} {w}" for p in ("Slack", "Discord") for w in ("past", "gap", "call")]
            said += ["Slack opening", "Slack reply"]
            wait_until(lambda: all(text in rosemary.stored() for text in said))
            wait_until(lambda: any("I have read all" in post.text for post in list(slack.posts)))

            connected(server.restart())
            for person in people.values():
                person.say("Life goes on: four")
                answered(person, "one", "two", "three", "four")
            assert [rosemary.stored().count(text) for text in said] == [1] * len(said)
            assert rosemary.stored().count("You said call") == 2
