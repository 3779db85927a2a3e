"""What a command is, and what it is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.access import audience, people, platforms
from bot.access.audience import Reach
from bot.actions import recall
from bot.assistant.context import Answer, AnswerContext
from bot.core import markup
from bot.errors import ErrorCode
from bot.events import Incoming, Place, Reply, Speaker
from bot.models import Identity
from memory import Item

CONFIRM = "confirm"  # Ends a command that is given again after its warning.


@dataclass(frozen=True)
class Request:
    identity: Identity
    place: Place
    words: str
    message: Incoming | None = None  # None for a slash command, which nobody else sees.
    mentioned: Sequence[Speaker] = ()

    @property
    def aloud(self) -> bool:
        return self.message is not None and not self.place.private

    @cached_property
    def reach(self) -> Reach:
        """What a private reply may draw on, wherever the command was given."""
        shown_in = None if self.message else self.place  # A spoken command is answered by DM.
        return audience.get_private_reach(self.identity, self.place.platform, shown_in)

    def make_private_context(self) -> AnswerContext:
        place = self.place if self.place.private else Place(self.place.platform)
        return AnswerContext(self.identity, place, self.reach)

    def format_command(self, line: str) -> str:
        return platforms.format_command(self.place.platform, line)

    def format_items(self, items: Iterable[Item]) -> list[str]:
        """Return a line for each item, with its id."""
        sources = recall.make_sources(
            items, self.reach, people.get_preferences(self.identity).timezone
        )
        return [
            f"- {markup.format_quotation(each)} `{markup.format_excerpt(each.id, 100)}`"
            for each in sources
        ]


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    answer: Callable[[Request], Reply]
    argument: str = ""  # What to call the words that follow, if it takes any.
    required: bool = False
    protective: bool = False  # Open to anyone already known, so no allow-list traps their data.
    choices: Callable[[Request], Mapping[str, str]] | None = None  # Words to offer, by label.
    listed: bool = True  # In `help` and Discord's menu. Otherwise it is for buttons.


def reply_privately(*lines: str, notes: Iterable[str] = ()) -> Reply:
    return Reply("\n".join(lines), notes=tuple(notes), private=True)


def reply_not_listening(request: Request) -> Reply:
    text = f"I don't listen here. Use {request.format_command('listen on')} first."
    return Reply(text, private=True, problem=ErrorCode.INVALID)


def reply_in_context(context: AnswerContext, answer: Answer) -> Reply:
    return replace(context.make_reply(answer), private=answer.private or context.place.private)
