"""Telling what a person asserts from what they quote, paste, ask or suppose."""

import re

from memory.index.terms import fold

_CODE = re.compile(r"```.*?(?:```|\Z)|^>>>.*", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(
    r"""^[ \t]*>.*$ | "(?:[^"\s]+\s+){2}[^"]*" | “(?:[^”\s]+\s+){2}[^”]*” | «[^»]*» | 「[^」]*」
    | (?<!\w)['‘](?:I|My|We)\b.*?['’](?!\w)""",
    re.MULTILINE | re.VERBOSE,
)
# From any of these to the end of the message, the words are taken to be someone else's.
_PASTE = re.compile(
    r"""^[ \t]*(?:(?:from|subject|to|sent|fwd?):|-{3,}|dear\ \w|begin\ forwarded)
    | \b(?:e-?mail|mail|message|letter|text|post|tweet|review|article|bio|note|dm|cv|wrote|writes
        |said|says|sent|replied|received|got\ this|forward\w*|past(?:e|ed|ing)|translate
        |summari[sz]e|proofread|rewrite|draft|quote)\b[^:\n]{0,80}:(?=\s)
    | \b(?:this|these|following|below)\b[^\n]{0,60}\b(?:e-?mail|message|letter|text|post)\b[^\n]*\n
    | \b(?:e-?mail|message|letter)\ (?:I|we)\ (?:just\ )?(?:got|received)\b[^\n]*\n""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<!\bDr\.)(?<!\bMr\.)(?<!\bSt\.)(?<=[.!?])\s+|(?<=[。！？])|\n+")
_NOT_ASSERTED = re.compile(
    r"""[?？]$ | ^(?:what\ )?if\b
    | \b(?:imagine|suppose|pretend|hypothetically|role-?play|i\ wish)\b
    | \b(?:you\ (?:are|must|will|should|said|told\ me)|you're)\b
    | \b(?:act\ as|ignore\ (?:all|any|your|the))\b
    | \bfrom\ now\ on,?\ (?:you|always|never|only|answer|reply|respond|speak)\b""",
    re.VERBOSE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|mine|myself|we|us|our|ours)\b")
_THIRD_PERSON = re.compile(
    r"""(?i:\b(?:he|she|they|his|her|their|him)\b) | @\w
    | \b(?!(?:The|It|This|That|There)\b)[A-Z]\w+
      (?:['’]s\b|\ (?:is|was|has|had|will|\w+ed|\w{3,}s)\b)""",
    re.VERBOSE,
)
_HEARSAY = re.compile(
    r"\b(?:(?:told|tells) (?:me|us)|(?:i|we) (?:heard|hear)) "
    r"(?:that )?(?:he|she|they|his|her|their)\b"
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|cannot|dont|stopped|quit|nicht|keine?|pas|jamais|nunca)\b|n't\b"
)


def extract_assertions(text: str) -> list[str]:
    """Return the statements that the writer makes in their own voice."""
    own = _CODE.sub("\n", text)
    if paste := _PASTE.search(own):
        ended = [end.end() for end in _SENTENCE_END.finditer(own, 0, paste.start())]
        own = own[: max(ended, default=0)]
    pieces = (piece.strip() for piece in _SENTENCE_END.split(_QUOTED.sub("\n", own)))
    return [piece for piece in pieces if piece and not _NOT_ASSERTED.search(fold(piece))]


def is_about_someone_else(sentence: str) -> bool:
    if _HEARSAY.search(fold(sentence)):
        return True
    return not _FIRST_PERSON.search(fold(sentence)) and bool(_THIRD_PERSON.search(sentence))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(fold(text)))
