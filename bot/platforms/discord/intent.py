"""The Message Content intent, without which Discord blanks what isn't addressed to the bot."""

from collections.abc import Mapping
from typing import Any

import discord

from bot.access.platforms import ALLOW_MESSAGE_CONTENT
from bot.core import options
from bot.platforms.discord import messages

# This one is under most answers, so it is short.
AROUND_HIDDEN = "I can't see other messages until my operator turns on the Message Content intent."
CALL_HIDDEN = (
    "Discord hides that message's words from me. Mention me rather than my role, and keep the"
    f" ping on when you reply to me. {ALLOW_MESSAGE_CONTENT}"
)


def read_flags(application: Mapping[str, Any]) -> discord.ApplicationFlags:
    return discord.ApplicationFlags._from_value(application.get("flags", 0))


def is_granted(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_message_content or flags.gateway_message_content_limited


def should_use(flags: discord.ApplicationFlags) -> bool:
    setting = options.get().discord_message_content
    return is_granted(flags) if setting is None else setting


def is_needed_for(client: discord.Client, message: discord.Message) -> bool:
    """Tell whether the bot may see the message's content only with the intent."""
    assert client.user
    involved = {user.id for user in (message.author, *getattr(message, "mentions", ()))}
    return bool(messages.get_team(message)) and client.user.id not in involved
