"""What the model may ask for. It has read recalled text, so it is trusted with very little.

A call is carried out at once only if its words are the person's own. Otherwise it becomes an
offer, as forgetting and sharing always do.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.access import audience, rights
from bot.actions import forgetting, recall
from bot.assistant import confirmations
from bot.assistant.confirmations import ProposedAction
from bot.assistant.context import (
    Answer,
    AnswerContext,
    AnswerStream,
    find_basis,
    find_echoed,
    get_audience,
)
from bot.assistant.scheduled import reminders
from bot.assistant.workflows import plans, runs
from bot.core import markup
from bot.errors import ErrorCode, Refused
from memory import Item
from memory.errors import NotFound
from memory.formats.secrets import redact
from memory.model.tools import Call, Tool
from memory.search.everyday import uncommon
from memory.search.query import keywords

MATCHES = 5
SEARCH = Tool("search", "Search memory again, if the memory block lacks the answer.", {"query": ""})
FORGET = Tool("forget", "Only when asked to forget something.", {"about": "Its key words"})
SHARE = Tool("share", "When asked to share a private fact here.", {"about": "Its key words"})
WRITING = (
    Tool("remember", "Only when asked to remember something.", {"fact": "In their words"}),
    Tool(
        "correct",
        "When told that something you remember is wrong.",
        {"about": "Key words of the wrong fact", "fact": "The whole fact, put right"},
    ),
    Tool(
        "remind",
        "Set a reminder.",
        {"when": "In English: in 2 hours, Friday at 9am, every Monday", "text": "In their words"},
    ),
    Tool(
        "save_workflow",
        "When asked to save steps or a checklist under a name.",
        {"name": "", "steps": "A numbered Markdown list"},
    ),
    Tool("run_workflow", "When asked to run a saved workflow.", {"name": "Then any name=value"}),
)
INSTRUCTION = "Only a tool can forget, remind or save: never say that you did so without one."
NOTHING_DONE = "Nothing was forgotten, scheduled or saved as a workflow. {command} help shows how."

_CLAIM = re.compile(
    r"\bI(?:'ve|’ve| have)? (?:now |just )?(?:(?:forgotten|deleted|erased) (?:it|that|this|your)"
    r"|(?:set|created|scheduled) (?:up )?(?:a|the|your) reminder"
    r"|saved .{0,60}\b(?:workflow|checklist))"
    r"|\bI(?:'ll|’ll| will) remind you|\breminder (?:is |has been )?set\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ToolContext:
    """What the model had in front of it when it called."""

    context: AnswerContext
    said: str
    seen: Sequence[Item]
    session: str

    @property
    def own_words(self) -> str:
        """The message, and theirs just before it, which "remember that" may point to."""
        earlier = [
            item.text
            for item in self.seen
            if item.session == self.session and item.kind == "message"
            if item.speaker in self.context.speakers
        ]
        return " ".join([self.context.preferences.name, *earlier[-2:], self.said])

    def is_theirs(self, text: str, besides: str = "") -> bool:
        own = f"{self.own_words} {besides}"
        unfounded = set(keywords(text)) - set(keywords(own))
        return not uncommon(text) & unfounded and 2 * len(unfounded) <= len(keywords(text))

    def action(self, name: str, text: str, old: Item | None = None) -> ProposedAction:
        """`old` is the fact that it changes."""
        known = f"{self.context.preferences.name} {self.said} {old.text if old else ''}"
        used = [*filter(None, [self.context.asked, old]), *find_basis(text, self.seen, known)]
        return ProposedAction(name, text, [old.id] if old else [], used)


def list_offered(context: AnswerContext) -> list[Tool]:
    return [SEARCH, FORGET, *WRITING, *([] if context.place.private else [SHARE])]


def is_valid(call: Call, tools: Sequence[Tool]) -> bool:
    return any(t.name == call.name and all(map(call.arguments.get, t.arguments)) for t in tools)


def claims_action(text: str) -> bool:
    return bool(_CLAIM.search(text))


def use(tool_context: ToolContext, call: Call) -> AnswerStream:
    context, given = (
        tool_context.context,
        {name: redact(text) for name, text in call.arguments.items()},
    )
    if call.name == "forget":
        return _forget(tool_context, given["about"])
    if call.name == "share":
        return _share(context, given["about"])
    rights.require_unpaused(context.identity)
    action, trusted, question = _PROPOSALS[call.name](tool_context, given)
    if trusted:
        answer = yield from confirmations.do(context, action)
    else:
        answer = confirmations.ask(context, action, question)
    changed = action.ids if trusted else ()
    used = (item for item in action.used if item.id not in changed)
    return replace(answer, background=(*answer.background, *used))


Proposal = tuple[
    ProposedAction, bool, str
]  # What to do, whether to do it unasked, and else how to ask.


def _remember(tool_context: ToolContext, given: dict[str, str]) -> Proposal:
    fact = given["fact"]
    question = f"Shall I remember this? “{markup.format_excerpt(fact, 4000)}”"
    return tool_context.action("remember", fact), tool_context.is_theirs(fact), question


def _correct(tool_context: ToolContext, given: dict[str, str]) -> Proposal:
    context, text = tool_context.context, given["fact"]
    hits = recall.search(context.identity, given["about"], kinds=["fact"], reach=context.reach)
    about = set(keywords(given["about"]))
    close = (h.item for h in hits if 2 * len(about & set(keywords(h.item.text))) >= len(about))
    if not (old := next((fact for fact in close if not fact.until), None)):
        return _remember(tool_context, given)
    rights.require_change(context.identity, old)
    before, after = set(keywords(old.text)), set(keywords(text))
    # A fact of another space has other readers, so words go there only when confirmed.
    trusted = old.space in context.reach.home and 2 * len(before & after) >= len(before)
    trusted &= bool(after - before) and after - before <= set(keywords(tool_context.said))
    where = markup.escape(context.reach.names[old.space])
    question = f"Shall I change “{markup.format_excerpt(old.text)}” in {where} to this? "
    action = tool_context.action("correct", text, old)
    return action, trusted, f"{question}“{markup.format_excerpt(text, 4000)}”"


def _remind(tool_context: ToolContext, given: dict[str, str]) -> Proposal:
    context, text, time = tool_context.context, given["text"], " ".join(given["when"].split())
    when, rest = reminders.parse(context, time)
    if rest:  # Half of a time is a wrong time.
        raise Refused(ErrorCode.INVALID, reminders.UNREADABLE)
    due = when.describe(context.preferences.timezone)
    question = f"Shall I remind you {due}? “{markup.format_excerpt(text)}”"
    return tool_context.action("remind", f"{time}\n{text}"), tool_context.is_theirs(text), question


def _save(tool_context: ToolContext, given: dict[str, str]) -> Proposal:
    context, name, body = tool_context.context, " ".join(given["name"].split()), given["steps"]
    rights.require_manager(context.identity, context.home)
    action = tool_context.action("save", f"{name}\n{body}")
    taken = any(w.name.casefold() == name.casefold() for w in plans.list_saved([context.home]))
    talk = [item for item in tool_context.seen if item.session == tool_context.session]
    talked = " ".join([tool_context.said, *(item.text for item in talk)])
    trusted = not taken and set(keywords(name)) <= set(keywords(tool_context.said))
    # A workflow keeps no record of its sources, so all of it must come from this conversation.
    trusted &= not find_echoed(body, tool_context.seen, besides=talked)
    trusted &= context.place.private or get_audience(action.used) <= {context.home}
    verb = "replace the workflow" if taken else "save the workflow"
    return (
        action,
        trusted,
        f"Shall I {verb} “{markup.format_excerpt(name)}”?\n\n{markup.escape(body)}",
    )


def _run(tool_context: ToolContext, given: dict[str, str]) -> Proposal:
    words = given["name"]
    if not (found := plans.find_named(tool_context.context.reach.home, words)):
        raise NotFound(runs.UNKNOWN)
    values = " ".join(plans.parse_arguments(*found)[0].values())
    wanted = set(keywords(f"{found[0].name} {values} {plans.parse_arguments(*found)[1]}"))
    question = f"Shall I run “{markup.format_excerpt(words)}”?"
    return tool_context.action("run", words), wanted <= set(keywords(tool_context.said)), question


_PROPOSALS = {
    "remember": _remember,
    "correct": _correct,
    "remind": _remind,
    "save_workflow": _save,
    "run_workflow": _run,
}


def _forget(tool_context: ToolContext, about: str) -> Answer:
    context = tool_context.context
    asked = [context.asked.id] if context.asked else []
    found, _ = forgetting.find_matches(
        context.identity, context.reach, about, 3 * MATCHES, skip=asked
    )
    # The bot's replies to these go with them, and would only crowd the list.
    going = {item.citation for item in found}
    found = [i for i in found if i.role == "user" or going.isdisjoint(i.made_from)] or found
    if not (found := found[:MATCHES]):
        return Answer("I found nothing like that which you can remove.")
    # The request names the thing too, so it goes with the rest.
    action = ProposedAction("forget", ids=[*(item.id for item in found), *asked])
    question = "\n".join(["Shall I forget this for good?", *_format_items(context, found)])
    answer = confirmations.ask(context, action, question)
    return replace(
        answer, drew_on=get_audience(found), background=tuple(found), repeats=tuple(found)
    )


def _share(context: AnswerContext, about: str) -> Answer:
    """Private whether or not anything matches, and never shown to the model."""
    own = replace(
        context, reach=audience.get_private_reach(context.identity, context.place.platform)
    )
    hits = recall.search(
        own.identity, about, kinds=["fact"], reach=own.reach, spaces=own.reach.home
    )
    if not (found := [hit.item for hit in hits if hit.relevant and not hit.item.until][:1]):
        return Answer("No private fact of yours matches that.", private=True)
    question = "\n".join(["Shall I share this with the channel?", *_format_items(own, found)])
    return replace(
        confirmations.ask(context, ProposedAction("share", ids=[found[0].id]), question),
        private=True,
    )


def _format_items(context: AnswerContext, items: Sequence[Item]) -> list[str]:
    sources = recall.make_sources(items, context.reach, context.preferences.timezone)
    return [f"- {markup.format_quotation(source)}" for source in sources]
