"""Spaces, and where each thing lives inside one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from memory.errors import InvalidInput
from memory.kinds import ItemKind
from memory.storage.journal import get_tenant

# Lower case only: on macOS and Windows, "Ann" and "ann" would share a folder.
ID = r"[a-z0-9][a-z0-9_-]{0,99}"
SPACE = rf"users/{ID}|teams/{ID}/channels/{ID}"

PROFILE = "identity/user_profile.md"
INSTRUCTIONS = "identity/instructions.md"
TEAM_INSTRUCTIONS = "instructions.md"  # In the team's folder.
PREFERENCES = "identity/preferences.json"
WORKFLOWS = "procedural/workflows.md"
COMMANDS = "procedural/commands.md"
SNIPPETS = "procedural/snippets.md"
COMPACTION_LOG = "episodic/compaction_log.md"
CITED_BY = "episodic/cited_by.txt"
FORGETTING = "episodic/forgetting.txt"
TOMBSTONES = "episodic/tombstones.txt"
INBOX = "documents/inbox.json"
FACTS = "semantic"
FACT_LOG = "semantic/changes.log"
INSIGHTS = "semantic/insights.md"
LESSONS = "procedural/lessons.md"

# What each file holds. Any other file is left alone.
KINDS = {
    ItemKind.MESSAGE: rf"episodic/sessions/({ID})/\d{{6}}\.md",
    ItemKind.SUMMARY: rf"episodic/sessions/({ID})/summary-\d{{6}}\.md",
    ItemKind.CARD: rf"episodic/sessions/({ID})/session\.md",
    ItemKind.ARCHIVED: rf"episodic/archive/({ID})\.md",
    ItemKind.INSIGHT: re.escape(INSIGHTS),
    ItemKind.LESSON: re.escape(LESSONS),
    ItemKind.TASK: r"procedural/tasks/[^/.][^/]*\.md",
    ItemKind.DOCUMENT: rf"documents/{ID}/\d{{6}}\.md",
    ItemKind.FACT: r"semantic/[^/.][^/]*\.md",
    ItemKind.PROFILE: re.escape(PROFILE),
    ItemKind.SCHEDULED: rf"episodic/(?:checkpoints|reminders|offers|posts)/{ID}\.md",
    ItemKind.WORKFLOW: f"(?:{'|'.join(map(re.escape, (WORKFLOWS, COMMANDS, SNIPPETS)))})",
}
_PATTERNS = [(kind, re.compile(rf"({SPACE})/{pattern}")) for kind, pattern in KINDS.items()]


@dataclass(frozen=True, order=True, slots=True)
class Space:
    """One folder with one audience: a person's or a channel's."""

    path: str

    def __post_init__(self) -> None:
        if not re.fullmatch(SPACE, self.path):
            raise InvalidInput("Ids are up to 100 lower-case letters, digits, - and _.")

    @classmethod
    def person(cls, id: str) -> "Space":
        return cls(f"users/{id}")

    @classmethod
    def channel(cls, team: str, id: str) -> "Space":
        return cls(f"teams/{team}/channels/{id}")

    @property
    def tenant(self) -> str:
        """The folder of the person or the team."""
        return get_tenant(self.path)

    @property
    def owner(self) -> str:
        """The id of the person whose space it is. A channel has none."""
        return self.path.removeprefix("users/") if self.is_personal else ""

    @property
    def is_personal(self) -> bool:
        return self.path.startswith("users/")

    def __truediv__(self, name: str) -> str:
        return f"{self.path}/{name}"

    def __str__(self) -> str:
        return self.path


@dataclass(frozen=True, slots=True)
class Location:
    key: str
    space: Space
    kind: ItemKind
    session: str


@lru_cache(maxsize=4096)
def locate(key: str) -> Location | None:
    for kind, pattern in _PATTERNS:
        if match := pattern.fullmatch(key):
            return Location(key, Space(match[1]), kind, match[2] if pattern.groups > 1 else "")
    return None


def require_location(key: str) -> Location:
    """Locate a key that was built from this layout."""
    where = locate(key)
    assert where is not None
    return where


def pick_one_per_tenant(spaces: Iterable[Space]) -> list[Space]:
    """Return a space for each index, as all of a team's channels share one."""
    return list({space.tenant: space for space in spaces}.values())


def is_id(text: str) -> bool:
    return bool(re.fullmatch(ID, text))


def get_fact_key(space: Space, category: str, number: int) -> str:
    name = category if number == 1 else f"{category}.{number:06}"
    return space / f"{FACTS}/{name}.md"


def parse_category(key: str) -> str:
    """Return the name of a file, without the number that a category's later files have."""
    return re.sub(r"(?:\.\d{6})?\.md$", "", key.rpartition("/")[2])


def get_session_folder(space: Space, session: str) -> str:
    return space / f"episodic/sessions/{_check_id(session)}"


def get_segment_key(space: Space, session: str, number: int) -> str:
    return f"{get_session_folder(space, session)}/{number:06}.md"


def parse_segment_number(key: str) -> int:
    return int(key[-9:-3])


def get_summary_key(space: Space, session: str, number: int) -> str:
    return f"{get_session_folder(space, session)}/summary-{number:06}.md"


def get_rollup_key(space: Space, session: str) -> str:
    return get_summary_key(space, session, 0)


def get_failures_key(space: Space, session: str) -> str:
    return f"{get_session_folder(space, session)}/failures.txt"


def get_progress_key(space: Space, name: str) -> str:
    return space / f"episodic/ledgers/{name}.txt"


def get_card_key(space: Space, session: str) -> str:
    return f"{get_session_folder(space, session)}/session.md"


def get_archive_key(space: Space, session: str) -> str:
    return space / f"episodic/archive/{_check_id(session)}.md"


def get_document_folder(space: Space, document: str) -> str:
    return space / f"documents/{_check_id(document)}"


def _check_id(session: str) -> str:
    if not is_id(session):
        raise InvalidInput("A session id is up to 100 lower-case letters, digits, - and _.")
    return session
