"""What a tool is. The model has read recalled text, so it is trusted with very little.

A call only proposes an action. That is carried out at once if its words are the person's own, and
otherwise when they confirm it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.assistant import files
from bot.assistant.basis import find_basis
from bot.assistant.context import Answer, AnswerContext, AnswerStream
from memory import Item
from memory.kinds import ItemKind
from memory.model.tools import Tool as Schema
from memory.search.everyday import find_uncommon_terms
from memory.search.query import extract_keywords

Arguments = Mapping[str, str]


class ActionKind(StrEnum):
    """The values are stored with waiting confirmations."""

    REMEMBER = "remember"
    CORRECT = "correct"
    FORGET = "forget"
    SHARE = "share"
    REMIND = "remind"
    SAVE_WORKFLOW = "save"
    RUN_WORKFLOW = "run"


@dataclass(frozen=True)
class ProposedAction:
    kind: ActionKind
    text: str = ""  # A workflow's name, or a reminder's time, is its first line.
    ids: Sequence[str] = ()
    used: Sequence[Item] = ()  # What the text was made from.


@dataclass(frozen=True)
class Proposal:
    action: ProposedAction
    question: Answer  # How to ask for confirmation.
    trusted: bool = False  # It needs none.


@dataclass(frozen=True)
class ToolContext:
    """What the model had in front of it when it called."""

    context: AnswerContext
    said: str
    shown: Sequence[Item]
    session: str

    @property
    def own_words(self) -> str:
        """The message, and theirs just before it, which "remember that" may point to."""
        earlier = [
            item.own_text
            for item in self.shown
            if item.session == self.session and item.kind == ItemKind.MESSAGE
            if item.speaker in self.context.speakers
        ]
        return " ".join([self.context.preferences.name, *earlier[-2:], self.said])

    def is_in_own_words(self, text: str) -> bool:
        unfounded = set(extract_keywords(text)) - set(extract_keywords(self.own_words))
        return not find_uncommon_terms(text) & unfounded and 2 * len(unfounded) <= len(
            extract_keywords(text)
        )

    def make_action(self, kind: ActionKind, text: str, old: Item | None = None) -> ProposedAction:
        """Return an action with what its text rests on. `old` is the fact that it changes."""
        known = f"{self.context.preferences.name} {self.said} {old.text if old else ''}"
        basis = files.replace_notes(find_basis(text, self.shown, known), text)
        used = [*filter(None, [self.context.asked, old]), *basis]
        return ProposedAction(kind, text, [old.id] if old else [], used)


@dataclass(frozen=True)
class Tool:
    kind: ActionKind
    schema: Schema  # What the model is told.
    propose: Callable[[ToolContext, Arguments], Proposal | Answer]  # An answer ends the matter.
    action: Callable[[AnswerContext, ProposedAction], Answer | AnswerStream]
    label: str = "Yes"  # Of the button that confirms it.
    destructive: bool = False
    while_paused: bool = False  # A person who has paused may be asked to confirm it.
    shares: bool = False  # From private memory: only for channels, and asked about in private.
