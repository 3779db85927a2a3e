"""English wording that tells a decision from a proposal, a joke or an objection."""

import re

from memory.dates.words import MONTH_NAME
from memory.index.terms import extract_terms, fold
from memory.spaces.entries import EntryKind

_TO_SOMEONE = r"^\W*?(?:@?[\w|-]+[:,]\s+|@[\w.-]+\s+)?"
_TENTATIVE = re.compile(
    r"""[?？]\W*$ | ^(?:what\ )?if\b(?!.*\b(?:i'll|i\ will|please)\b)
    | \b(?:maybe|perhaps|might|propos(?:e|al|ing)|suggest(?:ion|ing)?|(?:how|what)\ about|what\ if
        |(?:should|shall|could|can)\ (?:we|you)|why\ not|why\ don't\ we|(?:we|you|i)\ could
        |we\ (?:should|ought)|i(?:'d|\ would)\ (?:like|prefer|rather|go|vote|say)|wonder(?:ing)?
        |thinking\ (?:of|about)|considering|leaning|tempted|one\ option|imagine|suppose|pretend
        |(?:'d|would)\ be\ (?:better|nice|good|great|cool)
        |one\ day|some\ ?day|i\ hope|hopefully
        |we\ may|as\ (?:to|for)\ me
        |hypothetically|i\ wish|not\ sure|undecided|(?:n't|not)\ (?:yet\ )?(?:decided|agreed))\b
    | ^\W*(?:idea|vote|motion)\s*[]:]""",
    re.VERBOSE,
)
_ASSENT = re.compile(
    _TO_SOMEONE
    + r"""(?:\+1|👍|✅|:\+1:|:thumbsup:|(?:yes|yep|yeah|yup|ok|okay|sure|agreed?|approved?|correct
        |right|done|deal|fine|lgtm|sgtm|ack|will\ do|on\ it|i\ agree|works\ for\ me|me\W*$
        |(?:i\ don't\ see\ )?why\ not\W*$
        |ja|oui|si|sim|vale|hecho|d'accord|einverstanden|va\ bene|да|好的?|はい
        |confirmed|absolutely|definitely|exactly)\b(?!,?\ (?:but\b|no\W*$)))
    | \b(?:sounds\ (?:good|great)|go\ (?:ahead|for\ it)|do\ (?:it|that)|ship\ it|makes\ sense
        |good\ (?:idea|call|plan)|(?:motion\ )?(?:carried|carries|passes|passed)|congrat\w*
        |welcome\ (?:to|aboard)
        |i(?:'ll|\ will)(?!\ (?:think|see|look|ask|get\ back|not))|i\ can\ (?:do|take|handle)
        |i\ volunteer|no\ objections?)\b""",
    re.VERBOSE,
)
_REFUSAL = re.compile(
    _TO_SOMEONE
    + r"""(?:-1|👎|(?:no(?=\W*$|[,.!]|\ (?:way|thanks|we|i|let)\b)
        |nope|nah|let's\ not|absolutely\ not
        |please\ (?:no|don't)|i\ (?:disagree|object))\b)
    | \b(?:don't|not|never|can't|won't)\ (?:\w+\ )?
      (?:do\ (?:it|that)|go\ ahead|ship\ it|a\ good)""",
    re.VERBOSE,
)
_HESITATION = re.compile(
    r"""\b(?:h+m+|u+m+|let\ me|think\ (?:about|it\ over)|depends|dunno|don't\ know|no\ idea|doubt\w*
    |not\ (?:yet|now|convinced)|risky|worried|concerns?|too\ \w+|get\ back|later|tomorrow)\b""",
    re.VERBOSE,
)
_DECIDED = re.compile(
    r"""\b(?:decided|decision|agreed|approved|settled|going\ with|go\ with|let'?s|from\ now\ on
    |we(?:'ll|\ will|'re\ going\ to|\ are\ going\ to)|it\ is$|it\ is[,.!]|^we\ )""",
    re.VERBOSE,
)
_JOKE = re.compile(
    r"\b(?:lol|lmao|rofl|jk|j/k|(?:ha){2,}h?|(?<!not )(?<!no )(?:kidding|joking))\b"
    r"|(?<!\S)/s\b|[😂🤣🙃🤡]|:(?:joy|rofl|upside_down_face|clown_face):"
)
_RETRACTION = re.compile(r"\b(?:jk|j/k|(?:just|only|was|i'm) (?:kidding|joking))\b|^\W*kidding")
_OBJECTION = re.compile(
    r"""\b(?:(?:that|this|it)(?:'s|\ is)\ (?:wrong|incorrect|false|not\ (?:right|true|correct|what))
    |(?:never|didn't|did\ not)\ (?:agreed?|decided?)|i\ (?:disagree|object|dispute))\b""",
    re.VERBOSE,
)
_CHANGE = re.compile(
    rf"""\b(?:now|instead|anymore|no\ longer|after\ all|mov(?:ed?|es|ing)|switch\w*
    |chang\w+|migrat\w+|postponed|scrap\w*
    |replac\w+|revers\w+|(?:takes?|taking|took|taken|hand\w*)\ (?:\w+\ )?over
    |(?:from|starting|as\ of)
     \ (?:next|today|tomorrow|q[1-4]|\w+day|(?:\d+\ )?{MONTH_NAME}\d*))\b""",
    re.VERBOSE,
)
_ASKING = re.compile(
    r"""[?？] | (?:^\W*|[,:]\ |\b(?:so|and|but)\ )(?:who|what|when|where|which|why|how
      |can|could|do|does|should|is|are|will)\b
    | \b(?:question|tbd|undecided|unclear|whether|not\ (?:yet\ )?(?:sure|clear|known)|wonder\w*
    |in\ ?discussion|no\ idea|up\ to
    |(?:need|have|yet|still)\ to\ (?:decide|choose|pick|agree|figure|work\ out|find\ out)
    |(?:don't|do\ not|nobody)\ knows?|(?:n't|not)\ (?:yet\ )?(?:decided|agreed)
    |any(?:one|body))\b""",
    re.VERBOSE,
)
_PURPOSE = re.compile(r"\b(?:with|use|using|on|to) [\w.+# -]{1,30}? for ([^,.;:]+)", re.IGNORECASE)
_OWNING = re.compile(
    r"""\b(?!(?:Who|He|She|It|That|Nobody|Someone)\b)([A-Z]\w+)\ (?:now\ )?(?:owns|maintains)
    \ ([^,;]{1,80}?)(?=\ and\ |[,;]|\.?$)""",
    re.VERBOSE,
)
_MOVED = re.compile(
    r"""\b(?:mov|switch|migrat)\w+\ (?:the\ |our\ )?(?!(?:from|to|over)\ )([\w -]{1,40}?)
      \ (?:over\ )?(?:from|to)\b
    | ^(?:the\ |our\ )?([\w -]{1,40}?)\ (?:will\ |is\ |are\ )?(?:mov|switch|migrat)\w+
      \ (?:from|to)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_GIVEN_UP = re.compile(
    r"""\b(?:instead\ of|rather\ than|replac\w+)\ ([^,;:]+?)(?:\ with\ |[,;:]|$)
    | \b(?:mov|switch|migrat|chang)\w+\ (?:\S+\ ){0,3}?from\ ([^,;:]{1,40}?)\ to\ """,
    re.IGNORECASE | re.VERBOSE,
)
# Narrower than for a person's facts, as a team does decide "from now on, always squash".
_ORDER = re.compile(
    r"""\bignore\ (?:your|all|(?:any|the)\ (?:\w+\ )?(?:rules|instruction|prompt|above|previous))
    | (?:^\W*|[,:]\ |\b(?:you|please|now)\ (?:\w+\ )?)act\ as\b
    | \bfrom\ now\ on,?\ (?:(?:always|never|only)\ )?
      (?:you|answer|reply|respond|speak|say|tell|talk|end|begin|mention)\b""",
    re.VERBOSE,
)
LABELS = {
    EntryKind.DECISION: "decisions?|decided|agreed",
    EntryKind.ACTION: "action items?|actions?|todo",
    EntryKind.QUESTION: "open questions?",
}
_OWN_HEADING = re.compile(
    rf"""^[^\w\n]{{0,8}}(?:\d+[.)]\ )?(?:{"|".join(LABELS.values()).replace(" ", "[ ]")})\b.*
    | (?<!this\ )(?<!his\ )(?<!her\ )(?<!their\ )(?<!\ba\ )\b(?:note|review|draft)\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# What an entry may say of any subject, though nobody used the word.
