"""A reply's buttons. Each carries its command, so it works after a restart too."""

from collections.abc import Mapping, Sequence

import discord

from bot.events import Button

PREFIX = "m:"


def build_view(buttons: Sequence[Button]) -> discord.ui.View:
    shown = discord.ui.View(timeout=None)
    for button in buttons:
        style = discord.ButtonStyle.danger if button.danger else discord.ButtonStyle.secondary
        id = PREFIX + button.command
        shown.add_item(discord.ui.Button(style=style, label=button.label, custom_id=id))
    shown.stop()  # Or the SDK would keep it, to handle the presses itself.
    return shown


def read_command(interaction: discord.Interaction[discord.Client]) -> str | None:
    """Return the command, if the interaction is a press of one of our buttons."""
    data: Mapping[str, object] = interaction.data or {}
    id = str(data.get("custom_id", ""))
    ours = interaction.type is discord.InteractionType.component and id.startswith(PREFIX)
    return id.removeprefix(PREFIX) if ours else None
