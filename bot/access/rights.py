"""Who may write where. What they may read is `audience`'s to say."""

from contextlib import suppress

from bot.access import people, platforms
from bot.access.directory import Unreachable
from bot.errors import ErrorCode, Refused
from bot.models import Channel, Identity
from memory import Item, Space


def manages(identity: Identity, space: Space) -> bool:
    """Tell whether the space is the person's own, or a channel that they moderate."""
    identities = people.list_linked(identity)
    if space.is_personal:
        return any(each.space == space for each in identities)
    channel = Channel.objects.filter(path=space.path).first()
    directory = platforms.get_directory(channel.platform) if channel else None
    if channel and directory:
        with suppress(Unreachable):
            return any(
                directory.moderates(channel.team, channel.channel, each.account)
                for each in identities
                if each.platform == channel.platform
            )
    return False


def manages_team(identity: Identity, channel: Channel) -> bool:
    """Tell whether they moderate the channel's whole team. Making a channel is not enough."""
    if directory := platforms.get_directory(channel.platform):
        with suppress(Unreachable):
            return any(
                directory.moderates_team(channel.team, each.account)
                for each in people.list_linked(identity)
                if each.platform == channel.platform
            )
    return False


def may_change(identity: Identity, item: Item) -> bool:
    """Tell whether they may forget or correct it: they said it, or they manage its space."""
    return (is_author(identity, item) and not item.space.is_personal) or manages(
        identity, item.space
    )


def is_author(identity: Identity, item: Item) -> bool:
    return item.speaker in people.list_speaker_ids(identity)


def require_manager(identity: Identity, space: Space) -> None:
    if not manages(identity, space):
        raise Refused(ErrorCode.FORBIDDEN, "Only a moderator of the channel can do that.")


def require_team_manager(identity: Identity, channel: Channel) -> None:
    if not manages_team(identity, channel):
        raise Refused(ErrorCode.FORBIDDEN, "Only a moderator of the whole team can do that.")


def require_own(identity: Identity, space: Space) -> None:
    if space not in people.list_own_spaces(identity):
        raise Refused(ErrorCode.FORBIDDEN, "Only what is said in a channel goes into its sessions.")


def require_change(identity: Identity, item: Item) -> None:
    if not may_change(identity, item):
        raise Refused(
            ErrorCode.FORBIDDEN, "Only the person who said that, or a moderator, can change it."
        )


def require_operator(identity: Identity) -> None:
    if not identity.person.operator:
        raise Refused(ErrorCode.FORBIDDEN, "Only an operator can do that.")


def require_unpaused(identity: Identity) -> None:
    if identity.person.paused:
        raise Refused(
            ErrorCode.PAUSED, "You have paused memory, so that was not saved. Resume it first."
        )
