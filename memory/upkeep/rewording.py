"""Whether an edit changes what a text says."""

import re
import unicodedata
from difflib import SequenceMatcher

from memory.index.terms import fold, get_word_terms, split_words
from memory.search.common import load_common
from memory.search.everyday import EVERYDAY

MOST_WORDS = 2000  # Comparing takes quadratic time, so longer changes count as new meaning.
TYPO = 0.66  # How alike two spellings must be.

_NUMBER = re.compile(r"(?<![\w-])[-−]?\d+(?:[.,:/]\d+)*|\d+")
_FILLERS = frozenset(
    split_words("a an the please thanks just really very so too also btw fyi lol haha oh well um")
)
_UNMARKED = re.compile(r"\b(do|does|did|is|are|was|were|ca|wo|has|have|could|should)nt\b")
_CONTRACTIONS = {"n't": " not", "'m": " am", "'re": " are", "'ll": " will", "'ve": " have"}
# Adding one of these can turn a statement round.
_REVERSALS = frozenset(
    split_words(
        "not no never none nobody nothing neither nor without cannot "
        "except unless if but actually instead edit update correction wrong ignore "
        "rarely hardly barely seldom stopped quit cancelled canceled postponed hold "
        "kidding maybe used former formerly ex non nicht kein keine pas jamais nunca não нет не"
    )
)


def keeps_meaning(old: str, new: str) -> bool:
    """Tell whether only punctuation, case or spelling changed, or a few plain words were added."""
    if old == new:
        return True
    if _NUMBER.findall(old) != _NUMBER.findall(new) or not _list_symbols(old) <= _list_symbols(new):
        return False
    if old.count("~~") != new.count("~~"):  # Struck out.
        return False
    before, after = _list_words(old), _list_words(new)
    if before == after:
        return True
    if not before or max(len(before), len(after)) > MOST_WORDS:
        return False
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return all(
        _is_harmless(before[i:j], after[k:end]) for tag, i, j, k, end in changes if tag != "equal"
    )


def _is_harmless(dropped: list[str], added: list[str]) -> bool:
    if "".join(dropped).replace("'", "") == "".join(added).replace("'", ""):
        return True
    if not _REVERSALS.isdisjoint([*dropped, *added]):
        return False
    if len(dropped) == len(added) and all(map(_is_respelt, dropped, added)):
        return True
    dropped, added = (
        [word for word in words if word not in _FILLERS] for words in (dropped, added)
    )
    if not dropped:
        return all(word.isascii() for word in added)
    return len(dropped) == len(added) and all(map(_is_respelt, dropped, added))


def _is_respelt(old: str, new: str) -> bool:
    """Tell whether a word that is in no list became a similar one that is, or letters swapped."""
    known = EVERYDAY | load_common()
    if known.issuperset(get_word_terms(old)):
        return False
    if sorted(old) == sorted(new):
        return True
    alike = SequenceMatcher(None, old, new).ratio()
    return alike >= (TYPO if known.issuperset(get_word_terms(new)) else 0.85)


def _list_words(text: str) -> list[str]:
    text = _UNMARKED.sub(r"\1n't", fold(text))
    text = text.replace("can't", "can not").replace("won't", "will not")
    for short, long in _CONTRACTIONS.items():
        text = text.replace(short, long)
    return [part for word in split_words(text) for part in re.split("[._-]", word)]


def _list_symbols(text: str) -> set[str]:
    """Return the emoji, currency signs and the like, which say something by themselves."""
    return {char for char in text if unicodedata.category(char) in {"So", "Sc", "Sm"}} - {"~", "|"}
