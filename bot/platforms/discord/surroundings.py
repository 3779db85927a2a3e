"""The conversation that a message is in."""

from dataclasses import replace

import discord

from bot.access.history import Surroundings
from bot.events import Incoming
from bot.platforms.discord import messages
from bot.platforms.discord.reader import PAGE, Channel, Reader

RECENT = 30
LONGEST_CHAIN = 20
MOST_CHAIN_REQUESTS = 3

Known = dict[int, discord.Message]


async def read(reader: Reader, message: Incoming) -> Surroundings:
    place = message.place
    if place.private:
        address = messages.parse_link(message.link)
        if not (address and message.reply_to):
            return Surroundings([])
        dm = reader.client.get_partial_messageable(address.channel)
        return Surroundings(reader.translate(await _trace_replies(reader, dm, message, {})))
    channel = await reader.get_channel(int(place.team), int(place.thread or place.channel))
    if isinstance(channel, discord.Thread):
        return await _read_thread(reader, channel, message)
    found = await _trace_replies(reader, channel, message, {})
    found = found or await reader.fetch_page(channel, RECENT, before=int(message.id))
    return Surroundings(reader.translate(found), topic=_get_topic(channel))


async def _read_thread(reader: Reader, thread: discord.Thread, message: Incoming) -> Surroundings:
    title, topic = thread.name, _get_topic(thread.parent)
    if int(message.id) == thread.id:  # It opens a forum post.
        return Surroundings([], title, topic)
    latest = await reader.fetch_page(thread, before=int(message.id))
    known = {each.id: each for each in latest}
    left_out = False
    if len(latest) == PAGE:
        first = await reader.fetch_page(thread, 1, after=thread.id - 1)
        left_out = any(each.id not in known for each in first)
        known |= {each.id: each for each in first}
    known |= {each.id: each for each in await _trace_replies(reader, thread, message, known)}
    found = [known[id] for id in sorted(known)]
    opening = await _read_starter(reader, thread, found[0]) if found else []
    return Surroundings([*opening, *reader.translate(found)], title, topic, left_out)


async def _read_starter(
    reader: Reader, thread: discord.Thread, first: discord.Message
) -> list[Incoming]:
    """Return the channel's message that the thread was started from, if it was."""
    is_starter = first.type is discord.MessageType.thread_starter_message
    if not (is_starter and first.reference and first.reference.message_id and thread.parent):
        return []
    id, resolved = first.reference.message_id, first.reference.resolved
    if resolved is None:
        found = await reader.fetch_page(thread.parent, 1, before=id + 1)
        return reader.translate(each for each in found if each.id == id)
    if not isinstance(resolved, discord.Message):
        return []
    # The SDK files it under the thread.
    place = messages.make_place(thread.guild.id, thread.parent.id, thread.parent)
    link = messages.make_link(thread.guild.id, thread.parent.id, id)
    return [
        replace(each, place=place, link=link, title="") for each in reader.translate([resolved])
    ]


async def _trace_replies(
    reader: Reader, channel: Channel | discord.PartialMessageable, message: Incoming, known: Known
) -> list[discord.Message]:
    """Return what the message replies to, and what that replies to, oldest first."""
    known, chain, requests = dict(known), list[discord.Message](), 0
    wanted = int(message.reply_to or 0)
    while wanted and len(chain) < LONGEST_CHAIN:
        if wanted not in known and requests < MOST_CHAIN_REQUESTS:
            # One page that ends with it usually holds the rest of the chain too.
            known |= {m.id: m for m in await reader.fetch_page(channel, before=wanted + 1)}
            requests += 1
        if (found := known.get(wanted)) is None:
            break
        chain.append(found)
        wanted = messages.get_reply_target(found) or 0
        resolved = found.reference.resolved if found.reference else None
        if isinstance(resolved, discord.DeletedReferencedMessage):
            break
        if resolved:
            known.setdefault(resolved.id, resolved)
    return chain[::-1]


def _get_topic(channel: Channel | None) -> str:
    return getattr(channel, "topic", None) or ""
