"""The command that tells a person what they missed."""

from bot.access import limits
from bot.access.limits import RequestKind
from bot.assistant import catchup
from bot.assistant.for_others import wording
from bot.chat.commands import for_others
from bot.chat.commands.request import Command, Request, reply_in_context
from bot.events import Reply


def catch_up(request: Request) -> Reply:
    if digest := wording.parse_catchup_command(request.words):
        return for_others.schedule(request, digest)
    limits.charge(request.identity, RequestKind.CHAT)
    context = request.make_private_context()
    return reply_in_context(context, catchup.catch_up(context, request.words))


def _suggest_channels(request: Request) -> dict[str, str]:
    names = (request.reach.names[space] for space in catchup.list_listened(request.reach))
    return {name: name for name in names}


COMMANDS = [
    Command(
        "catchup",
        "Hear what you missed in listened channels",
        catch_up,
        "channel or time",
        choices=_suggest_channels,
    )
]
