"""Whom the bot serves at all: the operator's allow-lists, and who may send it a DM."""

from bot.access import limits, people, platforms
from bot.access.directory import Gate, Unreachable
from bot.access.limits import RequestKind
from bot.core import options
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Place, Speaker
from bot.models import Identity


def admit(
    speaker: Speaker, place: Place, kind: RequestKind | None = None, *, protective: bool = False
) -> Identity:
    """Return the speaker's identity and count their request, or raise `Refused`.

    A protective request is open to anyone already known, so that no allow-list traps their data.
    """
    if not (protective and people.find(speaker)):
        check(speaker, place)
    identity = people.identify(speaker)
    if kind:
        limits.charge(identity, kind)
    return identity


def check(speaker: Speaker, place: Place) -> None:
    """Raise `Refused` unless the bot serves this person here."""
    try:
        if place.platform != LOCAL and (reason := _find_objection(speaker, place)):
            raise Refused(ErrorCode.NOT_ALLOWED, f"{reason} Nothing was saved.")
    except Unreachable:
        raise Refused(
            ErrorCode.UNREACHABLE,
            f"{place.platform.title()} didn't tell me who you are, so nothing was saved. "
            "Please try again in a moment.",
        ) from None


def serves(place: Place) -> bool:
    """Tell whether the bot is switched on for a channel, whoever speaks there."""
    return not _find_place_objection(place)


def _find_objection(speaker: Speaker, place: Place) -> str:
    if place.private:
        return _find_dm_objection(speaker)
    if reason := _find_place_objection(place):
        return reason
    if _get_allowed(place.platform, "ROLES") and not _belongs(speaker, place.team):
        return "You don't have a role that may use me."
    return ""


def _find_place_objection(place: Place) -> str:
    if not _is_listed(place.platform, "TEAMS", place.team):
        return "I'm not switched on for this team."
    if not _is_listed(place.platform, "CHANNELS", place.channel):
        return "I'm not switched on for this channel."
    return ""


def _find_dm_objection(speaker: Speaker) -> str:
    policy = options.get().dms
    if policy == options.DMPolicy.OFF:
        return "I don't take direct messages."
    if policy == options.DMPolicy.ANYONE:
        return ""
    directory = platforms.get_directory(speaker.platform)
    teams = directory.list_teams() if directory else ()
    if any(_belongs(speaker, t) for t in teams if _is_listed(speaker.platform, "TEAMS", t)):
        return ""
    return "I talk only with the members of my teams who may use me."


def _belongs(speaker: Speaker, team: str) -> bool:
    directory = platforms.get_directory(speaker.platform)
    member = directory.get_member(team, speaker.id) if directory else None
    roles = _get_allowed(speaker.platform, "ROLES")
    return member is not None and (not roles or Gate.only(roles).admits(member))


def _get_allowed(platform: str, what: str) -> frozenset[str]:
    return options.get().get_allowed(platform, what)


def _is_listed(platform: str, what: str, id: str) -> bool:
    allowed = _get_allowed(platform, what)
    return not allowed or id in allowed
