"""Following an edit of a Discord message, whether the gateway told of it or a restart found it."""

from contextlib import suppress

import discord

from bot.actions import attachments, live_uses, receipts, titles
from bot.chat import dispatch, edits
from bot.events import Incoming, Sender, Speaker
from bot.platforms.discord.messages import PLATFORM, make_place

MOST_MEMBERS = 20


async def has_new_words(message: discord.Message) -> bool:
    """Tell whether it has an edit that was not followed. Its text can't tell, as names change."""
    if message.edited_at is None:
        return False
    edit = message.edited_at.isoformat()
    return not await dispatch.call(receipts.has_edit, PLATFORM, str(message.id), edit)


async def has_changed(message: discord.Message, incoming: Incoming) -> bool:
    """Tell a change that memory must follow from one such as a pin or a link's preview."""
    if await has_new_words(message):
        return True
    # Neither a file's removal nor a bot's late answer comes with an edit time.
    if incoming.sender == Sender.BOT and message.edited_at is None:
        return True
    async with dispatch.get_lock("message", PLATFORM, incoming.id):
        return await dispatch.call(_has_unfinished_change, incoming)


def _has_unfinished_change(incoming: Incoming) -> bool:
    if attachments.list_removed(PLATFORM, incoming.id, incoming.attachments):
        return True
    if live_uses.list_removed(PLATFORM, incoming.id, incoming.attachments):
        return True
    return any(change.id == incoming.id for change in edits.list_unworded(PLATFORM))


async def note_followed(message: discord.Message) -> None:
    if message.edited_at:
        edit = message.edited_at.isoformat()
        await dispatch.call(receipts.note_edit, PLATFORM, str(message.id), edit)


async def follow_rename(thread: discord.Thread) -> None:
    owner = Speaker(PLATFORM, str(thread.owner_id), "")
    place = make_place(thread.guild.id, thread.id, thread)
    await dispatch.call(titles.follow_rename, Incoming(owner, place, "", title=thread.name))


async def add_members(message: discord.Message) -> None:
    """Give a fetched message the members that the gateway sends, so that it reads the same."""
    if (guild := message.guild) is None or message.webhook_id:
        return
    users = [message.author, *message.mentions]
    members = {user.id: user for user in users}
    for id in [id for id, user in members.items() if isinstance(user, discord.User)][:MOST_MEMBERS]:
        with suppress(discord.NotFound):
            members[id] = await guild.fetch_member(id)
    message.author, *message.mentions = (members[user.id] for user in users)
