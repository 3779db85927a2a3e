"""Button presses, the "Remember this" action on a message, and posts that nobody asked for."""

from contextlib import suppress
from functools import partial

import discord
from discord import app_commands

from bot.assistant.scheduled.outbox import Undeliverable
from bot.chat import commands
from bot.chat.commands import controls
from bot.events import Incoming, Place, Reply, Speaker
from bot.platforms.discord import api, buttons, messages, pages, slash
from bot.platforms.discord.lookups import LiveLookups
from bot.platforms.discord.outlet import Posting
from bot.platforms.discord.slash import Interaction


def build_message_action(lookups: LiveLookups) -> app_commands.ContextMenu:
    async def remember(interaction: Interaction, message: discord.Message) -> None:
        author, text = (
            messages.make_speaker(message.author),
            messages.read_text(interaction.client, message),
        )
        link = messages.make_link(interaction.guild_id, interaction.channel_id, message.id)

        def keep(speaker: Speaker, place: Place) -> Reply:
            said = Incoming(author, place, text, str(message.id), link=link)
            return controls.remember_message(speaker, said)

        await slash.answer(interaction, keep, lookups)

    return app_commands.ContextMenu(name="Remember this", callback=remember)


async def on_press(interaction: Interaction, lookups: LiveLookups) -> None:
    if (line := buttons.read_command(interaction)) is None:
        return
    reply = await slash.answer(interaction, partial(commands.run, line=line), lookups)
    message = interaction.message
    if reply and not reply.problem and message and not message.flags.ephemeral:
        with suppress(*api.FAILURES):  # A button that stays only says that it has been answered.
            channel = interaction.client.get_partial_messageable(message.channel.id)
            await channel.get_partial_message(message.id).edit(view=None)


async def post(client: discord.Client, place: Place, account: str, reply: Reply, name: str) -> None:
    try:
        if place.private:
            channel = (await client.create_dm(discord.Object(int(account)))).id
        else:
            channel = int(place.thread or place.channel)
        posting = Posting(client.get_partial_messageable(channel), name=name)
        await posting.show(pages.split_reply(reply), reply.buttons)
    except (discord.Forbidden, discord.NotFound) as error:
        raise Undeliverable from error
