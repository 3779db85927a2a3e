"""Whether a message asks for something. With no question mark, only English is recognised."""

import re

READ_CHARS = 300  # Of a sentence. Its first words decide.

_MARK = re.compile(r"[？؟¿]|\?(?![\w%-]+=)")  # Not the one that begins a link's query.
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LEAD = (
    r"\W*(?:(?:hey|hi|hello|ok|okay|so|and|but|also|btw|please|sorry|thanks|rosemary"
    r"|(?:quick )?question)\b\W+){0,4}"
)
_WH = r"(?:what|who|whom|whose|which|when|where|why|how)"
_AUXILIARY = r"(?:(?:is|are|was|were|do|does|did|has|have|had|could|should|would)(?:n'?t)?"
_AUXILIARY += r"|am|can|can'?t|will|won'?t|shall|may|might|must)"
_PERSON = r"(?:i|you|u|we|they|(?:any|some|every)(?:one|body))"
_SUBJECT = rf"(?:{_PERSON}|he|she|it|there|this|that|these|those|the|my|our|your|his|her|their)"
_NAME = r"(?-i:[A-Z][a-z]+)"
_FORMS = (
    rf"{_WH}(?:'?s|'re|'d|'ll)\b",
    rf"{_WH}\W*$",
    # Not "What a day", "What we need is time" or "Which is why I left".
    rf"(?:what|who|whom|whose|which) (?!(?:an?|{_SUBJECT}|is why|means|reminds)\b)",
    # Not "When I get home, I'll call" or "How odd".
    rf"(?:when|where|why|how) (?:(?:else|exactly|on earth|the \w+) )?(?:{_AUXILIARY}|to)\b",
    rf"how (?:many|much|long|often|come|about|\w+ {_AUXILIARY})\b",
    rf"(?:at|by|for|from|in|on|since|to|until|with) {_WH} (?:\w+ )?{_AUXILIARY}\b",
    # Not "Will do", "Do the dishes later", "Did it" or "Was at the dentist".
    rf"{_AUXILIARY} {_PERSON}\b",
    rf"(?!(?:do|don'?t|have|had)\b){_AUXILIARY} (?:{_SUBJECT}|{_NAME}) \w",
    r"(?:is|are|does)(?:n'?t)? (?!(?:not|an?|being|going|getting|looking)\b)\S+ \w",
    r"(?:tell|show|give|remind) (?:me|us)\b",
    r"catch me up\b|fill me in\b|update me\b",
    r"(?:explain|describe|summari[sz]e|recap|search for|look up)\b",
    r"(?:list|count|find|show) (?:the|all|every\w*|my|our)\b",
    r"any (?:idea|news|update|word)s?\b|(?:any|some)(?:one|body) (?:know|remember)\b",
    rf"(?:remember|recall|i (?:wonder|forgot|forget|(?:need|want) to know)) (?:{_WH}|if|whether)\b",
    r"remember (?:that|the) time (?:when|i|we|you)\b",
)
_ASKING = re.compile(rf"{_LEAD}(?:{'|'.join(_FORMS)})", re.IGNORECASE)


def is_question(text: str) -> bool:
    """Tell whether the text asks for something, with or without a question mark."""
    sentences = SENTENCE_END.split(text.strip())
    return bool(_MARK.search(text)) or _is_worded_so(sentences[0]) or _is_worded_so(sentences[-1])


def ends_in_question(text: str) -> bool:
    return is_question(SENTENCE_END.split(text.strip())[-1])


def _is_worded_so(sentence: str) -> bool:
    return bool(_ASKING.match(sentence[:READ_CHARS].replace("’", "'")))
