"""What was said in response to a question: in its thread, in replies, or in a flat channel."""

import re
from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import pairwise, takewhile

import numpy as np

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import Role
from memory.search import conversations
from memory.search.asking import is_question
from memory.search.everyday import find_uncommon_terms
from memory.search.repeats import addressing, answers
from memory.search.scope import Rows, Scope

NEARBY = 40  # Messages after a question, among which one that names the asker is for them.
NEARBY_TIME = timedelta(hours=12)
RECENT, RECENT_TIME = 20, timedelta(minutes=10)  # Before it.
LULL = 25  # Messages of others, after which the conversation is over.
BUSY_SECONDS = 300
UNADDRESSED = 4  # How soon a message that names nobody must follow.

_LINK = re.compile(r"\S+://\S+")
_GREETING = re.compile(r"\W*(?:hi|hello|hey)(?: all| guys| folks| everyone)?(?:[,.!]|$)", re.I)


def read(catalog: Catalog, spaces: Collection[Space], question: Item) -> list[Item]:
    """Return what was said to a question, and by its asker after it, in order."""
    with catalog.open_index(question.space) as index:
        scope = Scope(index, spaces)
        if (row := find_row(scope, question)) is None:
            return []
        stated = index.read_items(_find_stated(scope, row))
        is_thread = opens_thread(scope, row) or _opens_slack_thread(scope, row)
        count = conversations.MAX_ROWS if is_thread else NEARBY
        after = index.read_items(_walk(scope, row, "after", count))
        before = index.read_items(_walk(scope, row, "before", RECENT))
    speakers = {each.author for each in before if _is_recent(each, question)} - {question.author}
    if not (is_thread or stated) and any(
        addressing.is_for(question.own_text, name) for name in speakers
    ):
        return []  # It was asked of one person, about their own case.
    found = after if is_thread else _follow(question, before, after, set(stated))
    told = [e for e in stated if e.role == Role.USER and not addressing.is_by_same(e, question)]
    if told and not is_thread:  # What went by in the channel meanwhile has no bearing on it.
        found = [
            each
            for each in found
            if each.timestamp >= told[0].timestamp and each.session == told[0].session
        ]
    readable = catalog.drop_hidden(dict.fromkeys([*found, *stated]))
    return sorted(
        (each for each in readable if each.audience <= set(spaces)), key=lambda each: each.timestamp
    )


def is_in_conversation(catalog: Catalog, asked: Item) -> bool:
    """Tell whether someone has just spoken to its author, whom it is then most likely for."""
    with catalog.open_index(asked.space) as index:
        scope = Scope(index, [asked.space])
        row = find_row(scope, asked)
        before = [] if row is None else index.read_items(_walk(scope, row, "before", RECENT))
    own = {each.source_id for each in before if addressing.is_by_same(each, asked)} - {""}
    return any(
        addressing.is_for(each.own_text, asked.author) or each.details.get("reply_to") in own
        for each in before
        if _is_recent(each, asked) and not addressing.is_by_same(each, asked)
    )


def find_row(scope: Scope, item: Item) -> int | None:
    rows = scope.rows.find("key", hash_text(item.id))
    return next(iter(rows[scope.allowed[rows]].tolist()), None)


def opens_thread(scope: Scope, row: int) -> bool:
    """Tell whether the row begins a forum post, or another thread with a title."""
    session = int(scope.rows["session"][row])
    if scope.view.openings[session] != row or not scope.table.titles.has_session(session):
        return False
    # A backfilled month has a title too. A post's link names it twice: as thread and as message.
    item = scope.index.read_item(row)
    return bool(item and item.source_id and f"/{item.source_id}/" in item.link)


def _opens_slack_thread(scope: Scope, row: int) -> bool:
    """Tell whether the row shares its session with its thread, as one that was imported does."""
    if scope.view.openings[scope.rows["session"][row]] != row:
        return False
    return any(
        "thread_ts=" in e.link for e in scope.index.read_items(_walk(scope, row, "after", 1))
    )


def _is_recent(earlier: Item, later: Item) -> bool:
    return later.timestamp - earlier.timestamp < RECENT_TIME.total_seconds()


