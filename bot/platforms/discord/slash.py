"""`/memory`, with a subcommand for each of the core's commands."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from textwrap import shorten
from typing import Any

import discord
from discord import app_commands
from discord.webhook.async_ import async_context

from bot import errors
from bot.access.directory import Unreachable
from bot.chat import commands, dispatch
from bot.chat.commands.request import Command
from bot.core import status
from bot.events import Button, Place, Reply, Speaker
from bot.platforms.discord import blocking, buttons, messages, pages
from bot.platforms.discord.lookups import LiveLookups
from bot.platforms.discord.outlet import FILE_REFUSED, make_file

log = logging.getLogger(__name__)
Interaction = discord.Interaction[discord.Client]

PAGES_ELSEWHERE = 6  # Where the bot isn't installed: the first response and five follow-ups.
CUT_SHORT = "Discord allows no more here. Ask me in a DM for the rest."
POSTED = "Posted in this channel."


def build_group(lookups: LiveLookups) -> app_commands.Group:
    memory = app_commands.Group(
        name="memory",
        description="Search and manage what I remember",
        allowed_contexts=app_commands.AppCommandContext(
            guild=True, dm_channel=True, private_channel=True
        ),
    )
    for command in commands.LISTED.values():
        memory.add_command(
            app_commands.Command(
                name=command.name,
                description=shorten(command.summary, 100, placeholder="…"),
                callback=_make_callback(command, lookups),
            )
        )
    return memory


def _make_callback(command: Command, lookups: LiveLookups) -> Callable[..., Any]:
    """Return a callback whose signature gives the SDK the command's options."""

    async def run_bare(interaction: Interaction) -> None:
        await run_required(interaction, "")

    async def run_required(interaction: Interaction, words: str) -> None:
        line = f"{command.name} {messages.read_command_words(interaction, words)}".strip()
        loop = asyncio.get_running_loop()

        def run(speaker: Speaker, place: Place) -> Reply:
            named, mentioned = line, list[Speaker]()
            if "<@" in line:  # Only now, as Discord gives three seconds to defer the command.
                with suppress(Unreachable):
                    resolving = messages.resolve_mentions(interaction, line)
                    named, mentioned = blocking.wait(loop, resolving)
            return commands.run(speaker, place, named, mentioned)

        await answer(interaction, run, lookups)

    async def run_optional(interaction: Interaction, words: str = "") -> None:
        await run_required(interaction, words)

    async def complete(interaction: Interaction, typed: str) -> list[app_commands.Choice[str]]:
        speaker, place = await _find_origin(interaction, lookups)
        found = await dispatch.call(commands.suggest, speaker, place, command.name, typed)
        fitting = [(label[:100], words) for label, words in found.items() if len(words) <= 100]
        return [app_commands.Choice(name=label, value=words) for label, words in fitting[:25]]

    if not command.argument:
        return run_bare
    callback: Callable[..., Awaitable[None]] = run_required if command.required else run_optional
    name = re.sub(r"\W+", "-", command.argument.lower()).strip("-")[:32]
    described = app_commands.describe(words=command.argument.capitalize())(callback)
    if command.choices:
        described = app_commands.autocomplete(words=complete)(described)
    return app_commands.rename(words=name)(described)


async def answer(
    interaction: Interaction, act: Callable[[Speaker, Place], Reply], lookups: LiveLookups
) -> Reply | None:
    # Whether the first response is private is settled here, before the outcome is known.
    try:
        await interaction.response.defer(ephemeral=True, thinking=True)
    except discord.HTTPException as error:  # Late, or delivered twice: don't act unseen.
        log.warning("Discord refused to defer a command, with code %s", error.code)
        return None

    speaker, place = await _find_origin(interaction, lookups)
    lookups.refresh(speaker.id)
    try:
        await dispatch.call(status.touch, messages.PLATFORM)
        reply = await dispatch.call_slowly(act, speaker, place)
    except Exception:
        log.exception("A Discord command failed")
        reply = Reply(errors.INTERNAL, private=True)

    texts = pages.split_reply(reply)
    if place.private and not interaction.context.dm_channel and len(texts) > PAGES_ELSEWHERE:
        texts[PAGES_ELSEWHERE - 1 :] = [CUT_SHORT]
    # A private place drew on private memory, and others may be looking on in a group DM.
    public = not (reply.private or place.private)
    first = POSTED if public else texts.pop(0)
    await _fill_deferred(interaction, first, () if texts else reply.buttons)
    for number, text in enumerate(texts, 1):
        view = buttons.build_view(reply.buttons if number == len(texts) else ())
        await interaction.followup.send(text, ephemeral=not public, suppress_embeds=True, view=view)
    if reply.file:
        try:
            await interaction.followup.send(file=make_file(reply.file), ephemeral=True)
        except discord.HTTPException:
            await _fill_deferred(interaction, FILE_REFUSED)
    return reply


async def _find_origin(interaction: Interaction, lookups: LiveLookups) -> tuple[Speaker, Place]:
    client, team, channel = interaction.client, interaction.guild_id, interaction.channel_id
    speaker, place = messages.make_speaker(interaction.user), messages.PRIVATE
    if team and channel and client.get_guild(team):
        place = await messages.find_place(client, team, channel)
        lookups.note_member(place.team, speaker.id, messages.is_guest(interaction.user))
    return speaker, place


async def _fill_deferred(interaction: Interaction, text: str, shown: Sequence[Button] = ()) -> None:
    """Do as `edit_original_response` does, which has no way to suppress link previews."""
    await async_context.get().edit_original_interaction_response(
        interaction.application_id,
        interaction.token,
        session=interaction._session,
        payload={
            "content": text,
            "components": buttons.build_view(shown).to_components(),
            "flags": discord.MessageFlags.suppress_embeds.flag,
            "allowed_mentions": discord.AllowedMentions.none().to_dict(),
        },
    )
