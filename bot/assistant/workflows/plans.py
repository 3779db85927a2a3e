"""From a workflow's Markdown to the steps of a run."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.assistant.basis import find_echoed
from bot.assistant.context import AnswerContext, add_instruction, quote_json
from bot.core import services
from bot.errors import ErrorCode, Refused
from memory import Item, Space
from memory.context import builder
from memory.formats import steps as step_format
from memory.kinds import ItemKind
from memory.model import ModelError
from memory.spaces import listings, pages


class StepKind(StrEnum):
    PROMPT = "prompt"
    SEARCH = "search"
    CATCHUP = "catchup"
    ASK = "ask"
    APPROVE = "approve"
    REMEMBER = "remember"
    REMIND = "remind"


MAX_STEPS = 20
PREVIOUS = "{previous}"
PLANNED = ("prompt", "search", "ask")  # The planner sees recalled text, so its steps only read.
PLANNER = (
    "Plan the workflow in the message as one to six steps, and carry none of them out. A step's "
    "kind is search, with the words to look for in memory; ask, with a question for the person; "
    "or prompt, with something for you to write from the results so far. End with a prompt."
)
_STEP = {
    "type": "object",
    "properties": {"kind": {"type": "string", "enum": PLANNED}, "text": {"type": "string"}},
    "required": ["kind", "text"],
}
SCHEMA = {
    "type": "object",
    "properties": {"steps": {"type": "array", "items": _STEP}},
    "required": ["steps"],
}

_KIND = re.compile(rf"\**({'|'.join(StepKind)})\**(?:\s*[:：]\**\s*|$)", re.IGNORECASE)
# Code keeps its braces.
_PARAMETER = re.compile(
    r"```.*?```|(?<![$\\{])\{(?P<name>[^\W\d][\w-]{0,30})(?:=(?P<default>[^{}\n]*))?\}", re.DOTALL
)


@dataclass(frozen=True)
class Step:
    kind: StepKind
    text: str
    fills: str = ""  # The parameter that its answer becomes.


@dataclass(frozen=True)
class Workflow:
    item: Item
    duplicate: int = 0  # How many above it on its page have its name, and so its id.

    @property
    def key(self) -> str:
        return f"{self.item.id}-{self.duplicate}"

    @property
    def page(self) -> str:
        return pages.find(self.item)

    @property
    def name(self) -> str:
        return self.item.text.partition("\n")[0]

    @property
    def body(self) -> str:
        return self.item.text.partition("\n")[2]

    @property
    def parameters(self) -> dict[str, str | None]:
        """Each with its default, if it has one."""
        found: dict[str, str | None] = {}
        for match in _PARAMETER.finditer(self.body):
            if (name := match["name"]) and f"{{{name}}}" != PREVIOUS and found.get(name) is None:
                found[name] = match["default"]
        return found


def list_saved(spaces: Sequence[Space]) -> list[Workflow]:
    """Return the workflows, commands and snippets."""
    catalog, seen, saved = services.get_catalog(), Counter[str](), []
    for space in dict.fromkeys(spaces):
        for item in listings.list_by_kind(catalog, space, ItemKind.WORKFLOW):
            saved.append(Workflow(item, seen[item.id]))
            seen[item.id] += 1
    return saved


def list_workflows(spaces: Sequence[Space]) -> list[Workflow]:
    return [each for each in list_saved(spaces) if each.page == "workflows"]


def find_named(spaces: Sequence[Space], call: str) -> tuple[Workflow, str] | None:
    """Return the workflow that a call names, or else the command or snippet, and the rest."""
    return match_name(list_workflows(spaces), call) or match_name(list_saved(spaces), call)


def match_name(saved: Sequence[Workflow], call: str) -> tuple[Workflow, str] | None:
    """Return the one with the longest name that the words begin with, and the words that follow."""
    call = call.strip()
    for workflow in sorted(saved, key=lambda each: (-len(each.name), each.page != "workflows")):
        name = r"\s+".join(map(re.escape, workflow.name.split()))
        pattern = rf"(?:(?:my|our|the) )?[\"“]?{name}[\"”]?(?: workflow)?[.!,:]?(?:\s+|$)"
        if match := re.match(pattern, call, re.IGNORECASE):
            return workflow, call[match.end() :]
    return None


def parse_arguments(workflow: Workflow, words: str) -> tuple[dict[str, str], str]:
    """Return the values given as name=value, and the other words."""
    lexer = shlex.shlex(words.translate({0x201C: '"', 0x201D: '"'}), posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.commenters, lexer.escape = True, '"', "", ""
    try:
        pieces = list(lexer)
    except ValueError:
        raise Refused(ErrorCode.INVALID, "A quotation mark is not closed.") from None
    pairs = [piece.split("=", 1) for piece in pieces if re.match(r"[\w-]+=", piece)]
    if any(name not in workflow.parameters for name, _ in pairs):
        raise Refused(ErrorCode.INVALID, _describe_parameters(workflow))
    others = (piece for piece in pieces if not re.match(r"[\w-]+=", piece))
    return dict(pairs), " ".join(others)


def complete_arguments(workflow: Workflow, given: Mapping[str, str], others: str) -> dict[str, str]:
    """Give words with no name to the first parameter that lacks a value."""
    unset = [name for name in workflow.parameters if name not in given]
    unset.sort(key=lambda name: workflow.parameters[name] is not None)
    if others and not unset:
        raise Refused(ErrorCode.INVALID, _describe_parameters(workflow))
    return {**given, **({unset[0]: others} if others else {})}


def format_call(workflow: Workflow, values: Mapping[str, str]) -> str:
    """Write the call as `find_named` and `parse_arguments` read it."""
    quoted = {name: f'"{v}"' if " " in v else v for name, v in values.items()}
    return " ".join([workflow.name, *(f"{name}={value}" for name, value in quoted.items())])


def plan(
    context: AnswerContext, workflow: Workflow, given: Mapping[str, str]
) -> tuple[list[Step], list[Item]]:
    """Return the steps, and the memory that went into them."""
    defaults = {name: value for name, value in workflow.parameters.items() if value is not None}
    values = defaults | dict(given)
    steps, seen = _parse_steps(workflow.body), list[Item]()
    if not steps:
        steps, seen = _plan_with_model(context, fill_in(workflow.body, values))
    if len(steps) > MAX_STEPS:
        raise Refused(ErrorCode.INVALID, f"A workflow can run at most {MAX_STEPS} steps.")
    missing = [name for name in workflow.parameters if name not in values]
    planned = [Step(StepKind.ASK, f"What should I use for “{name}”?", name) for name in missing]
    for step in steps:
        # What a model wrote becomes a fact only once a person has read it.
        unread = PREVIOUS in step.text and not (
            planned and planned[-1].kind in {StepKind.APPROVE, StepKind.ASK}
        )
        if step.kind == StepKind.REMEMBER and unread:
            planned.append(Step(StepKind.APPROVE, "Shall I remember that?"))
        planned.append(replace(step, text=fill_in(step.text, values)))
    return planned, find_echoed(" ".join(s.text for s in planned), seen, besides=workflow.body)


def has_steps(workflow: Workflow) -> bool:
    """Tell whether it lists its steps, so that no model is needed to plan it."""
    return bool(_parse_steps(workflow.body))


def fill_in(text: str, values: Mapping[str, str]) -> str:
    return _PARAMETER.sub(lambda match: values.get(match["name"], match[0]), text)


def _parse_steps(body: str) -> list[Step]:
    """Make a step of each list item. Prose before the list goes with each prompt."""
    preface, texts = step_format.split(body, tuple(StepKind))
    steps = []
    for text in texts:
        kind = _KIND.match(text)
        step = (
            Step(StepKind(kind[1].lower()), text[kind.end() :])
            if kind
            else Step(StepKind.PROMPT, text)
        )
        if step.kind == StepKind.PROMPT and preface:
            step = replace(step, text=f"{step.text}\n\n(About this workflow: {preface})")
        steps.append(step)
    return steps


def _plan_with_model(context: AnswerContext, body: str) -> tuple[list[Step], list[Item]]:
    """Ask the model for steps. If it can't give any, the whole text is one prompt."""
    with suppress(ModelError):
        if model := context.get_model():
            turn = add_instruction(
                context.make_turn(f"Workflow: {quote_json(body)}", search=body), PLANNER
            )
            prompt = builder.build(services.get_catalog(), replace(turn, guidance=""))
            proposed = model.complete_json(prompt.messages, SCHEMA)["steps"]
            steps = [
                Step(StepKind(each["kind"]), each["text"].strip())
                for each in proposed
                if isinstance(each, dict) and each.get("kind") in PLANNED
                if isinstance(each.get("text"), str) and each["text"].strip()
            ]
            if 0 < len(steps) == len(proposed) <= MAX_STEPS and steps[-1].kind == StepKind.PROMPT:
                return steps, prompt.shown
    return [Step(StepKind.PROMPT, body)], []


def _describe_parameters(workflow: Workflow) -> str:
    names = ", ".join(f"{name}=…" for name in workflow.parameters)
    return f"That workflow takes {names}" if names else "That workflow takes no parameters."
