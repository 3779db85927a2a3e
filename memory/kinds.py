"""The kinds of item and the roles of their authors. The values are stored in files."""

from enum import StrEnum


class _PlainEnum(StrEnum):
    """Prints as a plain string, which is how the public API documents it."""

    def __repr__(self) -> str:
        return repr(self.value)


class ItemKind(_PlainEnum):
    MESSAGE = "message"
    FACT = "fact"
    SUMMARY = "summary"
    WORKFLOW = "workflow"
    PROFILE = "profile"
    INSIGHT = "insight"
    TASK = "task"
    LESSON = "lesson"
    DOCUMENT = "document"
    SCHEDULED = "errand"
    # These are files of a session that hold no items.
    CARD = "card"
    ARCHIVED = "archived"


class Role(_PlainEnum):
    """The index stores a role's position, so the order is fixed."""

    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    TOOL = "tool"
