"""The text of a PDF's pages. The library reads past most damage, so this looks for what it lost."""

import io
import logging
import re
import zlib
from collections.abc import Iterator
from html import unescape
from typing import Any

import pypdf
from pypdf.generic import StreamObject

from memory.documents.readers.content import Content, Cut, Text, list_places
from memory.documents.readers.pdf_layout import Layout
from memory.errors import Unreadable
from memory.index.terms import extract_terms
from memory.search.everyday import EVERYDAY
from memory.storage.encoding import decode, normalise_newlines

MAX_PAGES = 5000
CAPTION_CHARS = 200  # A page with a picture and no more text than this may be a scan.
CHECKED_BYTES = 64 * 2**20  # Of one stream, unpacked.

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_WRAPPED = re.compile(r"(?<![\w-])([\w-]*[^\W\d_]) ?([-‐\xad])[ \t]*\n[ \t]*([^\W\d_]+)(\S*) ?")
_WITHOUT_WORDS = {"/Link", "/Popup", "/Widget"}
_PUSH_BUTTON, _PASSWORD = 1 << 16, 1 << 13  # Flags of a field.


def read(data: bytes) -> Content:
    texts: list[str] = []
    added: list[str] = []  # What was typed onto each page.
    damaged: list[int] = []
    pictured: list[int] = []
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise Unreadable(f"It has over {MAX_PAGES:,} pages, the most for a document.")
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable("The PDF is locked with a password.") from None
    layout = Layout()
    for number, page in enumerate(reader.pages, 1):
        text, typed = "", ""
        try:
            text = layout.read_page(page).translate(_LIGATURES)
            typed = "\n".join(dict.fromkeys(_read_annotations(page)))
            if _is_damaged(page):
                damaged.append(number)
            elif len(text) < CAPTION_CHARS and _has_picture(page):
                pictured.append(number)
        except MemoryError:
            raise
        except Exception:  # The library raises many kinds on a damaged page.
            damaged.append(number)
        texts.append(text)
        added.append(typed)
    pages = [
        f"{text}\n\n{typed}".strip() for text, typed in zip(_join_words(texts), added, strict=True)
    ]
    declared = _get_field(_get_field(reader.root_object, "/Pages"), "/Count")
    lost = isinstance(declared, int) and declared > len(texts)
    if not any(pages):
        raise Unreadable(
            "The PDF is damaged or cut short."
            if lost or damaged
            else "The PDF has no text in it. If it is a scan, run it through OCR first."
        )
    blank = [n for n, text in enumerate(texts, 1) if not text.strip() and n not in damaged]
    files = _get_field(_get_field(reader.root_object, "/Names"), "/EmbeddedFiles")
    dynamic = _get_field(_get_field(reader.root_object, "/AcroForm"), "/XFA") and not any(added)
    notes = (
        f"The PDF is damaged: {len(texts)} of its {declared} pages were found." if lost else "",
        list_places("Damaged pages, which may lack text", damaged),
        list_places("Pages with no text", blank),
        list_places("Pages whose pictures were not read", [n for n in pictured if n not in blank]),
        "Files attached to it were not read." if _lists_any(files) else "",
        "Its XFA form was not read: print it to a new PDF." if dynamic else "",
    )
    return Content([Text(f"page {n}", t, Cut.PARAGRAPHS) for n, t in enumerate(pages, 1)], notes)


def _join_words(pages: list[str]) -> list[str]:
    """Join the words that a hyphen wraps onto the next line or page.

    The hyphen stays in what looks like a compound, which search finds whole and by its halves.
    """
    whole = "\f".join(page.replace("\f", "\n") for page in pages)
    whole = re.sub(r"(?<=[^\W\d_])-\s{0,3}\f([a-z]\S*) ?", "-\n\\1\f", whole)
    words = set(re.findall(r"\w+(?:-\w+)*", _WRAPPED.sub(" ", whole).lower()))

    def join(match: re.Match[str]) -> str:
        start, hyphen, end, rest = match.groups()
        if end in {"and", "or", "und", "oder"} and f"{start}{end}".lower() not in words:
            return match[0]  # As in "pre- and post-war".
        compound = "-" in start or rest[:1] == "-" or (end[0].isupper() and not start.isupper())
        compound |= f"{start}-{end}".lower() in words or _are_words(start, end, words)
        kept = hyphen != "\xad" and compound and f"{start}{end}".lower() not in words
        return f"{start}{'-' * kept}{end}{rest}" + "\n" * match[0].endswith(" ")

    return _WRAPPED.sub(join, whole).replace("\xad", "").split("\f")


