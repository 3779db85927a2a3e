"""A text file's bytes as text, whichever encoding it was saved in."""

import re

from memory.errors import Unreadable
from memory.storage.encoding import FALLBACK, normalise_newlines

# With every encoding allowed, chardet misreads many short Western files. Windows-1250 and
# ISO-8859-2 are left out for that reason: they would turn "naïve" into "naďve".
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1256", "iso-8859-7", "koi8-r"),
    *("cp932", "shift_jis_2004", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, and a note if its encoding had to be guessed."""
    import chardet  # Slow to import, and most processes never read a document.

    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=max(len(data), 1))
    # It names no encoding for binary data, nor for text with a few control characters.
    encoding = found["encoding"] or "utf-8"
    text = normalise_newlines(data.decode(encoding, FALLBACK))
    _check_is_text(text[:8192])
    declared = found["mime_type"] != "text/plain"  # By its HTML or XML.
    note = ""
    if not declared and not encoding.lower().startswith(("ascii", "utf")):
        note = f"It was read as {encoding}: if that garbles it, save it as UTF-8."
    return text.replace("\0", ""), note


def _check_is_text(sample: str) -> None:
    if len(_NOT_TEXT.findall(sample)) > len(sample) / 20:
        raise Unreadable(
            "This kind of file can't be read. Text, Markdown, CSV, JSON, YAML, XML, HTML, PDF, "
            "DOCX, images, audio and video can."
        )
