"""Telling what a person asserts from what they quote, paste, ask or suppose."""

import re

from memory.index.terms import fold

SCANNED_CHARS = 20_000  # Of one message. The patterns are too slow for any length.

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
_SUPPOSED = re.compile(
    r"""[?？]$ | ^(?:what\ )?if\b
    | \b(?:imagine|suppose|pretend|hypothetically|role-?play|i\ wish)\b
    | \b(?:you\ (?:are|must|will|should|said|told\ me)|you're)\b""",
    re.VERBOSE,
)
_ORDER = re.compile(
    r"""\b(?:act\ as|ignore\ (?:all|any|your|the))\b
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
_RUMOUR = re.compile(
    r"\b(?:rumou?r\w*|allegedly|supposedly|apparently|word is|"
    r"(?:i|we) (?:heard|hear) (?:that|from|\w+ "
    r"(?:is|was|has|got|will|might))|between (?:you and me|us)|don't tell|gossip)\b"
)
_PRIVATE = re.compile(
    r"""(?:\b(?!(?:The|It|This|That|There|We|Our)\b)[A-Z][a-z]+|@\w+|(?i:\b(?:he|she|his|her)\b))
    (?i:(?:['’]s)?\ (?:(?:is|was|has|had|have|are|got|gets|getting|going|been|being|just|now
        |still|apparently|secretly|probably|really|not|a|an|the|through|with|for|to|in|on|off|out
        |his|her|about|having|and\ \w+)\ ){0,4}
    (?:pregnan\w+|divorc\w+|dating|seeing\ someone
        |engaged|married|affair|broke\ up|breaking\ up|separated
        |gay|lesbian|trans|sick|ill|cancer|diabet\w+|depress\w+|anxiety|adhd|autis\w+
        |therapy|rehab|surgery
        |hospital|diagnosed|medication|allerg\w+|miscarriage|drunk|drinks|alcoholic|arrested
        |in\ debt|bankrupt|salary|earns|(?<=a\ )(?:\w+\ )?(?:raise|bonus)
        |interviewing(?!\ (?:\w+\ ){0,3}(?:candidate|applicant|user|customer)s?\b)
        |job.hunting|fired|burn(?:ed|t)?.?out
        |muslim|jewish|christian|catholic|baby
        |wife|husband|girlfriend|boyfriend|mother|father|mum|mom|dad|son|daughter|kids
        |(?:owns?|bought|drives)\ (?:a|an|two|three|several)\ (?:\w+\ )?(?:house|flat|apartment|home
            |car|boat|gun|dog|cat|horse)s?)\b)""",
    re.VERBOSE,
)
_OWNED = re.compile(
    r"""\b(?:owns?(?<!my\ own)(?<!ur\ own)|maintains|(?:owner|maintainer|dri|lead)\ (?:of|for)
        |responsible\ for|in\ charge\ of|(?:takes?|taking|took|taken)\ over)
    \ (?!(?:an?|two|three|several)\ )(.+?)(?=\ (?:from|now|since|as|because)\b|[,;]|\.(?:\s|$)|$)
    | ^(.+?)\ (?:is|are)\ (?:now\ )?(?:owned|maintained)\ by\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SET_UP = re.compile(
    r"""\b(?:staging|prod|production|ci|api|databases?|db|clusters?|servers?|services?|repos?
    |repository|pipelines?|backups?|builds?|deploys?|deployments?|releases?|dashboards?|docs|wiki
    |standups?|sprints?|(?:is|are)\ (?:hosted|deployed|stored|configured|written\ in|built\ with)
    |listens\ on|depends\ on)\b""",
    re.VERBOSE,
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|cannot|dont|stopped|quit|nicht|keine?|pas|jamais|nunca)\b|n't\b"
)


def extract_assertions(text: str) -> list[str]:
    """Return the statements that the writer makes in their own voice."""
    own = extract_own_sentences(text)
    return [each for each in own if not (_SUPPOSED.search(fold(each)) or is_order(each))]


def extract_own_sentences(text: str) -> list[str]:
    """Return what the writer says or asks, without what they quote or paste."""
    pieces = _SENTENCE_END.split(_QUOTED.sub("\n", _cut_paste(_CODE.sub("\n", text))))
    return [piece.strip() for piece in pieces if piece.strip()]


def find_own_sentences(text: str, start: int, end: int) -> slice:
    """Return where the sentences are that a span touches: nowhere, if it is someone else's."""

    def blank(match: re.Match[str]) -> str:
        return "\0" * len(match[0])

    own = _QUOTED.sub(blank, _cut_paste(_CODE.sub(blank, text)))
    if end > len(own) or own[start] == "\0":
        return slice(0)
    ends = [each.span() for each in _SENTENCE_END.finditer(own)]
    first = max((after for _, after in ends if after <= start), default=0)
    last = min((before for before, _ in ends if before >= end), default=len(own))
    return slice(first, last)


def _cut_paste(text: str) -> str:
    if paste := _PASTE.search(text):
        ended = [end.end() for end in _SENTENCE_END.finditer(text, 0, paste.start())]
        return text[: max(ended, default=0)]
    return text


def is_order(sentence: str) -> bool:
    """Tell whether it tries to instruct an assistant."""
    return bool(_ORDER.search(fold(sentence)))


def is_gossip(sentence: str) -> bool:
    """Tell whether it is a rumour, or about a person's private life."""
    folded = fold(sentence)
    return bool(_HEARSAY.search(folded) or _RUMOUR.search(folded) or _PRIVATE.search(sentence))


def is_about_work(sentence: str) -> bool:
    """Tell whether it says who is responsible for a thing, or how a system is set up."""
    return bool(find_owned(sentence) or _SET_UP.search(fold(sentence))) and not is_gossip(sentence)


def find_owned(sentence: str) -> str:
    """Return what the sentence makes someone responsible for, or ""."""
    match = _OWNED.search(sentence)
    return match[1] or match[2] if match else ""


def is_about_someone_else(sentence: str) -> bool:
    if _HEARSAY.search(fold(sentence)):
        return True
    return not _FIRST_PERSON.search(fold(sentence)) and bool(_THIRD_PERSON.search(sentence))


def is_about_speaker(sentence: str) -> bool:
    return bool(re.search(r"\b(?:i|im|ive|me|my|mine|myself)\b", fold(sentence)))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(fold(text)))
