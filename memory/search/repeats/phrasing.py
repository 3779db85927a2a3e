"""What a question asks, without the greetings and the framing. The word lists are English."""

import re
from dataclasses import dataclass

from memory.index.terms import extract_terms, get_word_terms, split_words
from memory.search.asking import SENTENCE_END, is_question
from memory.search.query import STOP_WORDS
from memory.search.scope import Floats

MAX_CHARS = 600

_LINK = re.compile(r"https?://\S+")
_GREETING = re.compile(
    r"^(?:\W*(?:hi|hello|hey|hiya|yo|good (?:morning|evening|day)|morning|all|guys|folks|there"
    r"(?=\s*[,.!])|team|everyone|everybody|so|ok|okay|hm+|um+|sorry|also|btw"
    r"|(?:quick |stupid |dumb )?question)(?![\w'’-]))+\W*",
    re.IGNORECASE,
)
_FRAMING = re.compile(
    r"\b(?:(?:(?:does|do|can|could|would) )?(?:any|some)(?:one|body)(?: here)?"
    r"(?: (?:knows?|tell me|help(?: me)?(?: with)?|explain)(?: of)?)"
    r"|any (?:ideas?|suggestions?|advice|help|clues?|tips|guesses)|thanks?(?: you)?(?: in advance)?"
    r"|please|pls|plz|thx)\b",
    re.IGNORECASE,
)
_HOW = re.compile(
    r"\b(?:is there (?:an? ?|any ?|some )(?:easy |good |simple )?way(?: to)?|is it possible(?: to)?"
    r"|what(?:'?s| is) the (?:best|right|proper|easiest) way to|how to"
    r"|how (?:can|do|would|should) (?:i|you|we|one))\b",
    re.IGNORECASE,
)
_FILLER = STOP_WORDS.union(
    extract_terms("""
    anyone anybody someone somebody something anything know way possible want need like try able
    get got use using good best better idea help really actually still already currently even
    sure thing im ive whats what's there's it's that's should shall may might must sometimes
    happen go ever kind sort via through out instead rather one again find folks guys
    proper properly exactly supposed""")
)
# Words of one line ask for much the same. A question that has one and not another asks for
# something else, however alike the two sound to an embedding model.
_ACTIONS = """
    add create make install put insert append attach generate setup integrate
    remove delete uninstall drop erase purge clear detach wipe rid revoke
    enable activate allow grant give permit unblock unlock
    disable deactivate block stop prevent kill cancel exit quit close hide ban forbid
    see list view show check tell search display detect read
    change edit modify update set configure customize customise switch control rename
    upgrade
    downgrade revert rollback
    restore recover undo
    reset
    restart reboot
    increase raise boost enlarge extend
    decrease reduce lower shrink limit
    import
    export
    upload
    download
    mount automount
    unmount umount
    connect join subscribe
    disconnect leave unsubscribe
    encode encrypt compress
    decode decrypt decompress extract
    move transfer migrate
    copy clone duplicate backup
    send
    receive
    login signin
    logout signout"""
