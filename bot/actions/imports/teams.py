"""Where an export's channels go, and who its authors are to the live bot."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from bot.access import channels, people, realms
from bot.actions import opt_outs
from bot.core import services
from bot.errors import ErrorCode, Refused
from bot.events import Place, Speaker
from bot.models import Identity, ImportedChannel
from memory import Space
from memory.importers.history import Channel, Conversation
from memory.spaces import lookup

EVERY = "*"


@dataclass(frozen=True)
class Team:
    """The operator's instructions for an import into a team."""

    id: str
    opened: Collection[str] = ()  # Channels by name or id. Never those that the file calls private.
    closed: Collection[str] = ()


class Placement:
    def __init__(self, identity: Identity, team: Team | None, dry: bool) -> None:
        self._identity, self._team, self._dry = identity, team, dry
        self._spaces: dict[str, Space] = {}
        self._speakers: dict[tuple[str, str], str] = {}
        self._choose_realm = cache(realms.choose)
        self._paused = people.list_paused_ids()
        self._opt_outs: dict[str, list[opt_outs.Span]] = {}
        self.channels: dict[str, dict[str, str]] = {}  # What became of each, for the report.

    def place(self, conversation: Conversation) -> Space:
        channel = conversation.channel
        if self._team is None:
            return self._identity.space
        if channel is None:
            raise Refused(
                ErrorCode.INVALID, "This export has no channels, so it can't go to a team."
            )
        team = self._resolve_team(channel)
        # A Discord DM belongs to no server, and a data package covers all of its owner's.
        elsewhere = channel.team != team if conversation.personal else not channel.team
        if (
            channel.platform == "discord"
            and elsewhere
            and (conversation.personal or channel.private)
        ):
            return self._identity.space
        if channel.id not in self._spaces:
            known_as = channel.team_name if channel.team == team else ""
            place = Place(channel.platform, team, channel.id[:100], "", channel.name, known_as)
            self._spaces[channel.id] = channels.get_space(place)
            self._register(place, channel, self._team)
        return self._spaces[channel.id]

    def resolve_author(self, channel: Channel, account: str) -> str | None:
        realm = ""
        if channel.platform == "slack":
            realm = self._choose_realm(channel.platform, self._resolve_team(channel), channel.realm)
        if (realm, account) not in self._speakers:
            speaker = Speaker(channel.platform, account, "", realm)
            self._speakers[realm, account] = people.make_speaker_id(speaker)
        id = self._speakers[realm, account]
        return None if id in self._paused else id

    def is_opted_out(self, speaker: str, at: datetime) -> bool:
        if speaker not in self._opt_outs:
            self._opt_outs |= opt_outs.list_spans([speaker], {})
        return opt_outs.is_within(at, self._opt_outs[speaker])

    def _resolve_team(self, channel: Channel) -> str:
        """Return the team's id. A Discord server may be given by name, and an id in any case."""
        if self._team is None:
            return channel.team
        given = self._team.id.strip()
        if channel.team and given.casefold() in {
            channel.team.casefold(),
            channel.team_name.casefold(),
        }:
            return channel.team
        return given

    def _register(self, place: Place, channel: Channel, team: Team) -> None:
        before = ImportedChannel.objects.filter(pk=channels.get_space(place).path).first()
        if channel.private or _is_named(channel, team.closed):
            is_open = False
        elif _is_named(channel, team.opened):
            is_open = True
        else:
            is_open = before.open if before else channel.private is False
        unknown = "closed" if channel.private is not None else "unknown"
        state = "open" if is_open else "private" if channel.private else unknown
        self.channels[channel.id] = {"id": channel.id, "name": channel.name, "visibility": state}
        if not self._dry:
            fields = {"importer": self._identity, "open": is_open, "members": channel.members}
            ImportedChannel.objects.update_or_create(fields, channel=channels.register(place))


def check(identity: Identity, team: Team) -> None:
    if not identity.person.operator:
        raise Refused(
            ErrorCode.FORBIDDEN,
            "Only an operator can import into a team: use --user operator, "
            "or make this person one with `rosemary token NAME --admin`.",
        )
    if not re.fullmatch(r"\S.{0,99}", team.id.strip()):
        raise Refused(ErrorCode.INVALID, "Give the team's id, in up to 100 characters.")


def withdraw(spaces: Collection[Space]) -> None:
    """Take back what was said of emptied channels, or the next import would find them open."""
    catalog, shared = services.get_catalog(), (space for space in spaces if not space.is_personal)
    emptied = [s.path for s in shared if not any(lookup.compute_stats(catalog, [s]).kinds.values())]
    ImportedChannel.objects.filter(pk__in=emptied, superseded=False).delete()


def _is_named(channel: Channel, names: Collection[str]) -> bool:
    wanted = {name.removeprefix("#").casefold() for name in names}
    return not wanted.isdisjoint({EVERY, channel.id.casefold(), channel.name.casefold()})
