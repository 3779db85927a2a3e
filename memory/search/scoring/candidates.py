"""Choosing the rows that are worth scoring in full, and gathering what is known of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.index.replies import cues
from memory.index.rows import hash_text
from memory.search import filters
from memory.search.parsing.question import Question
from memory.search.query import Query
from memory.search.scope import ASSISTANT, Flags, Floats, Rows, Scope
from memory.search.scoring import threads
from memory.search.scoring.measures import Keywords, Meaning

SHORTLIST = 160  # From each of keywords, meaning and dates.
KEPT = 100
SPREADING = 30  # The best few bring their neighbours, as an answer may share no word with it.
REACH = 4  # Messages on each side that count as context.
ASKING = 30  # The best few bring their replies too.
# The offsets: the neighbours in a session, with the candidate in their middle. In talk among a
# group there follow the messages replied to, and the first response.
OWN, BESIDE = REACH, slice(0, 2 * REACH + 1)
ANCESTRY = slice(BESIDE.stop, BESIDE.stop + threads.ANCESTORS + 1)
RESPONSE = ANCESTRY.stop
ECHOED = np.array([OWN - 2, OWN - 1, OWN + 1, OWN + 2])
# Of messages outside groups, this many get the signals that take vectors and tokens to compute.
FINALISTS = 64
# What the matches beside a message add to its promise, as fitted to the network's first ten.
_SUPPORT = np.array([0.1, 0.1, 0.29, 0.33, 1, 0.33, 0.2, 0.1, 0.1], np.float32)
_MEANING_SUPPORT, _PRIOR_SUPPORT = 1.3, 1.6
_BY_LENGTH = 0.15 * np.log1p(np.arange(1024, dtype=np.float32))
DAY = 86400
TOLD_WITHIN = 14 * DAY  # People tell of things afterwards,
PLANNED_WITHIN = 4 * DAY  # and of plans beforehand.


class Candidates(NamedTuple):
    """The last axis is the candidate. Before it, where marked, is the offset of a neighbour.

    A neighbour that isn't present has the candidate's author and time, and otherwise zeros.
    """

    scope: Rows
    row: Rows
    key: NDArray[np.uint64]
    kind: NDArray[np.uint8]
    bot: Flags
    named: Floats  # 1 if by the first person named, and a half if by another.
    asker: Flags
    mentions: Flags
    gap: Floats  # As `measure_time_gap`. NaN if the question has no date.
    conversation: Rows
    in_group: Flags
    addresses: Flags  # It names the author of what it replies to.
    present: Flags  # By offset
    author: NDArray[np.int32]  # By offset
    at: NDArray[np.int64]  # By offset
    length: NDArray[np.uint16]  # By offset
    traits: NDArray[np.int32]  # By offset
    keywords: Floats  # By term and offset
    meaning: Floats  # As Meaning.score_rows, by offset. Empty without vectors.
    wording: Floats  # As Meaning.score_wording, by offset. Empty without vectors.
    echoes: Floats  # How like the messages just before and after it each is.

    @property
    def has_threads(self) -> bool:
        """Whether the offsets go on past `BESIDE`."""
        return len(self.present) > BESIDE.stop


def gather(
    query: Query,
    question: Question,
    scopes: Sequence[Scope],
    keywords: Keywords,
    meaning: Meaning | None,
) -> Candidates | None:
    named = [_weigh_named_authors(scope, question) for scope in scopes]
    chosen = [
        _choose(query, question, scope, keywords, meaning, weights)
        for scope, weights in zip(scopes, named, strict=True)
    ]
    has_threads = any(len(members) for _, members in chosen)
    parts = []
    for number, (scope, (window, members)) in enumerate(zip(scopes, chosen, strict=True)):
        if len(rows := window[OWN]):
            if has_threads:
                response = threads.find_response(scope, rows, members)
                window = np.concatenate([window, threads.find_ancestors(scope, rows), [response]])
            parts.append(
                _describe(question, scope, number, window, keywords, meaning, named[number])
            )
    if len(parts) < 2:
        return next(iter(parts), None)
    return Candidates(*(np.concatenate(fields, axis=-1) for fields in zip(*parts, strict=True)))


def measure_time_gap(spans: Sequence[tuple[float, float]], at: NDArray[np.int64]) -> Floats:
    """Return the seconds after the nearest span, negative before it, and 0 inside."""
    if not spans:
        return np.full(len(at), np.nan, np.float32)
    if len(spans) == 1:
        start, end = map(int, spans[0])
        return (at - np.minimum(np.maximum(at, start), end - 1)).astype(np.float32)
    starts, ends = np.array(spans).T[:, :, None]
    gaps = at - np.clip(at, starts, ends - 1)
    nearest: Floats = gaps[np.abs(gaps).argmin(axis=0), np.arange(len(at))].astype(np.float32)
    return nearest


def _choose(
    query: Query,
    question: Question,
    scope: Scope,
    keywords: Keywords,
    meaning: Meaning | None,
    named: Floats,
) -> tuple[Rows, Rows]:
    """Return the candidates with those `BESIDE` them, and the members of their conversations."""
    columns, wanted = scope.rows, filters.apply(scope.table, query, scope.allowed)
    needed = query.limit + len(query.skip)
    size = max(SHORTLIST, needed)
    asker = _flag_authors(scope, question.asker) & question.first_person
    favoured = np.maximum(named, asker) * np.float32(0.4)

    def compute_prior(rows: Rows) -> Floats:
        found: Floats = favoured.take(columns["author"].take(rows))
        found += _BY_LENGTH.take(columns["length"].take(rows), mode="clip")
        found[columns["session"].take(rows) == 0] += 0.4  # Facts and the like are few, and short.
        if question.spans:
            gap = measure_time_gap(question.spans, columns["at"].take(rows))
            found += np.exp(-np.abs(gap) / (5 * DAY))
        return found

    matches = keywords.score_all(scope)
    matched = ((matches[:-1] > 0) & wanted).nonzero()[0]
    scores = matches.take(matched)
    top = float(scores.max(initial=1e-9))
    if len(matched) > size:
        rough = _pick_best(scores, 8 * size)
        matched = matched[rough]
        matched = matched[_pick_best(scores[rough] / top + compute_prior(matched), size)]
    lists = [matched]
    if meaning and scope in meaning.scopes:
        count = size + min(scope.count // 400, 1500) + 100
        lists.append(scope.index.vectors.find_nearest(meaning.direction, wanted, count))
    if question.spans:
        dated = _find_dated(scope, question, wanted)[-40 * size :]
        lists.append(dated[_pick_best(compute_prior(dated), size)])
    if not meaning and named.any():  # With few words to go on, what the person said will do.
        by_named = np.flatnonzero(wanted & (named > 0).take(columns["author"]))[-8 * size :]
        lists.append(by_named[_pick_best(compute_prior(by_named), KEPT // 2)])
    rows = _deduplicate(np.concatenate(lists))
    first = matches.take(rows)
    if meaning:
        closeness = meaning.score_rows(scope, rows, first, words=False)[1]
        closeness *= 0.3 * top / meaning.spread  # On the scale of the keywords.
        first += closeness
        matches[rows] += _MEANING_SUPPORT * np.maximum(closeness, 0)
    order = (-first / top - compute_prior(rows)).argsort(kind="stable")
    rows, members = _add_context(scope, rows[order[: max(KEPT, needed)]], wanted)
    if query.skip:
        skipped = np.array([hash_text(id) for id in query.skip], np.uint64)
        rows = rows.compress((columns["key"][rows, None] != skipped).all(axis=1))
    window = scope.find_window(rows, REACH)
    if meaning and len(rows) > (finalists := max(FINALISTS, 2 * query.limit)):
        promise = _SUPPORT @ matches.take(window) / top + _PRIOR_SUPPORT * compute_prior(rows)
        window = window.compress(_flag_finalists(scope, rows, promise, finalists), axis=1)
    return window, members


def _add_context(scope: Scope, best: Rows, wanted: Flags) -> tuple[Rows, Rows]:
    """Return the rows with the first ones' neighbours and replies, and their groups' members."""
    near = scope.find_window(best[:SPREADING], 2)
    if scope.view.has_groups:  # There, what lies beside a message is more often other talk.
        near = near[:, ~scope.view.in_group[near[2]] | (np.arange(near.shape[1]) < SPREADING // 3)]
    rows = np.concatenate([best, near[(near >= 0) & wanted[near]]])
    members = threads.find_members(scope, rows) if scope.view.has_groups else rows[:0]
    if len(members):
        rows = np.concatenate([rows, threads.find_replies(scope, best[:ASKING], members, wanted)])
    return _deduplicate(rows), members


def _flag_finalists(scope: Scope, rows: Rows, promise: Floats, count: int) -> Flags:
    """Flag the most promising messages of chats, and all other rows.

    Promise misjudges answers in a group, which match little, and items that have no neighbours.
    """
    flags: Flags = scope.view.in_group[rows] | (scope.rows["session"][rows] == 0)
    flags[np.where(flags, np.inf, -promise).argsort(kind="stable")[:count]] = True
    return flags


def _describe(
    question: Question,
    scope: Scope,
    number: int,
    window: Rows,
    keywords: Keywords,
    meaning: Meaning | None,
    named: Floats,
) -> Candidates:
    columns, rows = scope.rows, window[OWN]
    present = window >= 0
    window = np.where(present, window, rows)
    distinct = _deduplicate(window.ravel())
    places = distinct.searchsorted(window)
    places[~present] = len(distinct)

    def spread(values: Floats) -> Floats:
        """Turn a column for each distinct row into offsets by candidates."""
        padded = np.zeros((len(values), len(distinct) + 1), np.float32)
        padded[:, :-1] = values
        return padded.take(places, axis=1)

    matches = keywords.score_rows(scope, distinct)
    closeness = wording = np.empty((0, *window.shape), np.float32)
    echoes = np.zeros((len(ECHOED), len(rows)), np.float32)
    if meaning:
        closeness = spread(meaning.score_rows(scope, distinct, keywords.weights @ matches))
        # Only candidates' tokens are read, which covers the neighbours of the best.
        own = meaning.score_wording(scope, rows)
        known = np.full((len(own), len(distinct) + 1), np.nan, np.float32)
        known[:, places[OWN]] = own
        wording = known.take(places, axis=1)
        if scope in meaning.scopes:
            echoes = scope.index.vectors.measure_similarity(rows[None], window[ECHOED])
            echoes *= present[ECHOED]
    mentions = np.zeros(len(rows), np.bool_)
    for holders in (scope.find(term)[0] for term in question.name_terms):
        if len(holders):
            mentions |= holders.take(holders.searchsorted(rows), mode="clip") == rows
    author, at = columns["author"].take(window), columns["at"].take(window)
    in_group = addresses = scope.view.in_group[rows]
    if len(window) > BESIDE.stop:
        addresses = _flag_addressing(scope, rows, window[ANCESTRY.start])
    return Candidates(
        np.full(len(rows), number),
        rows,
        columns["key"][rows],
        columns["kind"][rows],
        columns["role"][rows] == ASSISTANT,
        named.take(author[OWN]),
        _flag_authors(scope, question.asker).take(author[OWN]),
        mentions,
        measure_time_gap(question.spans, at[OWN]),
        columns["root"][rows].astype(np.intp) * 1024 + number,
        in_group,
        addresses,
        present,
        author,
        at,
        columns["length"].take(window) * present,
        columns["traits"].take(window) * present,
        spread(matches),
        closeness,
        wording,
        echoes,
    )


def _flag_addressing(scope: Scope, rows: Rows, parents: Rows) -> Flags:
    authors = scope.rows["author"][parents]
    distinct = _deduplicate(authors)
    names = np.array([cues.hash_author(scope.table.authors[each]) for each in distinct.tolist()])
    names = names[distinct.searchsorted(authors)]
    named: Flags = (names == scope.rows["first_word"][rows, None]).any(axis=1)
    named |= scope.rows["reply"][rows] != 0
    named &= parents != rows
    return named


def _weigh_named_authors(scope: Scope, question: Question) -> Floats:
    named = np.zeros(len(scope.table.authors), np.float32)
    for place, authors in reversed(list(enumerate(question.named))):
        named[_flag_authors(scope, authors)] = 0.5 if place else 1
    return named


def _flag_authors(scope: Scope, authors: Collection[str]) -> Flags:
    flags = np.zeros(len(scope.table.authors), np.bool_)
    for number in filter(None, map(scope.table.authors.find, authors)):
        flags[number] = True
    return flags


def _find_dated(scope: Scope, question: Question, wanted: Flags) -> Rows:
    at = scope.rows["at"]
    near = np.zeros(len(at), np.bool_)
    earliest, latest = (at.min(), at.max()) if len(question.spans) > 2 else (-np.inf, np.inf)
    for start, end in question.spans:
        low, high = int(start) - PLANNED_WITHIN, int(end) + TOLD_WITHIN
        if low <= latest and high > earliest:
            near |= (at >= low) & (at < high)
    return np.flatnonzero(near & wanted)


def _pick_best(scores: Floats, count: int) -> Rows:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(-scores, count)[:count]


def _deduplicate(rows: Rows) -> Rows:
    """Do what np.unique does, in a fraction of its time."""
    rows = np.sort(rows)
    return rows.compress(np.concatenate([[True], rows[1:] != rows[:-1]])[: len(rows)])
