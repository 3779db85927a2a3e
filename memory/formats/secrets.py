"""Passwords, keys and tokens, which are taken out before text is stored or sent to a model."""

import re

from memory.formats import password_words

REDACTED = "[redacted]"

_KEY = re.compile(
    r"""(?<![\w-])(?:
      (?:sk|rk|pk)[-_](?=[\w-]*\d)[\w-]{20,} | (?:sk|rk)_(?:live|test)_\w{10,}
    | (?:xox[a-z]|xapp)-[\w.-]{10,} | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | pypi-[\w-]{40,}
    | (?:hf|npm|gsk|rsm|whsec)_[\w-]{30,} | SG\.[\w-]{20,}\.[\w-]{20,}
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*            # A JSON web token
    | [MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}       # Discord's
    | \d{8,10}:AA[\w-]{33}                          # Telegram's
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:(?!-----BEGIN).){0,20000}?"
    r"(?:-----END [A-Z ]{0,40}-----|(?<=[\w+/=]{16})(?=\n\s*\n|\Z))",
    re.DOTALL,
)
_AFTER_LEAD = re.compile(
    r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)"
    r"|(\bBearer |Authorization: Basic )(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{16,}"
    r"|(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}"
)
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|pwd|contraseña|mot de passe"
_ADVERB = "|".join([*sorted(password_words.ADVERBS), password_words.ADVERB_BY_ENDING])
_NAMED = re.compile(
    rf"""(?:(?<![a-z])|(?<=PG)|(?-i:(?<=[a-z])(?=[A-Z])))  # PGPASSWORD and dbPassword count.
    (?:(?P<password>{_PASSWORD})|api[ _-]?key|(?:access|secret|private)[ _-]key
        |secret|token)(?![a-z])["'*]{{0,3}}
    (?: [ \t]{{0,9}}(?:=>|:=|[:=]) | \ to(?=\ \S*\d)
      | (?:\ (?:for|to|of|on|at)(?:\ [\w.@'-]{{1,40}}){{1,4}}?)?
        (?:(?:\ (?:{_ADVERB}))?\ (?:is|was|ist|es|est)\b
           (?P<adverbs>(?:,?\ (?:{_ADVERB})(?=,?\ \S|:)){{0,4}})(?:(?<!\ is)(?<!\ was),)?
           (?:\ (?:set|reset|changed|updated)\ to(?=\ ))?:?
          | :) )
    [ \t]{{0,9}}(?:(?<=:)\n(?=\S{{1,200}}[ \t]*(?:\n|\Z))(?=\S*\d))?
    (?P<value>"[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|`[^`\n]{{1,200}}`|“[^”\n]{{1,200}}”
        |[a-z]{{2,20}}ly\ (?=\S{{0,200}}\d)(?=\S{{0,200}}[a-z])\S{{1,200}}  # An unknown adverb?
        |[^\s"'`\\]\S{{0,4000}})""",
    re.VERBOSE | re.IGNORECASE,
)
# Each scan is slow beside a search for plain text, and imports bring millions of messages.
_NAMES = ("pass", "pwd", "contrase", "key", "secret", "token")
_LONG_WORD = 17
_LINE_END = re.compile(r"\n(?<!:\n)")  # After a colon, the value may be on the next line.
_PLACEHOLDER = re.compile(
    r"(?:str|string|none|null|true|false|[$<{%\[*].*|[\w.]+[(\[].*)?", re.IGNORECASE
)
_PLAIN_WORD = re.compile(r"[a-z'’-]+|[A-Z'’-]+|\d{1,3}")


def redact(text: str) -> str:
    """Return the text with each secret replaced by a mark. Redacting twice changes nothing more."""
    if max(map(len, text.split()), default=0) >= _LONG_WORD:
        text = _KEY.sub(REDACTED, _PRIVATE_KEY.sub(REDACTED, text))
        text = _AFTER_LEAD.sub(lambda m: (m[1] or m[2] or m[3]) + REDACTED, text)
    return _redact_named(text) if _has_name(text) else text


def _has_name(text: str) -> bool:
    lower = text.lower()
    return any(name in lower for name in _NAMES)


def _redact_named(text: str) -> str:
    """Scan only the lines that have a name, as a prompt has hundreds of others."""
    lines = _LINE_END.split(text)
    return "\n".join(_NAMED.sub(_redact_value, s) if _has_name(s) else s for s in lines)


def _redact_value(match: re.Match[str]) -> str:
    written = match["value"]
    quoted = written[0] in "\"'`“"
    value = written[1:-1] if quoted else written.rstrip(".,;:?)\"'\\")
    if not match["password"]:
        secret = _is_key(value if quoted else value.rpartition(" ")[2])
    elif quoted:
        secret = not _is_placeholder(value)
    else:
        secret = _is_password(value.rstrip("!"), re.findall(r"\w+", match["adverbs"] or ""))
    if not secret:
        return match[0]
    return match[0].removesuffix(written) + written.replace(value, REDACTED, 1)


def _is_key(value: str) -> bool:
    """Return whether it is long and mixed: "the secret is butter" gives no key away."""
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(re.fullmatch(r"[\w.~+/=-]{12,}", value, re.ASCII) and mixed)


def _is_placeholder(value: str) -> bool:
    if re.fullmatch(r"\$(?![A-Z_{(]).*\d.*", value):  # "$ecret99" is no variable.
        return False
    return bool(_PLACEHOLDER.fullmatch(value))


def _is_password(word: str, adverbs: list[str]) -> bool:
    """Return whether the word after "the password is" gives it away. An unknown word does."""
    if _is_placeholder(word) or word.lower() in password_words.NOT_PASSWORDS:
        return False
    describes = bool(adverbs) and adverbs[-1].lower() in password_words.BEFORE_ADJECTIVES
    return not (describes and _PLAIN_WORD.fullmatch(word))
