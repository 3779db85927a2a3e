"""Discord's messages, people and channels in the core's terms."""

import re
from contextlib import suppress
from functools import partial

import discord

from bot.events import Attachment, Incoming, Place, Speaker, Trigger
from bot.platforms import downloads
from bot.platforms.discord import api
from memory.formats import discord_text

PLATFORM = "discord"
PRIVATE = Place(PLATFORM)


def is_from_person(message: discord.Message) -> bool:
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not (message.author.bot or message.author.system or message.webhook_id)


async def make_incoming(client: discord.Client, message: discord.Message) -> Incoming | None:
    """Return None when there is nothing to read, as without the Message Content intent."""
    team = get_team(message)
    if not (message.content or message.attachments) and team:
        return None
    return Incoming(
        speaker=make_speaker(message.author),
        place=await find_place(client, team, message.channel.id) if team else PRIVATE,
        text=read_text(client, message),
        id=str(message.id),
        at=message.created_at,
        link=make_link(team, message.channel.id, message.id),
        trigger=_find_trigger(client, message) if team else Trigger.DIRECT,
        attachments=tuple(
            Attachment(file.filename, file.size, partial(downloads.fetch, file.url), str(file.id))
            for file in message.attachments
        ),
    )


def make_link(team: int | None, channel: int | None, message: int) -> str:
    return f"https://discord.com/channels/{team or '@me'}/{channel}/{message}"


def get_team(message: discord.Message) -> int | None:
    # `guild` is also None for a server that isn't cached yet, which must not pass for a DM.
    return message.guild.id if message.guild else getattr(message.channel, "guild_id", None)


def make_speaker(user: discord.User | discord.Member) -> Speaker:
    return Speaker(PLATFORM, str(user.id), user.display_name)


def is_guest(user: discord.User | discord.Member) -> bool:
    return isinstance(user, discord.Member) and user.flags.guest


async def find_place(client: discord.Client, team: int, channel_id: int) -> Place:
    """Return the place. A channel that Discord won't describe is a closed space of its own."""
    channel = client.get_channel(channel_id)
    if channel is None:
        with suppress(*api.FAILURES):
            channel = await client.fetch_channel(channel_id)
    if isinstance(channel, discord.Thread) and not channel.is_private():
        name = channel.parent.name if channel.parent else ""
        return Place(PLATFORM, str(team), str(channel.parent_id), str(channel_id), name)
    return Place(PLATFORM, str(team), str(channel_id), name=getattr(channel, "name", ""))


def read_text(client: discord.Client, message: discord.Message) -> str:
    """Return the words as people see them, less the mention that calls the bot."""
    call = "<@[!&]?(?:{})>".format("|".join(map(str, _list_own_ids(client, message))))
    words = re.sub(rf"\A(?:\s*{call}[,:]?)+|{call}\s*\Z", "", message.content)
    return discord_text.convert_to_plain(words, partial(_find_name, message)).strip()


def read_command_words(interaction: discord.Interaction[discord.Client], words: str) -> str:
    """Return a command's words, with names for the #channels that Discord sends as ids."""

    def replace_id(match: re.Match[str]) -> str:
        return _find_channel_name(interaction.guild, interaction.user, int(match[1])) or match[0]

    return re.sub(r"<#(\d{1,20})>", replace_id, words)


def _list_own_ids(client: discord.Client, message: discord.Message) -> set[int]:
    """Return the bot's id and its managed role's, which Discord's picker offers beside it."""
    assert client.user
    ids = {client.user.id}
    if guild := message.guild:
        own_roles = guild.me.roles if guild.me else []
        ids.update(r.id for r in guild.roles if r.managed and r in own_roles)
        ids.update([role.id] if (role := guild.self_role) else [])
    return ids


def _find_trigger(client: discord.Client, message: discord.Message) -> Trigger:
    own = _list_own_ids(client, message)
    replied_to = message.reference.resolved if message.reference else None
    if isinstance(replied_to, discord.Message) and replied_to.author.id in own:
        return Trigger.REPLY
    named = {*message.raw_mentions, *message.raw_role_mentions}
    named.update(user.id for user in getattr(message, "mentions", ()))
    return Trigger.MENTION if named & own else Trigger.OVERHEARD


def _find_name(message: discord.Message, kind: str, id: int) -> str:
    guild, author = message.guild, message.author
    if kind == "@&":
        role = guild.get_role(id) if guild else None
        return f"@{role.name}" if role else ""
    if kind == "#":
        return _find_channel_name(guild, author, id)
    user = discord.utils.get(getattr(message, "mentions", ()), id=id)
    return f"@{user.display_name}" if user else ""


def _find_channel_name(
    guild: discord.Guild | None, author: discord.User | discord.Member, id: int
) -> str:
    """Return the name if the author may see it. Typing an id must not reveal a hidden one."""
    channel = guild.get_channel_or_thread(id) if guild else None
    if channel is None or channel.type is discord.ChannelType.private_thread:
        return ""
    visible = isinstance(author, discord.Member) and channel.permissions_for(author).view_channel
    return f"#{channel.name}" if visible else ""
