"""How well rows match a question by keyword and by meaning, on one scale across indexes."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from memory.index.embeddings import wording
from memory.index.embeddings.vectors import Vectors
from memory.index.terms import fold, stem_words
from memory.search.parsing.question import Question
from memory.search.scope import SAMPLE, Floats, Rows, Scope

SATURATION, LENGTH_MATTERS = 0.9, 0.4  # BM25's k1 and b.
# A small memory says little of what is usual, so it is blended with this many neutral rows.
NEUTRAL_ROWS = 6
NEUTRAL_SPREAD = 0.1
STEADY_ROWS = 5000  # With so many, a new message seldom changes the sample, so it is worth keeping.
_LEFT_OUT = "aeiouhnr"  # The letters that misspellings most often lack, besides doubled ones.


class Keywords:
    def __init__(self, question: Question, scopes: Sequence[Scope]) -> None:
        self.samples = {scope: scope.view.sample for scope in scopes}
        self.total = sum(scope.count for scope in scopes)
        tallies = zip(*(scope.view.lengths for scope in scopes), strict=True)
        people, peoples_terms, bot, bots_terms = map(sum, tallies)
        self.usual_length = max((peoples_terms + bots_terms) / (people + bot), 1)
        self.peoples_length = max(peoples_terms / people, 1) if people else self.usual_length
        # An assistant that writes like a person, or a person filed as one, is ranked as a person.
        wordiness = bots_terms / bot / self.peoples_length if bot else 0
        self.wordiness = min(max(wordiness - 1.5, 0), 1)

        asked = question.terms or {b"": ""}
        self.terms = list(asked)
        found = [_find_postings(term, fold(word), scopes) for term, word in asked.items()]
        self.postings = {scope: [each[at] for each in found] for at, scope in enumerate(scopes)}
        self.counts = [sum(len(rows) for rows, _ in each) for each in found]
        rarity = [math.log1p((self.total - count + 0.5) / (count + 0.5)) for count in self.counts]
        present = [each * (count > 0) for each, count in zip(rarity, self.counts, strict=True)]
        self.rarity: Floats = np.array(rarity, np.float32)
        self.shares: Floats = self.rarity / sum(rarity)  # Of the whole question,
        # and of what can be found.
        self.weights: Floats = np.array(present, np.float32) / max(sum(present), 1e-9)

    def compute_strength(self, counts: Floats, lengths: Rows) -> Floats:
        """Return BM25's term weight: about 1 for one use in a message of the usual length."""
        slope = np.float32(SATURATION * LENGTH_MATTERS / self.usual_length)
        damping = lengths.astype(np.float32) * slope + np.float32(SATURATION * (1 - LENGTH_MATTERS))
        strength: Floats = counts * (1 + SATURATION) / (counts + damping)
        return strength

    def score_all(self, scope: Scope) -> Floats:
        """Return every row's BM25, and one more 0, which is that of row -1."""
        postings = self.postings[scope]
        rows = np.concatenate([rows for rows, _ in postings])
        counts = np.concatenate([counts for _, counts in postings])
        scores = self.compute_strength(counts, scope.rows["length"].take(rows))
        scores *= self.weights.repeat([len(rows) for rows, _ in postings])
        summed = np.zeros(scope.rows.count + 1, np.float32)
        np.add.at(summed, rows, scores)
        return summed

    def score_rows(self, scope: Scope, rows: Rows) -> Floats:
        """Return each term's strength in each row."""
        counts = np.zeros((len(self.weights), len(rows)), np.float32)
        for at, (holders, frequencies) in enumerate(self.postings[scope]):
            if len(holders):
                places = holders.searchsorted(rows)
                held = holders.take(places, mode="clip") == rows
                counts[at] = frequencies.take(places, mode="clip") * held
        return self.compute_strength(counts, scope.rows["length"].take(rows))


class _Sample(NamedTuple):
    digests: bytes
    vectors: Floats
    total: Floats


_samples: WeakKeyDictionary[Vectors, _Sample] = WeakKeyDictionary()  # The last one of each.


def _read_sample(scope: Scope, rows: Rows) -> _Sample:
    stored, digests = scope.index.vectors, scope.rows["digest"].take(rows).tobytes()
    sample = _samples.get(stored)
    if sample is None or sample.digests != digests or len(sample.total) != stored.dimensions:
        vectors = stored.get_vectors(rows)
        sample = _Sample(digests, vectors, vectors.sum(axis=0))
    if scope.count >= STEADY_ROWS:
        _samples[stored] = sample
    return sample