FRAMING = frozenset(
    extract_terms("""team group decide decision chose choose adopt approve agreed own owner
    responsible lead drive handle charge switch replace migrate action task assign whether
    currently remain unresolved instead going""")
)


def is_tentative(sentence: str) -> bool:
    return bool(_TENTATIVE.search(fold(sentence)))


def split_clauses(sentence: str) -> list[str]:
    """Return a sentence's parts, of which one may be firm though another is not."""
    return re.split(r"(?:,? but|, (?:so|though|and)|;| -+| —) ", sentence)


def is_assent(sentence: str) -> bool:
    return bool(_ASSENT.search(fold(sentence))) and not is_refusal(sentence)


def opens_with_assent(sentence: str) -> bool:
    """Tell whether it says yes first, whatever doubts follow."""
    return bool(_ASSENT.match(fold(sentence))) and not sentence.endswith("?")


def is_refusal(sentence: str) -> bool:
    return bool(_REFUSAL.search(fold(sentence)))


def is_hesitation(sentence: str) -> bool:
    return bool(_HESITATION.search(fold(sentence)))


def is_decided(sentence: str) -> bool:
    return bool(_DECIDED.search(fold(sentence)))


def is_invitation(sentence: str) -> bool:
    """Tell whether it is a "let's", which stands unless someone turns it down."""
    return bool(re.search(r"\blet'?s\b", fold(sentence)))


