"""The command that shows and sets standing instructions."""

import re

from bot.access import channels
from bot.actions import instructions
from bot.chat import notices
from bot.chat.commands.request import Command, Request, reply_privately
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Reply
from bot.models import Channel, Identity
from memory.spaces.instructions import MAX_CHARS, Scope

PLACES = {Scope.TEAM: "all of this team's channels", Scope.CHANNEL: "this channel"}
IN_PRIVATE = (
    "Use that in a channel. In private, just tell me how to answer, or put it in your profile."
)

# "Team members are…" begins a sentence.
_FOR_TEAM = re.compile(r"(?:(?i:team:|team$|team(?=\s+off$))|team\s)\s*(.*)", re.DOTALL)
_CLEARING = {"off", "clear", "none", "reset"}


def instruct(request: Request) -> Reply:
    if request.place.private:
        raise Refused(ErrorCode.INVALID, IN_PRIVATE)
    for_team = _FOR_TEAM.fullmatch(request.words)
    scope, text = (Scope.TEAM, for_team[1]) if for_team else (Scope.CHANNEL, request.words)
    if text.lower() in {"", "show"}:
        return _show(request)
    text = "" if text.lower().rstrip(".") in _CLEARING else text
    said = change(request.identity, channels.register(request.place), scope, text)
    return notices.add_redaction_note(Reply(said), text)


def change(
    identity: Identity, channel: Channel, scope: Scope, text: str, version: str | None = None
) -> str:
    """Replace the instructions, and return the announcement."""
    if stored := instructions.write(identity, channel, scope, text, version):
        return f"A moderator has set my instructions for {PLACES[scope]}: {_quote(stored)}"
    return f"A moderator has cleared my instructions for {PLACES[scope]}."


def _show(request: Request) -> Reply:
    found = instructions.read(channels.get_space(request.place)).items()
    lines = [f"For {PLACES[s]}: {_quote(file.text)}" for s, file in found if file.text.strip()]
    here, team, off = (
        request.format_command(f"instructions {words}") for words in ("TEXT", "team: TEXT", "off")
    )
    return reply_privately(
        *lines or ["I have no standing instructions here."],
        "",
        f"A moderator sets this channel's with {here} and clears them with {off}. "
        f"{team} sets the whole team's.",
    )


def _quote(text: str) -> str:
    return f"“{markup.format_excerpt(text, MAX_CHARS)}”"


COMMANDS = [
    Command(
        "instructions",
        "Show how I am told to answer here, or set it (moderators)",
        instruct,
        "text",
    )
]
