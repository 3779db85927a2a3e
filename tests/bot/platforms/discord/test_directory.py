"""The directory over REST, as the site and the command line use it."""

import random
from itertools import product

import pytest

from bot.access.directory import Member, Unreachable
from bot.platforms.discord.directory import connect
from tests.support.harness import wait_until
from tests.support.standins.discord.servers import (
    ADMINISTRATOR,
    HISTORY,
    MANAGE_MESSAGES,
    MANAGE_THREADS,
    VIEW,
)


@pytest.fixture
def directory(own_discord):
    directory = connect()
    yield directory
    directory.close()


def reads(directory, channel, user):
    member = directory.get_member(channel.guild.id, user.id)
    gates = directory.get_readers(channel.guild.id, [channel.id], about=user.id).get(channel.id)
    return bool(member and gates) and all(gate.admits(member) for gate in gates)


def random_guild(discord, rng):
    """With a member for every combination of roles."""

    def some(chance):
        return sum(bit for bit in (VIEW, HISTORY, MANAGE_MESSAGES) if rng.random() < chance)

    def granted(chance):
        return some(chance) | ADMINISTRATOR * (rng.random() < 0.05)

    guild = discord.guild(everyone=granted(0.6))
    roles = [guild.role(name, granted(0.4)) for name in "abc"]
    for held in product([0, 1], repeat=3):
        guild.join("someone", *(role for role, has in zip(roles, held, strict=True) if has))
    for number in range(8):
        channel = guild.channel(f"channel-{number}")
        targets = [guild.everyone, guild.bot_role, *roles, *rng.sample(list(guild.members), 2)]
        for who in rng.sample(targets, rng.randint(0, 5)):
            channel.overwrite(who, allow=some(0.35), deny=some(0.35))
    return guild


def test_gates_admit_exactly_whom_discord_admits(own_discord, directory):
    rng, compared = random.Random(2), 0
    for _ in range(40):
        guild = random_guild(own_discord, rng)
        people = {
            user: Member(user.id, frozenset(role.id for role in roles))
            for user, roles in guild.members.items()
            if not user.bot
        }
        readers = directory.get_readers(guild.id, list(guild.channels))
        for channel in guild.channels.values():
            viewers = directory.get_viewers(guild.id, channel.id).gate
            for user, member in people.items():
                assert viewers.admits(member) == channel.allows(user, VIEW)
                admitted = all(gate.admits(member) for gate in readers[channel.id])
                assert admitted == channel.allows(user, HISTORY)
            # Whatever the audience rule concludes from two channels' gates must be so.
            for other in guild.channels.values():
                if all(gate.admits_all_of(viewers) for gate in readers[other.id]):
                    compared += 1
                    assert all(other.allows(u, HISTORY) for u in people if channel.allows(u, VIEW))
    assert compared > 200


def test_channels_behind_one_role_are_one_audience_however_the_bot_was_let_in(
    own_discord, directory
):
    guild = own_discord.guild()
    staff = guild.role("staff")
    by_role = guild.channel("a").make_private(staff)
    by_name = guild.channel("b").overwrite(own_discord.bot, allow=VIEW)
    by_name.overwrite(guild.everyone, deny=VIEW).overwrite(staff, allow=VIEW)
    assert directory.get_viewers(guild.id, by_role.id) == directory.get_viewers(
        guild.id, by_name.id
    )
    assert not directory.get_viewers(guild.id, by_role.id).gate.admits_everyone


def test_a_private_thread_is_read_by_its_members_and_moderators(own_discord, directory):
    guild = own_discord.guild()
    ada, bob, cy = guild.join("Ada"), guild.join("Bob"), guild.join("Cy")
    mod = guild.join("Mod", guild.role("mods", MANAGE_THREADS))
    parent = guild.channel("general").overwrite(cy, deny=VIEW)
    thread = parent.thread("plans", private_to=[ada, cy])
    assert [reads(directory, thread, user) for user in (ada, bob, cy, mod)] == [1, 0, 0, 1]
    assert directory.get_viewers(guild.id, thread.id) == directory.get_viewers(guild.id, parent.id)
    assert directory.get_readers(guild.id, [thread.id]) == {}

    thread.delete()
    assert not reads(directory, thread, guild.owner)


def test_moderating_takes_manage_messages_in_that_channel(own_discord, directory):
    guild = own_discord.guild()
    ada, here, there = guild.join("Ada"), guild.channel("here"), guild.channel("there")
    here.overwrite(ada, allow=MANAGE_MESSAGES)
    assert directory.moderates(guild.id, here.id, ada.id)
    assert not directory.moderates(guild.id, there.id, ada.id)
    assert not directory.moderates(guild.id, here.id, own_discord.user("Stranger").id)


def test_what_discord_does_not_know_is_unknown(own_discord, directory):
    guild, elsewhere = own_discord.guild(), own_discord.guild().channel("a").thread("b")
    for channel in ("404", "../users/@me", elsewhere.id):
        assert directory.get_viewers(guild.id, channel) is None
        assert directory.get_readers(guild.id, [channel], about=guild.owner.id) == {}
    assert directory.get_viewers("404", "404") is None
    assert directory.get_member("imported", guild.owner.id) is None


def test_answers_are_shared_for_a_moment_and_then_follow_discord(own_discord, directory):
    guild = own_discord.guild()
    ada = guild.join("Ada")
    assert all(directory.get_member(guild.id, ada.id) for _ in range(20))
    assert len(own_discord.requests(f"GET /guilds/{guild.id}/members")) < 5
    guild.remove(ada)
    wait_until(lambda: directory.get_member(guild.id, ada.id) is None)


def test_a_person_is_not_sought_in_hundreds_of_servers_at_once(own_discord, directory):
    guilds, stranger = [own_discord.guild() for _ in range(230)], own_discord.user("Stranger")
    assert sorted(directory.list_teams()) == sorted(guild.id for guild in guilds)
    with pytest.raises(Unreachable):
        [directory.get_member(guild.id, stranger.id) for guild in guilds]
    assert len(own_discord.requests("GET /guilds")) == 25


def test_an_outage_or_a_bad_token_is_unreachable(own_discord, directory, monkeypatch):
    guild = own_discord.guild()
    own_discord.fail(f"GET /guilds/{guild.id}/members", 503)
    with pytest.raises(Unreachable):
        directory.get_member(guild.id, guild.owner.id)
    monkeypatch.setenv("DISCORD_BOT_TOKEN", "revoked")
    with pytest.raises(Unreachable):
        connect().list_teams()
