"""Counts of what an import has found and done so far."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from memory.formats.items import Citation, Item
from memory.formats.layout import Space
from memory.importers.bundle import Bundle
from memory.index.rows import hash_text
from memory.kinds import Role

# For each space, the hashes of the ids of what an import brought and found stored already.
Overlap = defaultdict[Space, "array[int]"]


def make_overlap() -> Overlap:
    return defaultdict(partial(array, "Q"))


@dataclass
class ImportStats:
    format: str = ""
    messages: int = 0
    human_messages: int = 0
    notes: int = 0  # Documents, profiles, workflows and facts.
    new: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    conversations: set[str] = field(default_factory=set)  # Those in which a person spoke.
    files: Bundle = field(default_factory=Bundle)
    # For an undo: where it wrote, and what it added that doesn't carry the run's id.
    spaces: set[Space] = field(default_factory=set)
    unmarked: list[Citation] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    overlap: Overlap = field(default_factory=make_overlap)

    @property
    def found(self) -> bool:
        return bool(self.messages or self.notes or self.new)

    @property
    def fraction(self) -> float:
        """Of the bytes that may hold history. Pictures and the like are never read."""
        read = self.files.text_files
        return sum(entry.position for entry in read) / max(sum(entry.size for entry in read), 1)

    @property
    def fingerprint(self) -> str:
        """What two copies of one export have in common, wherever they were saved."""
        size = sum(entry.size for entry in self.files.text_files)
        held = (self.format, size, self.messages, self.notes, sorted(self.conversations))
        return f"{hash_text(repr(held)):016x}"

    def count(self, conversation: str, messages: Sequence[Item]) -> None:
        self.messages += len(messages)
        if human := sum(message.role == Role.USER for message in messages):
            self.human_messages += human
            self.conversations.add(conversation)

    def summarise(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "conversations": len(self.conversations),
            "human_messages": self.human_messages,
            "messages": self.messages,
            "notes": self.notes,
            "new": self.new,
            "skipped": self.skipped.total(),
            "reasons": dict((+self.skipped).most_common()),
        }
