"""Users, and what they can do to the bot."""

import time
from functools import cached_property

from tests.support.harness import wait_until
from tests.support.standins.discord import payloads
from tests.support.standins.discord.payloads import snowflake
from tests.support.standins.discord.servers import DM, GROUP_DM, Channel, Message, wait_for

COMMAND, PRESS, AUTOCOMPLETE, SUBMIT = 2, 3, 4, 5


class User:
    def __init__(self, discord, name, id=None, bot=False):
        self.discord, self.name, self.id, self.bot = discord, name, id or snowflake(), bot
        self.tag = f"<@{self.id}>"
        self.accepts_dms = True
        discord.users[self.id] = self

    @cached_property
    def dms(self):
        """Their conversation with the bot."""
        return Channel(self.discord, DM, members=[self, self.discord.bot])

    def group_dm(self, *others):
        return Channel(self.discord, GROUP_DM, "friends", members=[self, *others])

    def say(self, channel, text, reply_to=None, **fields):
        return Message(channel, self, text, reply_to, **fields).deliver()

    def mention(self, channel, text):
        return self.say(channel, f"{self.discord.bot.tag} {text}")

    def share(self, channel, text, name, content):
        id = snowflake()
        self.discord.files[id] = content
        url = self.discord.env["DISCORD_API_URL"].partition("/api/")[0] + f"/attachments/{id}"
        file = {"id": id, "filename": name, "size": len(content), "url": url, "proxy_url": url}
        return self.say(channel, text, attachments=[file])

    def forward(self, channel, message):
        kept = "type content embeds attachments timestamp edited_timestamp flags mentions"
        copy = {key: message.payload()[key] for key in [*kept.split(), "mention_roles"]}
        source = {"type": 1, "channel_id": message.channel.id, "message_id": message.id}
        snapshots = [{"message": copy}]
        return self.say(channel, "", message_reference=source, message_snapshots=snapshots)

    def dm(self, text):
        return self.say(self.dms, text)

    def command(self, channel, name, words=None):
        """Run a subcommand of /memory, which must be registered to take what is given."""
        return Interaction(self, channel, self._subcommand(name, words)).deliver()

    def suggestions(self, channel, name, typed):
        """What autocomplete offers for a subcommand's words, by label."""
        data = self._subcommand(name, typed, focused=True)
        interaction = Interaction(self, channel, data, AUTOCOMPLETE).deliver()
        wait_until(lambda: interaction.choices is not None)
        return {choice["name"]: choice["value"] for choice in interaction.choices}

    def press(self, message, label):
        data = {"component_type": 2, "custom_id": wait_until(lambda: message.buttons)[label]}
        return Interaction(self, message.channel, data, PRESS, message).deliver()

    def act_on(self, message, name):
        """Choose from the Apps menu of a message."""
        (action,) = [c for c in self.discord.commands if (c["name"], c["type"]) == (name, 3)]
        data = {"id": action["id"], "name": name, "type": 3, "target_id": message.id}
        data["resolved"] = {"messages": {message.id: message.payload()}}
        return Interaction(self, message.channel, data).deliver()

    def _subcommand(self, name, words, **fields):
        (memory,) = [command for command in self.discord.commands if command["type"] == 1]
        (options,) = [c.get("options", []) for c in memory["options"] if c["name"] == name]
        if words is None:
            assert not any(option["required"] for option in options)
            given = []
        else:
            assert options[0].get("autocomplete") or not fields
            given = [{"type": 3, "name": options[0]["name"], "value": words, **fields}]
        subcommand = {"type": 1, "name": name, "options": given}
        return {"id": memory["id"], "name": memory["name"], "type": 1, "options": [subcommand]}

    def payload(self):
        names = {"id": self.id, "username": self.name.lower(), "global_name": self.name}
        return payloads.USER | names | {"bot": self.bot}


class Interaction:
    def __init__(self, user, channel, data, type=COMMAND, message=None):
        self.type, self.message, self.choices = type, message, None
        self.modal = None
        self.user, self.channel, self.data = user, channel, data
        self.id, self.token = snowflake(), f"interaction-token-{snowflake()}"
        self.created = time.monotonic()
        self.replies = []  # The first response, then the follow-ups.
        user.discord.interactions[self.token] = self

    @property
    def installed(self):
        guild = self.channel.guild
        return guild.id in self.user.discord.guilds if guild else self.channel.type == DM

    def deliver(self):
        guild, discord = self.channel.guild, self.user.discord
        payload = {
            "id": self.id,
            "application_id": discord.bot.id,
            "type": self.type,
            "token": self.token,
            "version": 1,
            "attachment_size_limit": 10 * 2**20,
            "data": self.data,
            "channel": self.channel.payload(),
            "channel_id": self.channel.id,
        }
        if self.message:
            payload["message"] = self.message.payload()
        if guild:
            permissions = {"permissions": str(guild.permissions(self.user))}
            member = guild.member_payload(self.user) | permissions
            payload |= {"context": 0, "guild_id": guild.id, "member": member}
        else:
            payload |= {"context": 1 if self.installed else 2, "user": self.user.payload()}
        discord.gateway.dispatch("INTERACTION_CREATE", payload)
        return self

    def submit(self, words):
        """Fill in the one field of the modal that it opened."""
        (row,) = wait_until(lambda: self.modal)["components"]
        field = {"type": 4, "custom_id": row["components"][0]["custom_id"], "value": words}
        data = {"custom_id": self.modal["custom_id"], "components": [row | {"components": [field]}]}
        return Interaction(self.user, self.channel, data, SUBMIT).deliver()

    def wait_for(self, text=""):
        """The first finished reply that holds the text."""
        return wait_for(lambda: [reply for reply in self.replies if reply.content], text)