def _are_words(start: str, end: str, words: set[str]) -> bool:
    """Return whether the halves are words by themselves, as in "long-term"."""

    def is_known(word: str) -> bool:
        return word.lower() in words or EVERYDAY.issuperset(extract_terms(word))

    both = all(len(each) > 3 and is_known(each) for each in (start, end))
    return (both or start.lower() in {"self", "well"}) and not is_known(start + end)


def _read_annotations(page: pypdf.PageObject) -> Iterator[str]:
    """Yield the values of the page's form fields, and the comments on it."""
    for reference in _get_field(page, "/Annots") or ():
        each = reference.get_object()
        kind = _get_field(each, "/Subtype")
        if kind == "/Widget" and (value := _read_value(each)):
            name = _inherit(each, "/TU") or _inherit(each, "/T")
            yield f"{_format(name).rstrip(': ')}: {value}" if name else value
        elif kind == "/FileAttachment":
            yield f"Attached, and not read: {_format(_get_field(_get_field(each, '/FS'), '/F'))}"
        elif kind not in _WITHOUT_WORDS:
            rich = re.sub(r"<[^<>]*>", " ", _format(_get_field(each, "/RC")))
            if words := _format(_get_field(each, "/Contents")) or " ".join(unescape(rich).split()):
                author = _format(_get_field(each, "/T"))
                label = f"Comment by {author}: " if author else "Comment: "
                yield words if kind == "/FreeText" else label + words


def _read_value(field: object) -> str:
    value, kind = _inherit(field, "/V"), _inherit(field, "/FT")
    if kind == "/Sig":
        return f"signed {_format(_get_field(value, '/Name'))}".strip() if value else ""
    if (_inherit(field, "/Ff") or 0) & (_PUSH_BUTTON if kind == "/Btn" else _PASSWORD):
        return ""
    options = [each.get_object() for each in _inherit(field, "/Opt") or ()]
    if kind == "/Btn":
        state = _format(value or _get_field(field, "/AS")).removeprefix("/")
        if state.isdecimal() and int(state) < len(options):
            return _format(options[int(state)])
        return {"": "not ticked", "Off": "not ticked", "Yes": "ticked", "On": "ticked"}.get(
            state, state
        )
    # A choice is saved as a code, and shown by its label.
    labels = {_format(each[0]): _format(each[-1]) for each in options if isinstance(each, list)}
    chosen = map(_format, value if isinstance(value, list) else [value])
    return ", ".join(labels.get(each, each) for each in chosen)


def _inherit(field: object, name: str) -> Any:
    """Return a field's entry, or else its nearest parent's."""
    for _ in range(20):  # Parents may form a loop.
        if (value := _get_field(field, name)) is not None:
            return value
        field = _get_field(field, "/Parent")
    return None


def _format(value: object) -> str:
    if isinstance(value, StreamObject):
        value = value.get_data()
    text = decode(value) if isinstance(value, bytes) else value
    return normalise_newlines(str(text)).strip() if isinstance(text, str | int | float) else ""


def _has_picture(page: pypdf.PageObject) -> bool:
    drawn = _get_field(_get_field(page, "/Resources"), "/XObject") or {}
    return any(_get_field(drawn[name], "/Subtype") == "/Image" for name in drawn)


def _lists_any(tree: object) -> bool:
    return bool(_get_field(tree, "/Names") or _get_field(tree, "/Kids"))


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