def _follow(
    question: Item, before: Sequence[Item], after: Sequence[Item], stated: set[Item]
) -> list[Item]:
    """Return the part of a flat channel that goes on from the question."""
    end = question.timestamp + NEARBY_TIME.total_seconds()
    after = [each for each in after if each.timestamp <= end]
    names = {each.author for each in [*before, *after]}
    own = [each for each in after if addressing.is_by_same(each, question)]
    certain = {*stated, *own, *(e for e in after if addressing.is_for(e.own_text, question.author))}
    loose = [
        each
        for each in after
        if not (each in certain or each.details.get("reply_to"))
        if not (addressing.is_for_any(each.own_text, names) or addressing.asks_anew(each.own_text))
    ]
    # Who names the asker later would have named them here, had this been for them.
    naming = {each.author for each in certain}
    for at, item in enumerate(after[:UNADDRESSED]):
        reactions = [each for each in after[at:] if each in own][:2]
        is_named = any(addressing.is_for(each.text, item.author) for each in reactions)
        if item in loose and is_named and item.author not in naming:
            certain.add(item)
    first = next((each for each in after if each not in own), None)
    if first and first in loose:
        rest = after[after.index(first) + 1 :]
        is_only = certain <= set(own)
        if _is_thanked(question, first, rest) or (is_only and _fits(question, first, before, rest)):
            certain.add(first)
    for earlier, item in pairwise(after):
        if earlier in certain and item in loose and addressing.is_by_same(earlier, item):
            certain.add(item)
    places = [-1, *(at for at, each in enumerate(after) if each in certain)]
    return [after[at] for _, at in takewhile(lambda p: p[1] - p[0] <= LULL, pairwise(places))]


def _is_thanked(question: Item, first: Item, rest: Sequence[Item]) -> bool:
    reaction = next((each for each in rest if not addressing.is_by_same(each, first)), None)
    if not (reaction and addressing.is_by_same(reaction, question)):
        return False
    return answers.is_thanks(reaction.text)


def _fits(question: Item, first: Item, before: Sequence[Item], rest: Sequence[Item]) -> bool:
    """Tell whether the next message by someone else, which names nobody, is for the asker."""
    burst = [first, *takewhile(lambda each: addressing.is_by_same(each, first), rest)]
    if _GREETING.match(first.text) or any(addressing.asks_anew(each.text) for each in burst[:4]):
        return False  # They came with a problem of their own.
    shared = len(find_uncommon_terms(question.text) & find_uncommon_terms(first.text))
    near = [*reversed(before[: UNADDRESSED + 1]), question, first, *rest[:UNADDRESSED]]
    # Questions, and what comes straight after them, are no sign of talk that this could be part of.
    others = {
        item.author
        for earlier, item in pairwise([first, *near])
        if item.role == Role.USER and abs(item.timestamp - first.timestamp) < BUSY_SECONDS
        if not (is_question(item.text) or is_question(earlier.text))
    } - {question.author}
    if shared:
        return shared > 1 or len(others - {first.author}) <= 1
    if not answers.is_worded_as_answer(first.text):
        return False  # Coming next is all that speaks for it.
    was_talking = (
        any(addressing.is_by_same(each, first) for each in before[:1]) and first.author in others
    )
    is_prompt = first.timestamp - question.timestamp < BUSY_SECONDS
    return is_prompt and not (was_talking or others - {first.author} or _LINK.fullmatch(first.text))


def _find_stated(scope: Scope, row: int) -> Rows:
    """Return the rows that the platform says reply to this one, and the threads that they begin."""
    rows, found = scope.rows, np.array([row])
    stated = np.flatnonzero((rows["root"] == rows["root"][row]) & (rows["reply"] != 0))
    stated = stated[scope.allowed[stated]]
    while len(more := np.setdiff1d(stated[np.isin(rows["parent"][stated], found)], found)):
        found = np.union1d(found, more[: conversations.MAX_ROWS])
        if len(found) > conversations.MAX_ROWS:
            break
    sessions = rows["session"][found]
    begun = sessions[(scope.view.openings[sessions] == found) & (found != row)]
    found = np.union1d(found, np.flatnonzero(np.isin(rows["session"], begun)))
    readable: Rows = found[scope.allowed[found] & (found != row)]
    return readable[: conversations.MAX_ROWS]


def _walk(scope: Scope, row: int, link: str, count: int) -> list[int]:
    found = [row]
    while len(found) <= count and found[-1] >= 0:
        found.append(int(scope.find_adjacent(np.array(found[-1:]), link)[0]))
    return [each for each in found[1:] if each >= 0]
