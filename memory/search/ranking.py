"""Search: read the question, gather candidates from each index, and score them together."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from memory import meter
from memory.errors import InvalidInput
from memory.formats.contents import KINDS
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index import traits
from memory.index.catalog import Catalog
from memory.index.tenant import Index
from memory.kinds import ItemKind
from memory.search import strength
from memory.search.parsing import question as questions
from memory.search.parsing.question import Question
from memory.search.query import Hit, Query
from memory.search.scope import Floats, Rows, Scope
from memory.search.scoring import candidates, network, relevance, signals
from memory.search.scoring.candidates import OWN, Candidates
from memory.search.scoring.measures import Keywords, Meaning

# The network is fitted on messages. Other kinds have no neighbours to speak for them, so they get
# a start, and what was made from messages gets less of one than what somebody stated.
STARTS = {ItemKind.MESSAGE: 0.0, ItemKind.FACT: 2.0, ItemKind.SUMMARY: -1.5}
_STARTS = np.array([STARTS.get(kind, 1.0) for kind in KINDS], np.float32)
FADING = 1.5  # Less than a fact's start, so that a faded one still ranks with its message.
REPEAT = 1.0
# To an embedding, ERR-4471 and ERR-4472 mean the same.
EXACT_CODE, _CODE = 2.0, re.compile(rb"[a-z]+\d{2}[a-z\d]*")


class ScoringInput(NamedTuple):
    """The candidates of a search, just before they are scored."""

    question: Question
    scopes: list[Scope]
    keywords: Keywords
    found: Candidates
    network: str
    names: list[str]
    values: Floats


@meter.measure_time("search_seconds")
def search(
    catalog: Catalog,
    spaces: Collection[Space],
    query: Query,
    networks: network.Networks | None = None,
) -> list[Hit]:
    """Return the best items in `spaces`.

    A reply that drew on any other space is never among them.
    """
    if not set(query.kinds) <= set(KINDS):
        raise InvalidInput(f"The kinds are: {', '.join(KINDS)}.")
    hits: list[Hit | None] = []
    for _ in range(3):  # Reading a result's file can reveal a hand edit.
        with prepare_scoring(catalog, spaces, query) as prepared:
            hits = (
                _rank_hits(prepared, networks or network.load_shipped(), query) if prepared else []
            )
        if all(hits):
            break
    return [hit for hit in hits if hit]


@contextmanager
def prepare_scoring(
    catalog: Catalog, spaces: Collection[Space], query: Query
) -> Iterator[ScoringInput | None]:
    """Yield the candidates and their signals.

    The indexes stay locked, except while the question is embedded.
    """
    if not query.text.strip() or query.limit < 1:
        yield None
        return
    with catalog.open_indexes(spaces) as indexes:
        scopes = _build_scopes(indexes, spaces, ())
        question = questions.read(query, scopes)
    vectors = None
    if catalog.embedder and scopes:
        vectors = catalog.embedder.embed_query(question.text, list(question.terms.values()))
    with catalog.open_indexes(spaces) as indexes:
        scopes = _build_scopes(indexes, spaces, scopes)
        yield _compute_signals(query, question, scopes, vectors) if scopes else None


def _build_scopes(
    indexes: Sequence[Index], spaces: Collection[Space], earlier: Sequence[Scope]
) -> list[Scope]:
    current = {scope.index: scope for scope in earlier if scope.is_current()}
    scopes = (current.get(index) or Scope(index, spaces) for index in indexes)
    return [scope for scope in scopes if scope.count]


def _compute_signals(
    query: Query, question: Question, scopes: list[Scope], vectors: Floats | None
) -> ScoringInput | None:
    keywords = Keywords(question, scopes)
    meaning = Meaning.create(vectors, keywords)
    if (found := candidates.gather(query, question, scopes, keywords, meaning)) is None:
        return None
    names, values = signals.compute(question, found, keywords, meaning)
    if not meaning:
        name = "keywords"
    elif np.isnan(found.wording).all():
        name = "meaning"
    else:
        name = "wording"
    return ScoringInput(question, scopes, keywords, found, name, names, values)


def _rank_hits(
    prepared: ScoringInput, networks: network.Networks, query: Query
) -> list[Hit | None]:
    question, found = prepared.question, prepared.found
    scores = networks[prepared.network].score(prepared.values) + _STARTS[found.kind]
    scores[traits.has(found.traits[OWN], traits.OUTDATED)] -= STARTS[ItemKind.FACT] + 1
    if codes := [at for at, term in enumerate(question.terms) if _CODE.fullmatch(term)]:
        scores[(found.keywords[codes, OWN] > 0).any(axis=0)] += EXACT_CODE
    _lower_repeats(prepared, scores)
    _fade(prepared, scores, query)
    # Ties go to the newer item, and never by row: the same files must give the same results.
    best = np.lexsort((found.key, -found.at[OWN], -scores.round(4)))[: query.limit]
    described = zip(
        _read_items(prepared, best),
        (1 / (1 + np.exp(-scores[best] / 4))).tolist(),
        *relevance.assess(question, found, prepared.keywords, best),
        strict=True,
    )
    return [
        Hit(item, score, relevant, why) if item else None
        for item, score, relevant, why in described
    ]


def _read_items(prepared: ScoringInput, best: Rows) -> list[Item | None]:
    numbers, rows = prepared.found.scope[best], prepared.found.row[best]
    read = [
        iter(scope.index.read_rows(rows[numbers == number].tolist()))
        for number, scope in enumerate(prepared.scopes)
    ]
    return [next(read[number]) for number in numbers.tolist()]


def _lower_repeats(prepared: ScoringInput, scores: Floats) -> None:
    """Put earlier askings of the question behind the best result that says something.

    Those that nobody answered go further back, and the asker's own further still.
    """
    found = prepared.found
    repeats = relevance.flag_repeats(prepared.question, found, prepared.keywords)
    if not repeats.any() or repeats.all():
        return
    unanswered = found.has_threads and found.in_group & ~found.present[candidates.RESPONSE]
    steps = 0.25 + unanswered + found.asker
    scores[repeats] = np.minimum(scores[repeats], scores[~repeats].max()) - REPEAT * steps[repeats]


def _fade(prepared: ScoringInput, scores: Floats, query: Query) -> None:
    """Lower the scores of facts that have faded.

    It takes a fact's file to tell, so only those that may be among the results are read.
    """
    found = prepared.found
    facts = found.kind == KINDS.index(ItemKind.FACT)
    if not facts.any():
        return
    now = query.now
    if now and not now.tzinfo:
        now = now.replace(tzinfo=query.timezone)
    for at in np.flatnonzero(facts & (scores >= np.sort(scores)[-query.limit :][0] - FADING)):
        scope = prepared.scopes[found.scope[at]]
        if (fact := scope.index.read_item(found.row[at])) and scope.is_current():
            scores[at] -= FADING * strength.measure(scope.table, fact, now, scope.allowed).faded
