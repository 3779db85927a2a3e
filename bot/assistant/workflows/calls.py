"""Reading a call of a workflow: which one, with what values, and when."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.access.audience import Reach
from bot.assistant.context import AnswerContext
from bot.assistant.times import time_parser
from bot.assistant.times.time_parser import When
from bot.assistant.workflows import plans
from bot.assistant.workflows.plans import Workflow
from bot.errors import ErrorCode, Refused
from memory import Item, Space
from memory.errors import NotFound
from memory.formats.secrets import redact

UNKNOWN = "There is no workflow of that name here."
RENAMED = "Its workflow has been renamed or removed."
NO_TIME = (
    f"I couldn't tell when. Give a time such as {time_parser.EXAMPLES}, or none to run it now."
)

_QUOTED = re.compile(r'(?<!\S)["“]([^"“”]*)["”](?!\S)')
_SCHEDULING = re.compile(
    r"\b(?:at|on|in|every|each|hourly|daily|weekly|monthly|tomorrow|tonight)\b", re.IGNORECASE
)


class Call(NamedTuple):
    workflow: Workflow
    values: dict[str, str]
    when: When | None  # None for now.


def parse(context: AnswerContext, words: str, spaces: Sequence[Space] = ()) -> Call:
    """Read a call as it is typed in a chat. Words in quotation marks are never a time."""
    if not (found := plans.find_named([*context.reach.home, *spaces], redact(words))):
        raise NotFound(UNKNOWN)
    workflow, rest = found
    given, others = plans.parse_arguments(workflow, _QUOTED.sub(" ", rest))
    quoted = _QUOTED.findall(rest)
    when = None
    if quoted or not _is_value(context, workflow, given, others):
        when, others = time_parser.split(others, context.get_time()) or (None, others)
    value = " ".join([*quoted, re.sub(r"^(?:for|with|on)(?: |$)", "", others)]).strip()
    return Call(workflow, plans.complete_arguments(workflow, given, value), when)


def compose(context: AnswerContext, key: str, values: Mapping[str, str], time: str) -> Call:
    """Make a call from a form, which gives each part by itself."""
    found = (each for each in plans.list_workflows(context.reach.home) if each.key == key)
    if (workflow := next(found, None)) is None:
        raise NotFound("That workflow has been renamed or removed. Reload the page.")
    when = time_parser.parse(time, context.get_time())
    if time and not when:
        raise Refused(ErrorCode.INVALID, NO_TIME)
    given = {name: " ".join(redact(values.get(name, "")).split()) for name in workflow.parameters}
    return Call(workflow, {name: value for name, value in given.items() if value}, when)


def format_scheduled(call: Call) -> str:
    """Return the words that a schedule keeps, if `read_scheduled` would read this call in them."""
    if call.workflow.duplicate:
        raise Refused(
            ErrorCode.CONFLICT, "Two workflows have that name. Rename one to schedule it."
        )
    if any(re.search('["“”]', value) for value in call.values.values()):
        raise Refused(ErrorCode.INVALID, "A scheduled run's values can't hold quotation marks.")
    return plans.format_call(call.workflow, call.values)


def list_homes(item: Item, reach: Reach) -> list[Space]:
    """Return where a schedule's workflow may be: where it was, or else in the reach's own."""
    return [each.space for each in item.sources if each.space in reach.spaces] or [*reach.home]


def read_scheduled(item: Item, saved: Sequence[Workflow]) -> Call:
    """Return what a schedule calls: the workflow that it cites, or else one of just that name."""
    cited = [each for each in saved if each.item.citation in item.sources]
    found = plans.match_name(cited or [w for w in saved if w.page == "workflows"], item.text)
    if found is None:
        raise NotFound(RENAMED)
    values, others = plans.parse_arguments(*found)
    if others:  # Only the start of its name is the same.
        raise NotFound(RENAMED)
    return Call(found[0], values, None)


def _is_value(
    context: AnswerContext, workflow: Workflow, given: Mapping[str, str], words: str
) -> bool:
    """Tell whether the words are all for a parameter, though like "Friday" they may be a time."""
    defaults = [default for name, default in workflow.parameters.items() if name not in given]
    if not defaults or _SCHEDULING.search(re.sub(r"^(?:for|with) \w+$", "", words)):
        return False
    is_for = bool(re.match("(?:for|with) ", words))
    try:
        found = time_parser.split(words, context.get_time())
    except Refused:  # A time that has passed can only be a value.
        return is_for or None in defaults
    if found is None or found[1] in {"", "for", "with"}:
        return is_for or None in defaults
    return not words.startswith(found[1])  # A time that follows a value is one.
