"""The audience rule: a reply may draw on a space only if all who see the reply can see that space.

Nothing else decides what may be read. Whatever can't be shown to be safe is left out.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from bot.access import channels, people, platforms
from bot.access.directory import OF_AGE, Directory, Gate, Readers, Unreachable
from bot.core import sql
from bot.events import LOCAL, Place
from bot.models import Channel, Conversation, Identity, ImportedChannel
from memory import Space

PRIVATE = "private memory"
UNCHECKED = "{} did not say which channels you may read, so some may be left out for now."
UNKNOWN = "I can't tell who can see this channel, so it draws only on itself."


@dataclass(frozen=True)
class Reach:
    """The memory that a reply in one place may draw on."""

    home: Sequence[Space]  # Their profiles apply here, and the first takes what is said.
    names: Mapping[Space, str]  # Every space in reach, and what to call it.
    reason: str
    unchecked: frozenset[str] = frozenset()  # Platforms that didn't say what the person may read.

    @cached_property
    def spaces(self) -> frozenset[Space]:
        return frozenset(self.names)

    @property
    def notes(self) -> list[str]:
        """What the person should know is missing."""
        return [UNCHECKED.format(name.title()) for name in sorted(self.unchecked)]


def get_reach(identity: Identity, place: Place) -> Reach:
    return (
        get_private_reach(identity, place.platform) if place.private else _get_channel_reach(place)
    )


def get_private_reach(
    identity: Identity, platform: str = LOCAL, shown_in: Place | None = None
) -> Reach:
    """Return the reach of a reply that only this person sees.

    One platform is never shown another's channels. Age-restricted channels are in reach only if
    the reply is `shown_in` one.
    """
    of_age = shown_in is not None and _is_age_restricted(shown_in)
    identities = people.list_linked(identity)
    home = [each.space for each in identities]
    unchecked: set[str] = set()
    readable = [
        channel
        for each in identities
        if each.platform != LOCAL and platform in {LOCAL, each.platform}
        for channel in _find_readable_channels(each, of_age, unchecked)
    ]
    readable += _find_imported_channels(identities, platform)
    reason = "Only you see this, so it draws on your private memory and the channels you can read."
    names = dict.fromkeys(home, PRIVATE) | _label_channels(readable)
    return Reach(home, names, reason, frozenset(unchecked))


def may_draw_on(identity: Identity, place: Place, other: Place) -> bool:
    """Tell whether a reply in one place may draw on a channel, which may have no space yet."""
    if other.private or other.platform != place.platform:
        return False
    if not place.private and channels.get_space(place) == channels.get_space(other):
        return True
    path = channels.get_space(other).path
    wanted = [Channel(path=path, platform=other.platform, team=other.team, channel=other.channel)]
    with suppress(Unreachable):
        if not place.private:
            return other.team == place.team and bool(_find_shared_channels(place, wanted)[0])
        if (
            directory := platforms.get_directory(place.platform)
        ) and other.team in directory.list_teams():
            accounts = (
                i.account for i in people.list_linked(identity) if i.platform == place.platform
            )
            return any(
                _find_readable_in_team(directory, other.team, wanted, a, False) for a in accounts
            )
    return False


def _is_age_restricted(place: Place) -> bool:
    directory = None if place.private else platforms.get_directory(place.platform)
    with suppress(Unreachable):
        viewers = directory.get_viewers(place.team, place.channel) if directory else None
        return viewers is not None and viewers.of_age
    return False


def _find_readable_channels(
    identity: Identity, of_age: bool, unchecked: set[str]
) -> Iterator[Channel]:
    """Yield them, and add the platform to `unchecked` if it fails to answer."""
    directory = platforms.get_directory(identity.platform)
    if directory is None:
        return
    by_team = defaultdict(list)
    for channel in sql.load(Channel, "WHERE platform = %s", identity.platform):
        by_team[channel.team].append(channel)
    try:
        teams = by_team.keys() & directory.list_teams() if by_team else set()
    except Unreachable:
        unchecked.add(identity.platform)
        return
    for team in teams:
        try:
            yield from _find_readable_in_team(
                directory, team, by_team[team], identity.account, of_age
            )
        except Unreachable:
            unchecked.add(identity.platform)


def _find_readable_in_team(
    directory: Directory, team: str, candidates: Sequence[Channel], user: str, of_age: bool
) -> list[Channel]:
    if (member := directory.get_member(team, user)) is None:
        return []
    readers = _find_readers(directory, team, candidates, about=user)
    return [
        each
        for each in candidates
        if (gates := readers.get(each.channel))
        and all(of_age if g == OF_AGE else g.admits(member) for g in gates)
    ]


def _find_imported_channels(identities: Sequence[Identity], platform: str) -> Iterator[Channel]:
    """Yield the open channels of the teams that they imported, which any member could read."""
    ids = [each.id for each in identities]
    paths = f"SELECT channel_id FROM bot_importedchannel WHERE importer_id IN {sql.mark(ids)}"
    by_team = defaultdict(list)
    for channel in sql.load(Channel, f"WHERE path IN ({paths})", *ids):
        if platform in {LOCAL, channel.platform}:
            by_team[channel.platform, channel.team].append(channel)
    for (name, team), candidates in by_team.items():
        with suppress(Unreachable):
            readers = _find_readers(platforms.get_directory(name), team, candidates)
            for each in candidates:
                if (gates := readers.get(each.channel)) and all(g.admits_everyone for g in gates):
                    yield each


def _find_readers(
    directory: Directory | None, team: str, candidates: Sequence[Channel], about: str = ""
) -> dict[str, Readers]:
    """Return who can read each channel, by the platform's word or else an import's.

    An import counts only for a channel that the platform has never described. Once it has, its
    silence means that the channel was deleted or hidden, and so is closed.
    """
    ids = {each.path: each.channel for each in candidates}
    found = dict(directory.get_readers(team, list(ids.values()), about)) if directory else {}
    standing = ImportedChannel.objects.filter(channel__team=team, superseded=False)
    # Where the bot has itself stored messages, an import's word must not open those.
    standing = standing.exclude(channel__in=Conversation.objects.values("space"))
    described = []
    for said in standing if ids else ():
        if (id := ids.get(said.channel_id)) in found:
            described.append(said.channel_id)
        elif id:
            found[id] = (Gate(default=True) if said.open else Gate.only(said.members),)
    if described:
        standing.filter(channel__in=described).update(superseded=True)
    return found


def _get_channel_reach(place: Place) -> Reach:
    here = channels.get_space(place)
    team = Channel.objects.filter(platform=place.platform, team=place.team)
    unchecked = frozenset[str]()
    try:
        others, reason = _find_shared_channels(place, list(team.exclude(channel=place.channel)))
    except Unreachable:
        others, reason, unchecked = [], UNKNOWN, frozenset([place.platform])
    names = _label_channels(others) | {here: channels.format_name(place.name)}
    return Reach([here], names, reason, unchecked)


def _find_shared_channels(place: Place, candidates: Sequence[Channel]) -> tuple[list[Channel], str]:
    """Return the candidates that all who see this one can read, and the reason in words."""
    directory = platforms.get_directory(place.platform)
    viewers = directory.get_viewers(place.team, place.channel) if directory else None
    if directory is None or viewers is None:
        return [], UNKNOWN
    if viewers.apart:
        return [], f"This channel draws only on itself, because {viewers.apart}."
    readers = _find_readers(directory, place.team, candidates)
    shared = [
        each
        for each in candidates
        if (gates := readers.get(each.channel)) and all(map(viewers.can_pass, gates))
    ]
    if viewers.gate.admits_everyone:
        return shared, "This channel is open, so it draws on the team's open channels."
    return shared, "This channel is closed, so it draws on itself and on what all in it can read."


def _label_channels(found: Sequence[Channel]) -> dict[Space, str]:
    return {channel.space: channels.format_name(channel.name) for channel in found}
