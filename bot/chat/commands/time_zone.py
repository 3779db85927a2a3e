"""The command that shows and sets a person's time zone."""

from datetime import UTC

from bot.assistant import time_zones
from bot.chat.commands.request import Command, Request, reply_privately
from bot.events import Reply
from memory.dates import zones

SUGGESTED = 25


def set_time_zone(request: Request) -> Reply:
    context = request.make_private_context()
    if request.words:
        return reply_privately(time_zones.choose(context, request.words).text)
    if context.preferences.timezone is UTC:
        example = request.format_command("timezone Europe/Berlin")
        return reply_privately(f"I don't know your time zone, so I use UTC. Try {example}.")
    return reply_privately(time_zones.describe(context.preferences.timezone))


def _suggest(request: Request) -> dict[str, str]:
    labels = {name.replace("_", " "): name for name in zones.list_names()}
    fitting = [label for label in labels if request.words.casefold() in label.casefold()]
    return {label: labels[label] for label in fitting[:SUGGESTED]}


COMMANDS = [
    Command("timezone", "Set your time zone, or show it", set_time_zone, "zone", choices=_suggest)
]
