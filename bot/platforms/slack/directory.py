"""Who is where in a Slack workspace."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from bot.access.directory import Gate, Member, Readers, Unreachable, Viewers
from bot.core.options import SetupError
from bot.platforms.slack import api
from bot.platforms.slack.workspace import FRESH_SECONDS, Channel, User, Workspace

OLDEST_SECONDS = 60


def connect() -> "SlackDirectory":
    return SlackDirectory()


class SlackDirectory:
    def __init__(self, workspace: Workspace | None = None) -> None:
        self._opened = workspace

    @property
    def _workspace(self) -> Workspace:
        """Opened on first use, so that a missing token closes channels and breaks nothing else."""
        try:
            self._opened = self._opened or Workspace(api.make_web_client())
        except SetupError as error:
            raise Unreachable(str(error)) from None
        return self._opened

    def list_teams(self) -> Sequence[str]:
        return [self._workspace.installation.team]

    def get_member(self, team: str, user: str) -> Member | None:
        found = self._find_colleague(team, user)
        return Member(user, guest=found.guest) if found else None

    def get_viewers(self, team: str, channel: str) -> Viewers | None:
        with self._require_in_time():
            found = self._find_channel(team, channel)
            if found is None:
                return None
            members = self._workspace.list_members(channel)
            return Viewers(_make_gate(found, members), self._explain_apart(found, members))

    def get_readers(
        self, team: str, channels: Collection[str], about: str = ""
    ) -> Mapping[str, Readers]:
        if not channels or team not in self.list_teams():
            return {}
        with self._require_in_time():
            found = [c for c in self._workspace.get_channels(channels).values() if not c.direct]
            # Being in a public channel makes a difference only to a guest.
            guest = bool(about and (person := self._find_colleague(team, about)) and person.guest)
            closed = [channel.id for channel in found if guest or not channel.public]
            members = self._workspace.list_members_of(closed, about)
            return {
                channel.id: (_make_gate(channel, members.get(channel.id, frozenset())),)
                for channel in found
                if channel.public or channel.id in members
            }

    def moderates(self, team: str, channel: str, user: str) -> bool:
        with self._require_in_time():
            person, found = self._find_colleague(team, user), self._find_channel(team, channel)
            if person is None or found is None or not (person.admin or found.creator == user):
                return False
            return (found.public and not person.guest) or user in self._workspace.list_members(
                channel
            )

    def moderates_team(self, team: str, user: str) -> bool:
        person = self._find_colleague(team, user)
        return person is not None and person.admin

    def _find_colleague(self, team: str, user: str) -> User | None:
        found = self._workspace.get_user(user) if team in self.list_teams() else None
        return None if found is None or found.outsider or found.deactivated else found

    def _find_channel(self, team: str, channel: str) -> Channel | None:
        found = self._workspace.get_channel(channel) if team in self.list_teams() else None
        return None if found is None or found.direct else found

    def _explain_apart(self, channel: Channel, members: frozenset[str]) -> str:
        if channel.group_dm:
            return "it is a group DM"
        if channel.shared:
            return "it is shared outside this workspace"
        people = self._workspace.get_users(members)
        active = [person for person in people.values() if not (person and person.deactivated)]
        if any(person is None or person.outsider for person in active):
            return "it has a member from outside this workspace"
        if any(person and person.guest for person in active):
            return "it has a guest"
        return "" if len(people) == len(members) else "not all of its members could be checked"

    @contextmanager
    def _require_in_time(self) -> Iterator[None]:
        """Refuse a slow answer, as cached facts keep ageing while it is put together."""
        started = self._workspace.clock()
        yield
        if self._workspace.clock() - started > OLDEST_SECONDS - FRESH_SECONDS:
            raise Unreachable("Slack answered too slowly")


def _make_gate(channel: Channel, members: frozenset[str]) -> Gate:
    return Gate(((members, True),) if members else (), default=channel.public)