_PHRASES = {
    r"(?:turn|switch)(?:ed|ing)? (?:\w+ ){0,2}?off": "disable",
    r"(?:turn|switch)(?:ed|ing)? (?:it |them )?on": "enable",
    r"(?:log|sign)(?:ged|ging|ed|ing)?[ -](?:in|on|into)": "login",
    r"(?:log|sign)(?:ged|ging|ed|ing)?[ -](?:out|off)": "logout",
    r"back(?:ed|ing)? up": "backup",
    r"set(?:ting)? up": "setup",
    r"roll(?:ed|ing)? back": "rollback",
}
_ACTION_OF = {
    term: line.split()[0] for line in _ACTIONS.strip().splitlines() for term in extract_terms(line)
}
# "How do I submit it?" may ask what "Where do I submit it?" does, but not "When is it due?".
_WANTS = {
    want: re.compile(pattern, re.IGNORECASE)
    for want, pattern in {
        "person": r"(?:^|[,.:] )who\b",
        "time": r"(?:^|[,.:] )(?:when(?:'s| is| are| do| does| will| can)"
        r"|what (?:time|day|date))\b",
        "place": r"(?:^|[,.:] )where\b|\bhow do I\b",
        "reason": r"\bwhy\b|\bhow do I\b",
        "amount": r"\bhow (?:many|much|long|often)\b",
    }.items()
}
_EXCLUSION = re.compile(r"\b(?:without|rather than|instead of|other than|except)\b([^,.?!]*)", re.I)
_DIRECTION = re.compile(r"(\w+) (?=(?:\w+ )?(?:in)?to (?:an? |the )?(\w+))")
_SYMBOL = re.compile(r"(?<!\S)`?([()\[\]{}<>=*&|^%+]{1,3})`?(?!\S)")
# What was true when it was last asked says nothing of now.
_PASSING = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|right now|at the moment|yet\W*$"
    r"|(?:this|next|last) (?:morning|afternoon|evening|night|week|weekend|month|sprint)"
    r"|(?:is|are) (?:[\w.-]+ ){1,4}(?:down|up|back|offline|online|ready|done|finished|broken)"
    r"(?: again| for \w+(?: else)?)?\s*(?:\?|$)"
    r"|(?:any|some)(?:one|body) (?:else )?(?:around|online|there|awake|free|available|up for|wants?"
    r"|here\W*$)|who(?:'s| is) (?:around|online|up for|coming|on call)|who wants"
    r"|(?:any|what'?s the) (?:news|updates?|progress|status|eta)\b"
    r"|(?:can|could) (?:\w+ ){1,2}(?:review|approve|merge|look at|take a look)"
    r"|(?:how|where) (?:are|were|was) (?:you|your)|(?:did|have|are|were) (?:you|u) (?!guys|all))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Phrasing:
    text: str  # To embed.
    words: dict[bytes, str]  # Each term that carries its subject, and the word that gave it.
    actions: frozenset[str]
    wants: frozenset[str]  # The sorts of answer that it plainly asks for.
    directions: frozenset[tuple[str, str]]  # From one thing to another.
    excluded: frozenset[bytes]  # The terms that come only after "without" and the like.

    @property
    def numbers(self) -> set[bytes]:
        """Its versions, error codes, operators and the like."""
        symbols = {each.encode() for each in _SYMBOL.findall(self.text)}
        return symbols | {term for term in self.words if re.search(rb"\d", term)}


@dataclass(frozen=True)
class Reading:
    """A question, ready to be compared."""

    text: str
    whole: Phrasing
    asking: Phrasing  # Only the sentences that ask, unless they name no subject.
    vectors: Floats | None = None  # Of the whole, and then of each of its words.


def read(text: str) -> Phrasing:
    bare = _FRAMING.sub("", _GREETING.sub("", _LINK.sub("", text[:MAX_CHARS])))
    bare = " ".join(_HOW.sub("how do I", bare).split())
    plain = bare
    for phrase, word in _PHRASES.items():
        plain = re.sub(rf"\b{phrase}\b", word, plain, flags=re.IGNORECASE)
    words: dict[bytes, str] = {}
    for word in split_words(plain):
        terms = get_word_terms(word)
        for term in terms[-1:] if word[0].isdigit() else terms:  # 8.04 is not 8.10.
            if term not in _FILLER:
                words.setdefault(term, word)
    return Phrasing(
        bare,
        words,
        frozenset(filter(None, map(get_action, words))),
        frozenset(want for want, pattern in _WANTS.items() if pattern.search(bare)),
        frozenset(_DIRECTION.findall(bare.lower())),
        frozenset(words).difference(extract_terms(_EXCLUSION.sub("", plain)))
        & set(extract_terms(" ".join(_EXCLUSION.findall(plain)))),
    )


def list_questions(text: str) -> list[str]:
    """Return the sentences that ask something."""
    return [each for each in SENTENCE_END.split(text[:MAX_CHARS]) if is_question(each)]


def get_action(term: bytes) -> str:
    return _ACTION_OF.get(term, "")


def is_lasting(text: str) -> bool:
    """Tell whether an old answer could serve, unlike for "is the site down?" or "who's around?"."""
    return not any(map(_PASSING.search, list_questions(text) or [text[:MAX_CHARS]]))
