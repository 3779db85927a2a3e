"""Which of the records that a model was shown its reply used.

The numbers that it cites are checked, and its wording counts too, since small models don't cite.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from memory.context import evidence, markers, paraphrase
from memory.context.evidence import Wording
from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.index.terms import extract_terms
from memory.kinds import ItemKind, Role
from memory.search.asking import is_question
from memory.spaces import lookup

# The score at which a record counts as used, and the higher one at which it is listed.
USED, LISTED = 0.42, 0.75
NEW_EVIDENCE = 0.55  # What a further source must explain that the better ones don't.
# Likewise by meaning, for a reply that keeps none of the record's words.
RESTATED, ALSO_RESTATED, SURELY_RESTATED = 0.34, 0.26, 0.7
LEAST_CONTENT, LEAST_NEW = 0.3, 0.7
FEW = 3
MOST_SENTENCES = 200

_SENTENCE = re.compile(r".+?(?:[.!?。！？]+(?: ?\[[^\]\n]{1,40}\])*(?=\s|$)|$)", re.MULTILINE)
# Such a question is mostly answered from general knowledge.
_HOW_TO = re.compile(r"\W*how (?:(?:do|can|should|would) (?:I|you|one)|to)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:(?:don|didn|can|couldn|haven|doesn)['’]?t|do not|does not|cannot|could not|unable to"
    r"|not able to) (?:\w+ )?(?:remember|recall|know|find|see|have|say|tell|told|mention\w*|seem)\b"
    r"|\bno (?:record|memory|mention|information|note|idea|details?)s?\b|\bnot sure\b"
    r"|\bnothing (?:\w+ ){0,2}(?:about|on|in|here)\b|\b(?:nobody|no one) (?:has )?(?:said|ment)"
    r"|\bno (?:recuerdo|tengo|sé)\b|\bne (?:me souviens|sais|trouve) pas\b|\bweiß (?:\w+ )?nicht\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Attribution:
    sources: tuple[Item, ...] = ()  # To list under the reply. It errs toward fewer.
    used: tuple[Item, ...] = ()  # Forgetting any takes the reply. It errs toward more.


@dataclass(frozen=True)
class _Sentence:
    text: str
    wording: Wording
    cited: list[Item]
    denies: bool


@dataclass(frozen=True)
class _Match:
    item: Item
    shared: dict[bytes, float]
    score: float


def attribute(
    catalog: Catalog,
    reply: str,
    question: str,
    numbered: Sequence[Item],
    shown: Sequence[Item],
    asker: str = "",
) -> Attribution:
    """Attribute a reply, with its citations still in it. `shown` has the likeliest first.

    The bot's own reply is never listed, and counts as used only if what it rested on is in no file.
    """
    sentences = _split(reply, numbered)
    if not any(sentence.cited or sentence.wording.total >= LEAST_CONTENT for sentence in sentences):
        return Attribution()
    grounds = _read_grounds(catalog, shown)
    records = [
        *dict.fromkeys(each for item in shown for each in grounds.get(item, [item]) if each.text)
    ]
    asked = evidence.read(f"{asker}: {question}")
    matches = _match_wording(sentences, asked, records)
    sources = _add_by_wording(_check_citations(sentences, matches, grounds), matches)
    used = [*sources, *(item for item, match in matches.items() if match.score >= USED)]
    used += [each for s in sentences if not s.denies for each in s.cited if each not in grounds]
    used += _find_by_author(sentences, asked, records)
    uncited = [s.text for s in sentences if not (s.cited or s.denies) and _is_new(s, asked)]
    if is_question(question):
        restated = _find_restated(catalog, uncited, question, records, matches, bool(used))
        used += restated
        sources = sources or [item for item, score in restated.items() if score >= SURELY_RESTATED]
    said = {item.citation for item in used}  # To use a message is to use the facts that it states.
    used += [i for i in records if i.kind == ItemKind.FACT and not said.isdisjoint(i.sources)]
    listed = (item for item in sources if not item.is_reply)
    return Attribution(tuple(dict.fromkeys(listed)), tuple(dict.fromkeys(used)))


def _is_new(sentence: _Sentence, asked: Wording) -> bool:
    """Tell whether the sentence says something that the question doesn't."""
    weights = sentence.wording.weights.items()
    return sum(weight for term, weight in weights if term not in asked.weights) >= LEAST_NEW


def _add_by_wording(sources: list[Item], matches: dict[Item, _Match]) -> list[Item]:
    """Add the best matches, as long as each explains words that the others don't."""
    explained = {term for item in sources if item in matches for term in matches[item].shared}
    # Whoever asked used the same words as the answer, and is no source of it.
    ranked = sorted(matches.values(), key=lambda m: (_is_asking(m.item), -m.score))
    for match in ranked:
        new = sum(weight for term, weight in match.shared.items() if term not in explained)
        least = 2 * NEW_EVIDENCE if _is_asking(match.item) else NEW_EVIDENCE
        if match.score >= LISTED and (new >= least or not sources):
            sources.append(match.item)
            explained.update(match.shared)
    return sources


def _is_asking(item: Item) -> bool:
    return item.text.rstrip().endswith("?")


