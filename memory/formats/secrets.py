"""Passwords, keys and tokens, which are taken out before text is stored or sent to a model."""

import re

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
_NAMED = re.compile(
    rf"""(?:(?<![a-z])|(?<=PG)|(?-i:(?<=[a-z])(?=[A-Z])))  # PGPASSWORD and dbPassword count.
    (?:(?P<password>{_PASSWORD})|api[ _-]?key|(?:access|secret|private)[ _-]key
        |secret|token)(?![a-z])["'*]{{0,3}}
    (?: [ \t]{{0,9}}(?:=>|:=|[:=]) | \ to(?=\ \S*\d)
      | (?:\ (?:for|to|of|on|at)(?:\ [\w.@'-]{{1,40}}){{1,4}}?)?
        (?:\ (?:is|was|ist|es|est)(?:\ now)?\b:?|:) )
    [ \t]{{0,9}}(?:(?<=:)\n(?=\S{{1,200}}[ \t]*(?:\n|\Z))(?=\S*\d))?
    (?P<value>"[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|`[^`\n]{{1,200}}`|“[^”\n]{{1,200}}”
        |[^\s"'`\\]\S{{0,4000}})""",
    re.VERBOSE | re.IGNORECASE,
)
# Each scan is slow beside a search for plain text, and imports bring millions of messages.
_NAMES = ("pass", "pwd", "contrase", "key", "secret", "token")
_LONG_WORD = re.compile(r"\S{17}")
# What follows "the password is" when it isn't the password.
_NOT_A_VALUE = re.compile(
    r"""(?:an?|the|my|your|our|his|her|their|its?|that|this|what|in|on|at|to|for|from|with|under|of
    |not|no|too|so|very|just|still|always|never|also|only|really|now|being|been|different|same|ok
    |wrong|right|correct|incorrect|invalid|valid|weak|strong|long|short|empty|blank|fine|good|bad
    |safe|secure|easy|hard|simple|set|reset|sent|lost|kept|written|shown|hidden|optional|missing
    |about|there|here|something|getting|going|better|best|can|could|how|why|where|case
    |case-sensitive|str|string|none|null|true|false|[a-z]{3,}(?:ed|ly)|[$<{%\[*].*|[\w.]+[(\[].*)?""",
    re.VERBOSE | re.IGNORECASE,
)


def redact(text: str) -> str:
    """Return the text with each secret replaced by a mark. Redacting twice changes nothing more."""
    if _LONG_WORD.search(text):
        text = _KEY.sub(REDACTED, _PRIVATE_KEY.sub(REDACTED, text))
        text = _AFTER_LEAD.sub(lambda m: (m[1] or m[2] or m[3]) + REDACTED, text)
    lower = text.lower()
    return _NAMED.sub(_redact_value, text) if any(name in lower for name in _NAMES) else text


def _redact_value(match: re.Match[str]) -> str:
    written = match["value"]
    quoted = written[0] in "\"'`“"
    value = written[1:-1] if quoted else written.rstrip(".,;:?)\"'\\")
    if match["password"]:
        secret = not _NOT_A_VALUE.fullmatch(value if quoted else value.rstrip("!"))
        secret |= bool(re.fullmatch(r"\$(?![A-Z_{(]).*\d.*", value))  # "$ecret99" is no variable.
    else:  # "The secret is butter" is not one.
        mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
        secret = bool(re.fullmatch(r"[\w.~+/=-]{12,}", value, re.ASCII) and mixed)
    if not secret:
        return match[0]
    return match[0].removesuffix(written) + written.replace(value, REDACTED, 1)
