"""A channel with a past, on each platform's stand-in, read through the real SDK."""

import time
from contextlib import contextmanager
from dataclasses import replace

from bot.access import channels, platforms
from bot.actions.backfill import job
from bot.core import services
from bot.core.queue import Slice
from bot.events import Place, Speaker
from bot.platforms.discord import directory as discord_directory
from bot.platforms.discord import history as discord_history
from bot.platforms.slack.history import SlackHistory
from memory.spaces import sessions, transcripts
from tests.support.standins.discord import DiscordStandIn
from tests.support.talking import Talker


class Past:
    """Ada moderates the channel. `write` returns the message's id."""

    def run(self, seconds=float("inf")):
        return job.advance(Slice(channels.get_space(self.place), seconds))

    def backfill(self, words="all"):
        reply = self.ada.command(f"backfill {words}", self.place)
        assert not reply.problem, reply
        self.run()
        return reply

    def progress(self):
        return self.ada.command("backfill", self.place).text.replace("\\", "")

    def in_thread(self, thread):
        return replace(self.place, thread=thread)

    def sessions(self):
        catalog, space = services.get_catalog(), channels.get_space(self.place)
        return [
            transcripts.read(catalog, space, each.id, [space], limit=10_000).items
            for each in sessions.list_outlines(catalog, [space])
            if each.messages
        ]

    def texts(self):
        return sorted(item.text for session in self.sessions() for item in session)


class SlackPast(Past):
    def __init__(self, team):
        self.slack, self.ada, self.bo = team.slack, team.person("Ada"), team.person("Bo")
        self.place = team.channel("general", self.ada, self.bo)

    def write(self, talker, text, thread=""):
        post = self.slack.write(talker.speaker.id, self.place.channel, text, thread)
        post.ts = f"{time.time():.6f}"  # The stand-in's are true only to the second.
        return f"{post.channel}:{post.ts}"

    def open_thread(self, talker, text):
        return self.write(talker, text).partition(":")[2]

    def write_as_bots(self, own, other):
        self.slack.write(self.slack.bot, self.place.channel, own)
        self.slack.alert(self.place.channel, "CI", attachments=[{"text": other}])

    def refuse(self):
        self.slack.fail("conversations.history", "not_in_channel")

    def stumble(self):
        self.slack.fail("conversations.history", times=5)


class DiscordPast(Past):
    def __init__(self, discord):
        self.discord, guild = discord, discord.guild()
        self.users = {user.id: user for user in (guild.owner, guild.join("Bo"))}
        self.ada, self.bo = (Talker(Speaker("discord", u.id, u.name)) for u in self.users.values())
        self.channel = guild.channel("general")
        self.place = Place("discord", guild.id, self.channel.id, name="general")

    def write(self, talker, text, thread=""):
        where = self.discord.channels[thread or self.channel.id]
        return self.users[talker.speaker.id].say(where, text).id

    def open_thread(self, talker, text):
        thread = self.channel.thread("Offsite plans")
        self.write(talker, text, thread.id)
        thread.archive()
        return thread.id

    def write_as_bots(self, own, other):
        self.discord.bot.say(self.channel, own)
        self.discord.user("CI", bot=True).say(self.channel, "", embeds=[{"description": other}])

    def refuse(self):
        self.discord.fail(f"GET /channels/{self.channel.id}/messages", 403, code=50001)

    def stumble(self):
        self.discord.fail(f"GET /channels/{self.channel.id}/messages", 400)


@contextmanager
def use_history(platform):
    history = SlackHistory() if platform == "slack" else discord_history.connect()
    platforms.set_history(platform, history)
    try:
        yield history
    finally:
        history.close()
        platforms.set_history(platform, None)


@contextmanager
def discord_past(monkeypatch):
    with DiscordStandIn() as discord:
        for name, value in (discord.env | {"DISCORD_MESSAGE_CONTENT": "on"}).items():
            monkeypatch.setenv(name, value)
        past, directory = DiscordPast(discord), discord_directory.connect()
        platforms.set_directory("discord", directory)
        try:
            yield past
        finally:
            directory.close()
            platforms.set_directory("discord", None)
