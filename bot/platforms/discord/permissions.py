"""Discord's roles and overwrites, as the gates that the audience rule compares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from discord import ChannelType, Permissions

from bot.access.directory import OF_AGE, Gate, Readers, Viewers

ADMINISTRATOR = Permissions.administrator.flag
VIEW = Permissions.view_channel.flag
HISTORY = Permissions.read_message_history.flag
CONNECT = Permissions.connect.flag
MANAGE_MESSAGES = Permissions.manage_messages.flag
MANAGE_SERVER = Permissions.manage_guild.flag
MANAGE_THREADS = Permissions.manage_threads.flag
VOICE, STAGE = ChannelType.voice.value, ChannelType.stage_voice.value


@dataclass(frozen=True)
class Overwrite:
    id: str
    for_member: bool
    allow: int
    deny: int


@dataclass(frozen=True)
class Channel:
    type: int
    age_restricted: bool
    overwrites: Sequence[Overwrite]


@dataclass(frozen=True)
class Server:
    """All that decides who may do what in a server's channels."""

    id: str  # Also the id of its @everyone role.
    owner: str
    roles: Mapping[str, int]
    channels: Mapping[str, Channel]
    own: frozenset[str]  # The bot and its managed role, which nobody else can hold.
    allows_guests: bool

    def make_viewers(self, channel: str) -> Viewers:
        found = self.channels[channel]
        # A guest is let into one voice channel, sees its chat, and may read nothing else.
        has_guests = self.allows_guests and found.type == VOICE
        apart = "guests can be invited to it" if has_guests else ""
        return Viewers(self.make_gate(channel, VIEW), apart, found.age_restricted)

    def make_readers(self, channel: str) -> Readers:
        found = self.channels[channel]
        gates = [self.make_gate(channel, VIEW), self.make_gate(channel, HISTORY)]
        if found.type in (VOICE, STAGE):
            gates.append(self.make_gate(channel, CONNECT))
        if found.age_restricted:
            gates.append(OF_AGE)
        return tuple(gates)

    def make_moderators(self) -> Gate:
        """Return those whose roles let them moderate the whole server."""
        roles = self._find_roles_with(ADMINISTRATOR | MANAGE_SERVER | MANAGE_MESSAGES)
        return _simplify([({self.owner} | roles, True)], self.id in roles, self.own)

    def make_gate(self, channel: str, permission: int) -> Gate:
        """Return exactly those, the bot aside, who hold one permission in a channel."""
        administrators = self._find_roles_with(ADMINISTRATOR)
        if self.id in administrators:
            return Gate(default=True)

        # Discord applies denials first, so an overwrite that does both allows.
        said = [o for o in self.channels[channel].overwrites if (o.allow | o.deny) & permission]
        allowed = {o.id for o in said if o.allow & permission}
        members = {o.id for o in said if o.for_member}
        roles = {o.id for o in said} - members - {self.id}
        rules = [
            ({self.owner} | administrators | (members & allowed), True),
            (members - allowed, False),
            (roles & allowed, True),
            (roles - allowed, False),
        ]
        if any(o.id == self.id for o in said):
            return _simplify(rules, self.id in allowed, self.own)
        holders = self._find_roles_with(permission)
        return _simplify([*rules, (holders, True)], self.id in holders, self.own)

    def _find_roles_with(self, permission: int) -> set[str]:
        return {role for role, granted in self.roles.items() if granted & permission}


def _simplify(
    rules: Iterable[tuple[set[str], bool]], default: bool, ignored: frozenset[str]
) -> Gate:
    """Drop what decides nothing, so that channels with one audience get equal gates."""
    kept: list[tuple[frozenset[str], bool]] = []
    named = set(ignored)
    for ids, verdict in rules:
        if fresh := frozenset(ids - named):
            named |= fresh
            if kept and kept[-1][1] == verdict:
                fresh |= kept.pop()[0]
            kept.append((fresh, verdict))
    if kept and kept[-1][1] == default:
        kept.pop()
    return Gate(tuple(kept), default)
