"""Finding the earlier askings of a question, and the answers that they got."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from memory.formats import cards, layout
from memory.formats.items import ROLES, Item
from memory.formats.layout import Space
from memory.index import traits
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import Role
from memory.search.asking import is_question
from memory.search.repeats import addressing, answers, likeness, phrasing, responses
from memory.search.repeats.phrasing import Reading
from memory.search.scope import ASSISTANT, Scope

SHORTLISTED = 60  # By keyword. Of those,
COMPARED = 8  # about this many are embedded.
FEWEST_WORDS = 2  # "How do I do that?" means nothing by itself.
LEAST_SHARED = 0.3  # Of the question's keywords, by rarity.
ASKING_AGAIN = timedelta(days=1)  # Who asks again so soon was not helped.
NEWER_WITHIN = 1.0  # Of the best margin. Of two askings as alike, the later has the fresher answer.

_USER = ROLES.index(Role.USER)


@dataclass(frozen=True)
class Repeat:
    """An earlier asking of the same question."""

    question: Item
    text: str  # With its title, if it is a forum post.
    margin: float
    answer: Sequence[Item]  # Empty if it got none.


def can_repeat(text: str) -> bool:
    """Tell whether the text names a subject, and one that an old answer could still serve."""
    return len(phrasing.read(text).words) >= FEWEST_WORDS and phrasing.is_lasting(text)


def find_repeats(
    catalog: Catalog, spaces: Collection[Space], asked: Item, text: str
) -> list[Repeat]:
    """Return the earlier askings in `spaces`, the likest first. `text` is all that `asked` asks."""
    if not can_repeat(text) or responses.is_in_conversation(catalog, asked):
        return []
    found, misses = [], 0
    for question, new, old in read_candidates(catalog, spaces, asked, text):
        if (margin := likeness.compare(new, old)) >= 0:
            answer = read_answer(catalog, spaces, question, asked.timestamp)
            found.append(Repeat(question, old.text, margin, answer))
        else:
            misses += 1
        # Unanswered askings don't count, or a common question's would hide its one answer.
        if misses + sum(bool(each.answer) for each in found) == COMPARED:
            break
    return sorted(found, key=lambda each: -each.margin)


def choose(asked: Item, repeats: Sequence[Repeat]) -> Repeat | None:
    """Return the one whose answer to give, if any."""
    answered = [each for each in repeats if each.answer and not _is_own(asked, each)]
    close = [each for each in answered if each.margin >= answered[0].margin - NEWER_WITHIN]
    return max(close, key=lambda each: each.answer[-1].timestamp, default=None)


def read_candidates(
    catalog: Catalog, spaces: Collection[Space], asked: Item, text: str
) -> Iterator[tuple[Item, Reading, Reading]]:
    """Yield the earlier questions that share most keywords, each with both texts read."""
    new = None
    for item, title in _shortlist(catalog, spaces, asked, phrasing.read(text).words):
        earlier = join_title(title, item.own_text)
        if (title or is_question(earlier)) and can_repeat(earlier):
            new = new or likeness.read(text, catalog.embedder)
            yield item, new, likeness.read(earlier, catalog.embedder)


def join_title(title: str, text: str) -> str:
    """Return a forum post as one text. A thread is often named with its message's first words."""
    return text if text.startswith(title.rstrip(".…")) else f"{title}\n{text}"


def read_answer(
    catalog: Catalog, spaces: Collection[Space], question: Item, until: float = math.inf
) -> list[Item]:
    later = responses.read(catalog, spaces, question)
    return answers.choose(question, [each for each in later if each.timestamp <= until])


def _shortlist(
    catalog: Catalog, spaces: Collection[Space], asked: Item, terms: Collection[bytes]
) -> list[tuple[Item, str]]:
    """Return people's earlier messages by the keywords that they share, each with its title."""
    with catalog.open_index(asked.space) as index:
        scope = Scope(index, spaces)
        rows, scores, total = scope.rows, np.zeros(scope.rows.count, np.float32), 0.0
        for term in list(terms)[: likeness.MOST_WORDS]:
            holders = scope.find(term)[0]
            rarity = np.log1p(scope.count / (len(holders) + 1))
            scores[holders] += rarity
            total += rarity * bool(len(holders))
        found = np.flatnonzero(scores > LEAST_SHARED * total)
        found = found[(rows["role"][found] == _USER) & (rows["session"][found] > 0)]
        own, at = responses.find_row(scope, asked), rows["at"][found]
        is_tied = (at == int(asked.timestamp)) & (found < (rows.count if own is None else own))
        found = found[(at < int(asked.timestamp)) | is_tied]
        # A long message shares words by chance, and the index knows most questions.
        ranks = scores[found] / (1 + rows["length"][found] / 100)
        ranks *= 1 + (traits.count(rows["traits"][found], "asks") > 0) / 4
        # A person's reply marks the asking that has the answer, among any number that don't.
        replied = rows["parent"][(rows["reply"] != 0) & (rows["role"] == _USER) & scope.allowed]
        ranks *= 1 + np.isin(found, replied) / 2
        # Not `scope.allowed`, which lacks the replies that only quote.
        readable = scope.table.flag_readable(spaces)[rows["audience"]]
        by_bot = rows["reply"][(rows["role"] == ASSISTANT) & readable]
        ranks /= 1 + np.isin(rows["key"][found], by_bot) / 3
        best = found[np.lexsort((rows["key"][found], -rows["at"][found], -ranks))[:SHORTLISTED]]
        titled = {int(rows["key"][row]) for row in best if responses.opens_thread(scope, row)}
        items = index.read_items(best)
    return [
        (item, _read_title(catalog, item) if hash_text(item.id) in titled else "")
        for item in catalog.drop_hidden(items)
        if item.audience <= set(spaces)
    ]


def _read_title(catalog: Catalog, item: Item) -> str:
    return cards.parse_title(catalog.files.read(layout.get_card_key(item.space, item.session)).text)


def _is_own(asked: Item, repeat: Repeat) -> bool:
    """Tell whether the asker has just had this answer, or gave it."""
    is_recent = asked.timestamp - repeat.question.timestamp < ASKING_AGAIN.total_seconds()
    return is_recent and any(
        addressing.is_by_same(asked, each) for each in [repeat.question, *repeat.answer]
    )
