"""The channels that a request names, and who may have the bot post there."""

from dataclasses import replace

from bot.access import admission, audience, channels, platforms
from bot.access.audience import Reach
from bot.assistant.context import AnswerContext
from bot.assistant.for_others.wording import HERE
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Place
from bot.models import Channel, Identity

NAME_ONE = "Ask for that in the channel, or name it with #."
UNKNOWN = "I know no such channel that you can read. I know one once I have been used there."


def find_destination(context: AnswerContext, name: str) -> AnswerContext:
    """Return the context of a post in the channel."""
    place = context.place
    if place.platform == LOCAL:
        raise Refused(ErrorCode.INVALID, "Ask for that on Discord or Slack.")
    if name == HERE and place.private:
        raise Refused(ErrorCode.INVALID, NAME_ONE)
    if not place.private:
        here = channels.register(place)
        if name == HERE or _is_called(here, name):
            # A Discord forum takes posts only in its threads. On Slack every mention has a thread.
            thread = place.thread if place.platform == "discord" else ""
            return replace(context, place=replace(place, thread=thread))
    readable = audience.get_private_reach(context.identity, place.platform)
    if (channel := find_channel(readable, name, place)) is None:
        raise Refused(ErrorCode.NOT_FOUND, UNKNOWN)
    return replace(AnswerContext.build(context.identity, channel.place), asked=context.asked)


def find_channel(reach: Reach, name: str, place: Place) -> Channel | None:
    """Return the channel in reach that has this name or id, as it is meant in that place."""
    known = Channel.objects.filter(team=place.team) if place.team else Channel.objects.all()
    found = [each for each in known if _is_called(each, name) and each.space in reach.spaces]
    found = [each for each in found if each.place.channel == place.channel] or found
    if len(found) > 1:
        raise Refused(
            ErrorCode.INVALID, "Several channels have that name: ask in the one you mean."
        )
    return found[0] if found else None


def require_poster(identity: Identity, place: Place, *, moderator: bool) -> None:
    """Raise `Refused` unless they may post there now, or `Unreachable` if that can't be told."""
    admission.check(identity.speaker, place)
    directory = platforms.get_directory(place.platform)
    if not (directory and (member := directory.get_member(place.team, identity.account))):
        raise Refused(ErrorCode.FORBIDDEN, "Only a member of the team can have me post there.")
    if moderator:
        if not directory.moderates(place.team, place.channel, identity.account):
            raise Refused(
                ErrorCode.FORBIDDEN,
                "Only a moderator of a channel can have me post there on a schedule, or from "
                "elsewhere.",
            )
        return
    viewers = directory.get_viewers(place.team, place.channel)
    if not (viewers and viewers.gate.admits(member)):
        raise Refused(ErrorCode.FORBIDDEN, "Only someone in a channel can have me post there.")


def _is_called(channel: Channel, name: str) -> bool:
    """Tell whether the name is its own. Adapters leave an id where they withhold a name."""
    return name.strip("<#>").casefold() in {channel.name.casefold(), channel.channel.casefold()}
