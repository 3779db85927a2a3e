"""Button presses, the actions on a message, and posts that nobody asked for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import discord
from discord import app_commands

from bot.access import admission
from bot.access.limits import RequestKind
from bot.assistant.scheduled.outbox import Undeliverable
from bot.chat import commands, leases, notices, pipeline
from bot.chat.commands import controls
from bot.events import Incoming, Place, Reply, Speaker
from bot.platforms.discord import api, buttons, intent, messages, pages, slash
from bot.platforms.discord.lookups import LiveLookups
from bot.platforms.discord.outlet import Posting
from bot.platforms.discord.slash import Interaction

ASK_ABOUT = "Ask about this"
MODAL_SECONDS = 1800


def build_message_actions(lookups: LiveLookups) -> list[app_commands.ContextMenu]:
    """Return the commands in a message's menu. Discord gives them its content with no intent."""

    async def remember(interaction: Interaction, message: discord.Message) -> None:
        await _act_on(interaction, message, controls.remember_message, lookups)

    async def ask(interaction: Interaction, message: discord.Message) -> None:
        await interaction.response.send_modal(QuestionModal(message, lookups))

    return [
        app_commands.ContextMenu(name="Remember this", callback=remember),
        app_commands.ContextMenu(name=ASK_ABOUT, callback=ask),
    ]


class QuestionModal(discord.ui.Modal):
    """Asks for the question. It keeps the message, which Discord doesn't send with the answer."""

    def __init__(self, message: discord.Message, lookups: LiveLookups) -> None:
        super().__init__(title=ASK_ABOUT, timeout=MODAL_SECONDS)
        self._message, self._lookups = message, lookups
        self._question = discord.ui.TextInput[QuestionModal](
            label="Your question",
            placeholder=controls.DEFAULT_QUESTION,
            style=discord.TextStyle.paragraph,
            required=False,
        )
        self.add_item(self._question)

    async def on_submit(self, interaction: Interaction) -> None:
        question = self._question.value.strip() or controls.DEFAULT_QUESTION
        ask = partial(pipeline.ask_about, question=question)
        await _act_on(interaction, self._message, ask, self._lookups)


async def _act_on(
    interaction: Interaction,
    message: discord.Message,
    act: Callable[[Speaker, Incoming], Reply],
    lookups: LiveLookups,
) -> None:
    said = messages.translate(interaction.client, message, interaction.channel)
    link = messages.make_link(interaction.guild_id, interaction.channel_id, message.id)

    def run(speaker: Speaker, place: Place) -> Reply:
        return act(speaker, replace(said, place=place, link=link))

    await slash.answer(interaction, run, lookups)


async def on_press(interaction: Interaction, lookups: LiveLookups) -> None:
    if (line := buttons.read_command(interaction)) is None:
        return
    reply = await slash.answer(interaction, partial(commands.run, line=line), lookups)
    message = interaction.message
    if (
        reply
        and not (reply.problem or reply.keeps_buttons)
        and message
        and not message.flags.ephemeral
    ):
        with suppress(*api.FAILURES):  # A button that stays only says that it has been answered.
            channel = interaction.client.get_partial_messageable(message.channel.id)
            await channel.get_partial_message(message.id).edit(view=None)


async def post(client: discord.Client, place: Place, account: str, reply: Reply, name: str) -> None:
    try:
        if reply.retracts:
            await _retract(client, place, reply.retracts)
            return
        if place.private:
            channel = (await client.create_dm(discord.Object(int(account)))).id
        else:
            channel = int(place.thread or place.channel)
        posting = Posting(client.get_partial_messageable(channel), name=name)
        await posting.show(pages.split_reply(reply), reply.buttons)
    except (discord.Forbidden, discord.NotFound) as error:
        raise Undeliverable from error


async def _retract(client: discord.Client, place: Place, ids: tuple[str, ...]) -> None:
    """Delete messages from the thread, or from the channel if no thread could be opened."""
    for id in ids:
        for channel in filter(None, (place.thread, place.channel)):
            with suppress(discord.NotFound):
                await (
                    client.get_partial_messageable(int(channel))
                    .get_partial_message(int(id))
                    .delete()
                )
                break


def explain_hidden_call(incoming: Incoming) -> Reply | None:
    """Return the reply to a call whose words are hidden, or None if it has had one."""
    # Under an id of its own, so that the message is still answered if an edit mentions the bot.
    notice = Incoming(incoming.speaker, incoming.place, "", f"{incoming.id}-hidden")
    try:
        with leases.release_after(notice):
            if not leases.claim(notice):
                return None
        admission.admit(incoming.speaker, incoming.place, RequestKind.CHAT)
    except Exception as error:
        return notices.make_failure_reply(error)
    return Reply(intent.CALL_HIDDEN)
