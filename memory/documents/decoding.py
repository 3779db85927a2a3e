"""A text file's bytes as text, whichever encoding it was saved in."""

import codecs
import json
import re
from contextlib import suppress

from memory.errors import Unreadable
from memory.storage.encoding import FALLBACK, normalise_newlines

UNKNOWN_KIND = (
    "This kind of file can't be read. Text, web pages, PDF, Office and OpenDocument files, "
    "e-books, e-mail, calendars, notebooks, subtitles, images, audio and video can."
)
WESTERN = "Windows-1252"
GUESSED = (WESTERN, "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949")
# With every encoding allowed, chardet misreads many short Western files: it takes a lone "è" for a
# Russian word, "naïve" for "naďve", and Icelandic's "ý" for Turkish. So these need more evidence.
OTHER_ALPHABETS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874")
CENTRAL_EUROPEAN = ("cp1250", "cp1257")
TURKISH = "Windows-1254"
LEAST_CONFIDENCE = 0.01
LEAST_CENTRAL_CONFIDENCE = 0.08
_WORD_BEYOND_ASCII = re.compile(rb"[\xc0-\xff]{4}")
_TURKISH_LETTER = re.compile("[ğıİşŞ]".encode(TURKISH))
_NOT_TURKISH = re.compile("[áéíóúæø]".encode(WESTERN))
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, and a note if its encoding had to be guessed."""
    note = ""
    encoding = _find_unicode(data) or _find_declared(data)
    if encoding is None:
        encoding = _guess(data)
        note = f"It was read as {encoding}: if that garbles it, save it as UTF-8."
    text = normalise_newlines(data.decode(encoding, FALLBACK))
    _check_is_text(text[:8192])
    return text.replace("\0", ""), note


def remove_bom(data: bytes) -> bytes:
    """Return the bytes without a byte order mark, and as UTF-8 if the mark says UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _find_unicode(data: bytes) -> str | None:
    """Return which form of Unicode it is, if any. chardet rules one out for a damaged byte."""
    found, opening = json.detect_encoding(data), data[:1000]
    if found in {"utf-8-sig", "utf-16", "utf-32"}:  # By its byte order mark.
        return found
    if found in {"utf-16-le", "utf-16-be"} and opening.count(0) > len(opening) / 10:
        return found
    valid = data.decode(errors="ignore")
    damaged = len(data) - len(valid.encode())
    beyond_ascii = len(valid) - len(valid.encode("ascii", "ignore"))
    return "utf-8" if 2 * damaged <= beyond_ascii else None


def _find_declared(data: bytes) -> str | None:
    """Return the encoding that its HTML or XML declares, if that gives valid text."""
    from bs4.dammit import EncodingDetector  # Slow to import, like chardet.

    if declared := EncodingDetector.find_declared_encoding(data[:1024], is_html=True):
        with suppress(LookupError, ValueError):
            data.decode(declared).encode()
            return declared
    return None


def _guess(data: bytes) -> str:
    import chardet  # Slow to import, and most processes never read a document.

    # It scores only the first 16 KB, and the first letters beyond ASCII may lie deeper.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    allowed = GUESSED + OTHER_ALPHABETS if _WORD_BEYOND_ASCII.search(sample) else GUESSED
    found = chardet.detect(sample, include_encodings=allowed)
    if found["encoding"] not in {None, WESTERN} and found["confidence"] >= LEAST_CONFIDENCE:
        return str(found["encoding"])
    central = chardet.detect(sample, include_encodings=(WESTERN, TURKISH, *CENTRAL_EUROPEAN))
    least = max(LEAST_CENTRAL_CONFIDENCE, 1.2 * found["confidence"])
    if central["encoding"] not in {None, WESTERN, TURKISH} and central["confidence"] >= least:
        return str(central["encoding"])
    # Such letters are otherwise Icelandic, which is seldom without its accents.
    is_turkish = len(_TURKISH_LETTER.findall(sample)) > 5 * len(_NOT_TURKISH.findall(sample))
    return TURKISH if is_turkish else WESTERN


def _check_is_text(sample: str) -> None:
    if len(_NOT_TEXT.findall(sample)) > len(sample) / 20:
        raise Unreadable(UNKNOWN_KIND)