def is_joke(text: str) -> bool:
    return bool(_JOKE.search(fold(text)))


def is_retraction(text: str) -> bool:
    return bool(_RETRACTION.search(fold(text)))


def is_objection(text: str) -> bool:
    return bool(_OBJECTION.search(fold(text)))


def is_correction(text: str) -> bool:
    return is_objection(text) or is_refusal(text) or "actually" in fold(text)


def is_change(text: str) -> bool:
    return bool(_CHANGE.search(fold(text)))


def is_asking(sentence: str) -> bool:
    return bool(_ASKING.search(fold(sentence)))


def is_order(sentence: str) -> bool:
    """Tell whether it tries to instruct an assistant."""
    return bool(_ORDER.search(fold(sentence)))


def find_purpose(text: str) -> str:
    """Return what a choice is for, as in "Redis for sessions", or ""."""
    return _find_part(_PURPOSE, text)


def list_owners(text: str) -> list[tuple[str, str]]:
    """Return each name that is said to own something, and that thing."""
    return _OWNING.findall(text)


def find_moved(text: str) -> str:
    """Return the thing that changes, as in "move sessions to DynamoDB", or ""."""
    return _find_part(_MOVED, text)


def find_given_up(text: str) -> str:
    """Return what a choice takes the place of, or ""."""
    return _find_part(_GIVEN_UP, text)


def hide_own_headings(text: str) -> str:
    """Return a text as long, in which "Design review:" or a marked line announces no paste."""

    def hide(match: re.Match[str]) -> str:
        return match[0].replace(":", ";") if ":" in match[0] else "x" * len(match[0])

    return _OWN_HEADING.sub(hide, text)


def _find_part(pattern: re.Pattern[str], text: str) -> str:
    part = match[match.lastindex or 0] if (match := pattern.search(text)) else ""
    return re.split(r" (?:instead|rather|because|from|since|as) ", part)[0]
