"""Character references for what a text file or an editor would change or misread."""

import re

# Control characters, other line breaks, byte order marks, lone surrogates, and our own escapes.
_FRAGILE = r"[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff\ud800-\udfff]|&(?=#\d)"
_IN_BLOCK = re.compile(_FRAGILE)
_IN_LINE = re.compile(rf"{_FRAGILE}|\n|<(?=!--)")
_REFERENCE = re.compile(r"&#(\d{1,5});")


def escape_block(text: str) -> str:
    return _IN_BLOCK.sub(_make_reference, text)


def escape_line(text: str) -> str:
    return _IN_LINE.sub(_make_reference, text)


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: chr(int(match[1])), text) if "&#" in text else text


def _make_reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
