"""From text to the terms that the keyword index holds."""

import re
import threading
import unicodedata
from itertools import chain, pairwise

import Stemmer

TERM_BYTES = 32
CACHED_WORDS = 100_000

# Scripts written without spaces, or with particles joined on: Thai, Lao, Burmese, Khmer, CJK.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f"
)
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u0900-\u0963\u0966-\u0dff"  # \w lacks them.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
SPACED_WORD = rf"{_LETTER}+(?:['’._-]{_LETTER}+)*(?:\+\+|#(?!\w))?"
WORD = re.compile(rf"[{UNSPACED}]+|{SPACED_WORD}")
# A flag, or a pictograph without its skin tone.
EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}|[\u231a-\u23ff\u2600-\u27bf\u2b05-\u2b55"
    "\U0001f000-\U0001f1e5\U0001f200-\U0001f3fa\U0001f400-\U0001faff]"
)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:['._-][a-z0-9]+)*(?:\+\+|#(?!\w))?")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u00ad\u200b-\u200d]")
_LOOKALIKES = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "‐": "-", "ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae"}
    | {"œ": "oe", "ð": "d", "ħ": "h"}
)

# English forms that a stemmer can't relate. Questions ask "did she buy", and people say "bought".
_FORMS = {
    form: group.split()[0]
    for group in """
    become became, begin began begun, break broke broken, bring brought, build built,
    buy bought, catch caught, choose chose chosen, come came, draw drew drawn, drink drank,
    drive drove driven, eat ate eaten, feed fed, feel felt, fight fought, find found,
    fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone goes,
    grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known,
    learn learnt, lend lent, lose lost, make made, meet met, pay paid, ride rode ridden,
    run ran, say said, see saw seen, sell sold, send sent, sing sang, sleep slept,
    speak spoke spoken, spend spent, steal stole stolen, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, wake woke, wear wore worn,
    win won, write wrote written, child children kid kids, foot feet, tooth teeth, wife wives,
    man men, woman women, mother mom mum mom's mum's, father dad dad's,
    favorite favourite fav fave, color colour, birthday bday""".split(",")
    for form in group.split()[1:]
}

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Remove case, accents and typographic variants."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LOOKALIKES)


def split_words(text: str) -> list[str]:
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else WORD).findall(folded)


def extract_terms(text: str) -> list[bytes]:
    return list(chain.from_iterable(map(get_word_terms, split_words(text))))


def extract_emoji(text: str) -> list[bytes]:
    """Return the terms for emoji. Search knows them, and what compares wording does not."""
    return [] if text.isascii() else [found.encode() for found in EMOJI.findall(text)]


def stem_words(words: list[str]) -> list[str]:
    with _stemming:
        return list(_stemmer.stemWords(words))


def _compute_terms(word: str) -> tuple[bytes, ...]:
    if _IS_UNSPACED.match(word):
        found = [*word, *map("".join, pairwise(word))]
    else:
        parts = re.split(r"[._-]", word)
        found = stem_words([_FORMS.get(part, part) for part in parts])
        if len(parts) > 1:  # "ERR-4471" is found whole, by either part, and as "ERR4471".
            found.append("".join(parts))
    return tuple(term.encode()[:TERM_BYTES] for term in found)


class _TermCache(dict[str, tuple[bytes, ...]]):
    """A cache whose hits run no Python, as indexing looks up every word."""

    def __missing__(self, word: str) -> tuple[bytes, ...]:
        if len(self) >= CACHED_WORDS:
            self.clear()
        found = _compute_terms(word)
        if len(word) <= TERM_BYTES:
            self[word] = found
        return found


get_word_terms = _TermCache().__getitem__
