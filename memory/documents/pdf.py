"""The text of a PDF's pages. The library reads past most damage, so this looks for what it lost."""

import io
import logging
import zlib
from typing import Any

import pypdf
from pypdf.generic import StreamObject

from memory.errors import Unreadable

MAX_PAGES = 5000
SHOWN_PAGES = 10
CHECKED_BYTES = 64 * 2**20  # Of one stream, unpacked.

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read(data: bytes, most_chars: int) -> tuple[list[str], str]:
    """Return each page's text, and a note of what is missing.

    It stops once it is past `most_chars`.
    """
    texts: list[str] = []
    damaged: list[int] = []
    size = 0
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise Unreadable(f"It has over {MAX_PAGES:,} pages, the most for a document.")
        for number, page in enumerate(reader.pages, 1):
            texts.append(page.extract_text())
            if _is_damaged(page):
                damaged.append(number)
            size += len(texts[-1])
            if size > most_chars:
                break
        declared = _get_field(_get_field(reader.root_object, "/Pages"), "/Count")
    except Unreadable:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable("The PDF is locked with a password.") from None
    except Exception:  # The library raises many kinds on a damaged file.
        raise Unreadable("The PDF is damaged or cut short.") from None
    lost = isinstance(declared, int) and declared > len(texts)
    blank = [n for n, text in enumerate(texts, 1) if not text.strip()]
    if len(blank) == len(texts):
        raise Unreadable(
            "The PDF is damaged or cut short."
            if lost or damaged
            else "The PDF has no text in it. If it is a scan, run it through OCR first."
        )
    notes = (
        f"The PDF is damaged: {len(texts)} of its {declared} pages were found." if lost else "",
        _describe_pages("Damaged pages, which may lack text", damaged),
        _describe_pages(
            "Pages with no text", [number for number in blank if number not in damaged]
        ),
    )
    return texts, " ".join(filter(None, notes))


def _is_damaged(page: pypdf.PageObject) -> bool:
    """Return whether a packed stream of its text fails its checksum."""
    contents = _get_field(page, "/Contents")
    for each in contents if isinstance(contents, list) else [contents]:
        stream = each.get_object() if each else None
        if _get_field(stream, "/Filter") in ("/FlateDecode", ["/FlateDecode"]):
            try:  # The base class gives the bytes as they are stored.
                packed = StreamObject.get_data(stream) if isinstance(stream, StreamObject) else b""
                zlib.decompressobj().decompress(packed, CHECKED_BYTES)
            except zlib.error:
                return True
    return False


def _get_field(holder: object, name: str) -> Any:
    # Unlike `get`, indexing follows a reference to another object.
    return holder[name] if isinstance(holder, dict) and name in holder else None


def _describe_pages(what: str, pages: list[int]) -> str:
    more = f" and {len(pages) - SHOWN_PAGES} more" if len(pages) > SHOWN_PAGES else ""
    return f"{what}: {', '.join(map(str, pages[:SHOWN_PAGES]))}{more}." if pages else ""
