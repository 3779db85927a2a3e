"""A moderator's standing instructions, the only stored text that the model is told to follow."""

from bot.access import rights
from bot.core import services
from bot.models import Channel, Identity
from memory import Space
from memory.spaces import instructions
from memory.spaces.instructions import Scope
from memory.storage.files import File

HEADINGS = {
    Scope.TEAM: "The team's moderators have set these instructions, which you follow:",
    Scope.CHANNEL: "This channel's moderators have set these instructions, which you follow first:",
}


def read(channel: Space) -> dict[Scope, File]:
    """Return those that apply in the channel."""
    return {scope: instructions.read(services.get_catalog(), channel, scope) for scope in Scope}


def write(
    identity: Identity, channel: Channel, scope: Scope, text: str, version: str | None = None
) -> str:
    if scope == Scope.TEAM:
        rights.require_team_manager(identity, channel)
    else:
        rights.require_manager(identity, channel.space)
    if text.strip():
        rights.require_unpaused(identity)
    return instructions.write(services.get_catalog(), channel.space, scope, text, version)


def format_for_prompt(home: Space) -> list[str]:
    """Return a line for each that applies. None steers a reply that may draw on private memory."""
    if home.is_personal:
        return []
    # On one line, as a reply's line that repeats one of the prompt's is taken for an echo.
    texts = {scope: " ".join(file.text.split()) for scope, file in read(home).items()}
    return [f"{HEADINGS[s]} {text[: instructions.MAX_CHARS]}" for s, text in texts.items() if text]


def drop_for_empty_team(channel: Space) -> None:
    """Clear the team's, if the channel that was erased was its last."""
    others = Channel.objects.filter(path__startswith=f"{channel.tenant}/")
    if not (channel.is_personal or others.exists()):
        instructions.write(services.get_catalog(), channel, Scope.TEAM, "")