def _find_by_author(
    sentences: Sequence[_Sentence], asked: Wording, records: Sequence[Item]
) -> list[Item]:
    """Return the records of each person whom the reply names, if that person has only a few."""
    said = {term for sentence in sentences for term in sentence.wording.weights}
    by_author = defaultdict(list)
    for item in records:
        if item.role == Role.USER and item.kind == ItemKind.MESSAGE:
            by_author[item.author].append(item)
    found = []
    for author, own in by_author.items():
        name = next(iter(extract_terms(author)), b"")
        named = name in said and name not in asked.weights and evidence.weigh(name) > 0.15
        if named and len(own) <= min(FEW, len(records) / 2) and author != Role.USER:
            found += own
    return found


def _find_restated(
    catalog: Catalog,
    sentences: Sequence[str],
    question: str,
    records: Sequence[Item],
    matches: dict[Item, _Match],
    from_memory: bool,
) -> dict[Item, float]:
    """Return the records that the sentences seem to put in other words, with their scores.

    It takes less to suspect one more, once the reply is known to come from memory.
    """
    statements = [item for item in records if not _is_asking(item)]
    scores = paraphrase.measure(catalog, sentences, question, statements)
    for item in scores.keys() & matches.keys():
        scores[item] += min(matches[item].score, 1) / 4
    least = SURELY_RESTATED if _HOW_TO.match(question) else RESTATED
    from_memory |= max(scores.values(), default=0) >= least
    best = sorted(scores, key=lambda item: -scores[item])[:FEW]
    return {item: scores[item] for item in best if from_memory and scores[item] >= ALSO_RESTATED}


def _split(reply: str, numbered: Sequence[Item]) -> list[_Sentence]:
    reply = evidence.LIST_NUMBER.sub("", reply)
    found = list(markers.find(reply))
    sentences = []
    for match in list(_SENTENCE.finditer(reply))[:MOST_SENTENCES]:
        numbers = [n for m in found if match.start() < m.end <= match.end() for n in m.numbers]
        text = markers.strip(match[0])
        cited = [numbered[n - 1] for n in numbers if 1 <= n <= len(numbered)]
        sentences.append(_Sentence(text, evidence.read(text), cited, bool(_DENIAL.search(text))))
    return sentences


def _read_grounds(catalog: Catalog, shown: Iterable[Item]) -> dict[Item, list[Item]]:
    """Return what each of the bot's replies rested on: its question and its sources."""
    replies = [item for item in shown if item.is_reply]
    wanted = [citation for reply in replies for citation in reply.made_from]
    stored = {item.citation: item for item in lookup.read_stored(catalog, wanted)}
    found = {citation: item for citation, item in stored.items() if not item.is_reply}
    grounds = {reply: [found[c] for c in reply.made_from if c in found] for reply in replies}
    for reply in replies:
        # What it was told is nowhere else: it was read live, or has been forgotten since.
        if any(citation not in stored for citation in reply.made_from):
            grounds[reply].append(reply)
    return grounds


def _match_wording(
    sentences: Sequence[_Sentence], asked: Wording, records: Sequence[Item]
) -> dict[Item, _Match]:
    reply = evidence.join([s.wording for s in sentences])
    wordings = {item: evidence.read(item.text) for item in records}
    holders = evidence.count_holders(wordings.values())
    known = set(asked.weights)
    repeated = evidence.join([s.wording for s in sentences if not s.denies]).weights.keys()
    new = {term: weight for term, weight in reply.weights.items() if term not in known}
    matches = {}
    for item, record in wordings.items():
        if record.weights.keys().isdisjoint(reply.weights):
            continue
        shared = evidence.measure(reply, record, known, holders)
        matches[item] = _Match(item, shared, _score(repeated, new, asked, record, shared))
    return matches


def _score(
    repeated: Set[bytes],
    new: dict[bytes, float],
    asked: Wording,
    record: Wording,
    shared: dict[bytes, float],
) -> float:
    """Weigh the shared words by how much of the reply, and of the record, they make up.

    `repeated` are the terms that the reply affirms, and `new` its terms that were not asked.
    """
    covered = sum(weight for term, weight in record.weights.items() if term in repeated)
    coverage = covered / max(record.total, 1)
    density = sum(new.get(term, 0) for term in shared) / max(sum(new.values()), 0.6)
    on_topic = min(sum(w for term, w in record.weights.items() if term in asked.weights), 1)
    strength = min(sum(shared.values()), 3)
    # "Park on level ground" has the common words of "I parked on level 3", and not its point.
    particulars = {term for term, weight in record.weights.items() if weight > evidence.COMMON}
    particulars -= asked.weights.keys()
    if particulars and particulars.isdisjoint(shared) and len(shared) <= 3:
        strength /= 4
    return strength * (0.15 + 0.8 * density + 0.45 * coverage + 0.2 * on_topic)


def _check_citations(
    sentences: Sequence[_Sentence], matches: dict[Item, _Match], grounds: dict[Item, list[Item]]
) -> list[Item]:
    """Return the cited records, but for those that the wording speaks against."""

    def get_score(item: Item) -> float:
        return matches[item].score if item in matches else 0

    cited = {item for sentence in sentences for item in sentence.cited}
    rivals = [m for m in matches.values() if m.score >= LISTED and m.item not in cited]
    believed = []
    for sentence in sentences:
        rivalled = any(not m.shared.keys().isdisjoint(sentence.wording.weights) for m in rivals)
        for item in sentence.cited:
            if item in grounds:
                rested_on = [each for each in grounds[item] if each.citation in item.sources]
                believed += rested_on or [i for i in grounds[item] if get_score(i) >= USED]
            elif get_score(item) >= USED or not (sentence.denies or rivalled):
                believed.append(item)
    return believed
