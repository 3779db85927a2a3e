"""What a platform says about who is where. `bot.access.audience` draws the conclusions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


class Unreachable(Exception):
    """The platform gave no answer, so whatever depended on it counts as closed."""


class TokenRefused(Unreachable):
    """The platform no longer accepts the bot."""


@dataclass(frozen=True)
class Member:
    """A person's standing in one team."""

    id: str
    roles: frozenset[str] = frozenset()
    guest: bool = False  # Guests pass only the gates that name them.


@dataclass(frozen=True)
class Gate:
    """A set of people: the first rule naming a person or a role of theirs decides."""

    rules: tuple[tuple[frozenset[str], bool], ...] = ()
    default: bool = False

    @classmethod
    def only(cls, ids: Collection[str]) -> "Gate":
        return cls(((frozenset(ids), True),))

    def admits(self, member: Member) -> bool:
        for ids, verdict in self.rules:
            if member.id in ids or not ids.isdisjoint(member.roles):
                return verdict
        return self.default and not member.guest

    @property
    def admits_everyone(self) -> bool:
        return self.default and not self._list_named(False)

    def admits_all_of(self, other: "Gate") -> bool:
        """Tell whether that holds however roles are handed out, as we can't list members."""
        if self.admits_everyone or self == other:
            return True
        return not other.default and other._list_named(True) <= self._list_surely_admitted()

    def _list_named(self, verdict: bool) -> frozenset[str]:
        return frozenset().union(*(ids for ids, said in self.rules if said == verdict))

    def _list_surely_admitted(self) -> frozenset[str]:
        admitted: frozenset[str] = frozenset()
        for ids, verdict in self.rules:
            if ids and not verdict:
                break
            admitted |= ids
        return admitted


# No platform tells a bot anyone's age, so no member passes this gate. Only being in an
# age-restricted channel shows that someone is old enough.
OF_AGE = Gate.only(["of age"])


@dataclass(frozen=True)
class Viewers:
    """Who can see a reply posted in a channel. It may name too many people, never too few."""

    gate: Gate
    apart: str = ""  # Why it stands apart from its team, if it does: "it has a guest".
    of_age: bool = False  # The channel is age-restricted.

    def can_pass(self, gate: Gate) -> bool:
        """Tell whether all of them pass the gate."""
        return self.of_age if gate == OF_AGE else gate.admits_all_of(self.gate)


# Who can read a channel's past: those who pass every gate. It may name too few, never too many.
Readers = tuple[Gate, ...]


class Directory(Protocol):
    """Answers are current, may block on the network, and may raise `Unreachable`."""

    def list_teams(self) -> Sequence[str]:
        """Return the teams that the bot is in."""

    def get_member(self, team: str, user: str) -> Member | None:
        """Return None for someone who is not in the team."""

    def get_viewers(self, team: str, channel: str) -> Viewers | None:
        """Return None for a channel that the platform doesn't show us."""

    def get_readers(
        self, team: str, channels: Collection[str], about: str = ""
    ) -> Mapping[str, Readers]:
        """Return each known channel's readers. With `about`, only that user need be right."""

    def moderates(self, team: str, channel: str, user: str) -> bool:
        """Tell whether the platform lets this person moderate the channel."""

    def moderates_team(self, team: str, user: str) -> bool:
        """Tell whether the platform lets this person moderate the team as a whole."""
