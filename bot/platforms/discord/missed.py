"""The DMs and mentions that came while the bot was away. Discord has no call that lists them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import discord
from discord.utils import time_snowflake
from django.db.models import Max

from bot.access.history import Withheld
from bot.chat.triggers import CALLS
from bot.events import Sender
from bot.models import Identity, Receipt
from bot.platforms.discord import messages
from bot.platforms.discord.messages import PLATFORM
from bot.platforms.discord.reader import PAGE, Channel, Reader, may_read_history

MOST_PEOPLE = 100
MOST_CHANNELS = 200
MOST_PAGES = 10  # Of one channel.
REFUSALS = (discord.NotFound, discord.Forbidden, Withheld)


def list_accounts() -> list[str]:
    """Return the people whose DMs are worth a look, those who last sent one first."""
    receipts = Receipt.objects.filter(platform=PLATFORM).values_list("space")
    latest = {space: at.timestamp() for space, at in receipts.annotate(last=Max("at"))}
    known = list(Identity.objects.filter(platform=PLATFORM).order_by("-created"))
    known.sort(key=lambda identity: -latest.get(identity.space.path, 0))
    return [each.account for each in known if each.account.isdecimal()][:MOST_PEOPLE]


async def find(reader: Reader, accounts: Sequence[str], since: datetime) -> list[tuple[str, str]]:
    oldest, calls = time_snowflake(since), []
    for channel in [*await _list_dms(reader, accounts, oldest), *await _list_busy(reader, oldest)]:
        with suppress(*REFUSALS):
            calls += await _find_calls(reader, channel, oldest)
    return sorted(calls, key=lambda call: int(call[0]))


async def _list_dms(
    reader: Reader, accounts: Sequence[str], oldest: int
) -> list[discord.PartialMessageable]:
    found = []
    for account in accounts:
        try:
            dm = await reader.client.http.start_private_message(account)
        except discord.HTTPException as error:
            if error.status not in (400, 403, 404):  # Such as for a bot, or a deleted account.
                raise
            continue
        if int(dm.get("last_message_id", oldest) or 0) >= oldest:
            found.append(reader.client.get_partial_messageable(int(dm["id"])))
    return found


async def _list_busy(reader: Reader, oldest: int) -> list[Channel]:
    """Return the channels and threads that may have a message since then, the latest first."""
    channels: list[Channel] = []
    for team in await reader.list_teams():
        if guild := await reader.get_guild(team):
            channels += [*guild.text_channels, *guild.voice_channels, *guild.stage_channels]
            with suppress(*REFUSALS):
                channels += await reader.list_active_threads(guild)

    def get_latest(channel: Channel) -> int:
        return getattr(channel, "last_message_id", None) or oldest

    busy = [each for each in channels if get_latest(each) >= oldest and may_read_history(each)]
    return sorted(busy, key=get_latest, reverse=True)[:MOST_CHANNELS]


async def _find_calls(
    reader: Reader, channel: Channel | discord.PartialMessageable, oldest: int
) -> list[tuple[str, str]]:
    calls, before = [], None
    for _ in range(MOST_PAGES):
        page = [m for m in await reader.fetch_page(channel, before=before) if m.id >= oldest]
        for message in filter(messages.is_spoken, page):
            incoming = messages.translate(reader.client, message, channel)
            if incoming.sender == Sender.PERSON and incoming.trigger in CALLS:
                calls.append((incoming.id, incoming.link))
        if len(page) < PAGE:
            break
        before = page[0].id
    return calls
