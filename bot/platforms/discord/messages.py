"""Discord's messages, people and channels in the core's terms."""

import re
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import discord

from bot.events import Attachment, Incoming, Place, Sender, Speaker, Trigger
from bot.platforms import downloads
from bot.platforms.discord import api
from memory.formats import discord_quotes, discord_text

PLATFORM = "discord"
PRIVATE = Place(PLATFORM)
MOST_LOOKUPS = 6  # Of people that one command mentions. Each costs a request.
SPOKEN = {
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
}
_LINK = re.compile(
    r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(@me|[0-9]{1,20})/([0-9]{1,20})/([0-9]{1,20})"
)


class Address(NamedTuple):
    team: int  # 0 for a DM.
    channel: int
    message: int


def is_spoken(message: discord.Message) -> bool:
    """Tell a message that someone posted from a notice of Discord's own."""
    return message.type in SPOKEN and not message.author.system


def is_blank(message: discord.Message) -> bool:
    held = (message.attachments, message.embeds, message.components, message.message_snapshots)
    return not (message.content or message.poll or any(held))


def find_sender(client: discord.Client, message: discord.Message) -> Sender:
    assert client.user
    if message.author.id == client.user.id:
        return Sender.SELF
    return Sender.BOT if message.author.bot or message.webhook_id else Sender.PERSON


def get_reply_target(message: discord.Message) -> int | None:
    is_reply = message.type is discord.MessageType.reply
    return message.reference.message_id if is_reply and message.reference else None


async def make_incoming(client: discord.Client, message: discord.Message) -> Incoming:
    channel = await _find_channel(client, message.channel.id) if get_team(message) else None
    return translate(client, message, channel)


def translate(client: discord.Client, message: discord.Message, channel: object) -> Incoming:
    """Return the message in the core's terms. `channel` is the SDK's, or None if unknown."""
    team, sender = get_team(message), find_sender(client, message)
    trigger = _find_trigger(client, message) if team else Trigger.DIRECT
    forwarded = [file for each in message.message_snapshots for file in each.attachments]
    convert = partial(discord_text.convert_to_plain, name=partial(_find_name, message))
    return Incoming(
        speaker=make_speaker(message.author),
        place=make_place(team, message.channel.id, channel) if team else PRIVATE,
        text=_read_text(client, message),
        id=str(message.id),
        at=message.created_at,
        link=make_link(team, message.channel.id, message.id),
        trigger=trigger if sender == Sender.PERSON else Trigger.OVERHEARD,
        attachments=tuple(
            Attachment(file.filename, file.size, partial(downloads.fetch, file.url), str(file.id))
            for file in [*message.attachments, *forwarded]
        ),
        quotes=discord_quotes.read(_dump_contents(message), convert),
        reply_to=str(get_reply_target(message) or ""),
        opening=str(channel.id) if isinstance(channel, discord.Thread) else "",
        title=channel.name if isinstance(channel, discord.Thread) else "",
        title_by=str(channel.owner_id) if isinstance(channel, discord.Thread) else "",
        calls_other=trigger == Trigger.OVERHEARD and message.content.lstrip().startswith("<@"),
        sender=sender,
        mentioned=_list_mentioned(message),
    )


def _list_mentioned(message: discord.Message) -> tuple[Speaker, ...]:
    users = {user.id: user for user in getattr(message, "mentions", ()) if not user.bot}
    return tuple(
        make_speaker(users[id]) for id in dict.fromkeys(message.raw_mentions) if id in users
    )


def _dump_contents(message: discord.Message | discord.MessageSnapshot) -> dict[str, Any]:
    """Return what the message holds as Discord sent it, which is how exports have it too."""
    contents: dict[str, Any] = {
        "content": message.content,
        "embeds": [embed.to_dict() for embed in message.embeds],
        "components": [component.to_dict() for component in message.components],
    }
    if isinstance(message, discord.Message):
        snapshots = map(_dump_contents, message.message_snapshots)
        contents["message_snapshots"] = [{"message": each} for each in snapshots]
        contents["poll"] = _dump_poll(message.poll) if message.poll else None
    return contents


def _dump_poll(poll: discord.Poll) -> dict[str, Any]:
    return {
        "question": {"text": poll.question},
        "answers": [{"answer_id": a.id, "poll_media": {"text": a.text}} for a in poll.answers],
        "results": {"answer_counts": [{"id": a.id, "count": a.vote_count} for a in poll.answers]},
    }


def find_addresses(text: str) -> list[Address]:
    """Return the messages that the text links to, each once."""
    found = dict.fromkeys(_LINK.findall(text))
    return [Address(0 if t == "@me" else int(t), int(c), int(m)) for t, c, m in found]


def parse_link(link: str) -> Address | None:
    return next(iter(find_addresses(link)), None)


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
    return make_place(team, channel_id, await _find_channel(client, channel_id))


def make_place(team: int, channel_id: int, channel: object) -> Place:
    """Return the place. A channel that Discord won't describe is a closed space of its own."""
    server = getattr(getattr(channel, "guild", None), "name", "")
    if isinstance(channel, discord.Thread) and not channel.is_private():
        name = channel.parent.name if channel.parent else ""
        return Place(PLATFORM, str(team), str(channel.parent_id), str(channel_id), name, server)
    return Place(PLATFORM, str(team), str(channel_id), "", getattr(channel, "name", ""), server)


async def _find_channel(client: discord.Client, id: int) -> object:
    with suppress(*api.FAILURES):
        return client.get_channel(id) or await client.fetch_channel(id)
    return None


def _read_text(client: discord.Client, message: discord.Message) -> str:
    """Return the words as people see them, less the mention that calls the bot."""
    call = "<@[!&]?(?:{})>".format("|".join(map(str, _list_own_ids(client, message))))
    words = re.sub(rf"\A(?:\s*{call}[,:]?)+|{call}\s*\Z", "", message.content)
    return discord_text.convert_to_plain(words, partial(_find_name, message)).strip()


def read_command_words(interaction: discord.Interaction[discord.Client], words: str) -> str:
    """Return a command's words, with names for the #channels that Discord sends as ids."""

    def replace_id(match: re.Match[str]) -> str:
        return _find_channel_name(interaction.guild, interaction.user, int(match[1])) or match[0]

    return re.sub(r"<#(\d{1,20})>", replace_id, words)


async def resolve_mentions(
    interaction: discord.Interaction[discord.Client], words: str
) -> tuple[str, list[Speaker]]:
    """Return a command's words with names for the members that they mention, and those people."""
    guild, found = interaction.client.get_guild(interaction.guild_id or 0), []
    for id in list(dict.fromkeys(re.findall(r"<@!?(\d{1,20})>", words)))[:MOST_LOOKUPS]:
        with suppress(*api.FAILURES):
            if guild and not (member := await guild.fetch_member(int(id))).bot:
                found.append(make_speaker(member))
    names = {person.id: f"@{person.name}" for person in found}
    return re.sub(r"<@!?(\d{1,20})>", lambda tag: names.get(tag[1], tag[0]), words), found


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
    # Discord lists the roles even where it hides the words.
    named.update(role.id for role in getattr(message, "role_mentions", ()))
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
    # A fetched message doesn't say which roles its author has, and a bot repeats what it is told.
    viewer: discord.Member | discord.Role = channel.guild.default_role
    if isinstance(author, discord.Member) and not author.bot:
        viewer = author
    visible = channel.permissions_for(viewer).view_channel
    return f"#{channel.name}" if visible else ""