class Meaning:
    """Cosines are taken from the centre of the memory, since all of one chat sounds alike."""

    def __init__(self, vectors: Floats, samples: dict[Scope, Rows]) -> None:
        self.scopes = samples.keys()
        read = [_read_sample(scope, rows) for scope, rows in samples.items()]
        count = sum(len(each.vectors) for each in read)
        total: Floats = reduce(np.add, (each.total for each in read))
        self._centre: Floats = total / np.float32(count + NEUTRAL_ROWS)
        centred = vectors - self._centre
        centred /= np.maximum(np.sqrt(np.vecdot(centred, centred))[:, None], 1e-6)
        self.direction: Floats = centred[0]
        # Single tokens lean less toward the centre.
        halfway = vectors - self._centre / np.float32(2)
        self._words: Floats = halfway[1:] if len(vectors) > 1 else halfway
        self._probes = np.concatenate([[self._centre], centred])
        self._offsets = (self._probes @ self._centre)[:, None]
        products = np.concatenate([each.vectors @ self._probes.T for each in read]).T
        usual = self._centre_cosines(products)[1:]
        self._usual = usual.sum(axis=1, keepdims=True) / np.float32(count + NEUTRAL_ROWS)
        squares = float(np.square(usual[0] - self._usual[0]).sum())
        self.spread = ((squares + NEUTRAL_ROWS * NEUTRAL_SPREAD**2) / (count + NEUTRAL_ROWS)) ** 0.5

    @classmethod
    def create(cls, vectors: Floats | None, keywords: Keywords) -> "Meaning | None":
        """Return none unless both the question and some of the rows have vectors."""
        if vectors is None:
            return None
        samples = {}
        for scope, rows in keywords.samples.items():
            stored = scope.index.vectors
            stored.refresh()
            if stored.dimensions == vectors.shape[1]:
                embedded = stored.has(rows)
                if not embedded.any():  # A backlog has only just begun.
                    rows = np.flatnonzero(scope.allowed)
                    embedded = stored.has(rows)
                if embedded.any():
                    samples[scope] = rows[embedded][:SAMPLE]
        return cls(vectors, samples) if samples else None

    def score_rows(
        self, scope: Scope, rows: Rows, by_keyword: Floats, words: bool = True
    ) -> Floats:
        """Return how typical each row is, then its closeness to the question and each word.

        A row that still waits for its vector is taken to be as close as its keywords suggest.
        """
        probes, stored = self._probes[: None if words else 2], scope.index.vectors
        if scope in self.scopes:
            found, waiting = (
                self._centre_cosines(stored.compute_cosines(rows, probes)),
                ~stored.has(rows),
            )
            found[1:] -= self._usual[: len(probes) - 1]
        else:
            found = np.zeros((len(probes), len(rows)), np.float32)
            waiting = np.ones(len(rows), np.bool_)
        if waiting.any():
            found[0, waiting] = 0
            found[1:, waiting] = 0.05 + 0.35 * np.minimum(by_keyword[waiting], 1)
        return found

    def score_wording(self, scope: Scope, rows: Rows) -> Floats:
        """Return, as words by rows, how close the nearest token comes. NaN where none is stored."""
        found = np.full((len(self._words), len(rows)), np.nan, np.float32)
        tokens = scope.index.vectors.read_tokens(rows) if scope in self.scopes else []
        if stored := [at for at, entry in enumerate(tokens) if entry]:
            found[:, stored] = wording.compute_agreement(self._words, [tokens[at] for at in stored])
        return found

    def _centre_cosines(self, products: Floats) -> Floats:
        distances = np.sqrt(np.maximum(1 - 2 * products[0] + self._offsets[0], 1e-4))
        cosines: Floats = (products - self._offsets[: len(products)]) / distances
        return cosines


def _find_postings(term: bytes, word: str, scopes: Sequence[Scope]) -> list[tuple[Rows, Floats]]:
    """Return the term's postings in each scope.

    If none has it, use the commonest term that is one typo away.
    """
    found = [scope.find(term) for scope in scopes]
    if not (6 <= len(word) <= 20 and term.isalpha()) or any(len(rows) for rows, _ in found):
        return found
    cuts = [(word[:at], word[at:]) for at in range(1, len(word))]
    words = [start + rest[1:] for start, rest in cuts[:-1]]
    words += [start + rest[1::-1] + rest[2:] for start, rest in cuts[:-1]]
    words += [start + letter + rest for start, rest in cuts for letter in _LEFT_OUT + start[-1]]
    slips = [stem.encode() for stem in stem_words(words)]
    known = sorted({slip for scope in scopes for slip in scope.table.postings.filter_known(slips)})
    options = ([scope.find(slip) for scope in scopes] for slip in known)
    return max(options, key=lambda each: sum(len(rows) for rows, _ in each), default=found)
