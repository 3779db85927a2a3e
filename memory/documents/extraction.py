"""From a file's bytes to its parts. A file is read whole, or refused with the reason."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from memory.documents import isolation, splitting
from memory.documents.readers import kinds
from memory.documents.readers.content import (
    Content,
    Cut,
    Rows,
    Section,
    Text,
    count_unread,
    join_places,
)
from memory.documents.readers.kinds import Kind
from memory.documents.splitting import Part
from memory.errors import Unreadable
from memory.formats.secrets import redact
from memory.model import Model, media
from memory.storage.encoding import normalise_newlines
from memory.text import make_well_formed

MAX_BYTES = 50 * 2**20
MAX_CHARS = 20_000_000
MAX_SECONDS = 60
MAX_PDF_SECONDS = 180
EDITION = 2  # Goes up when more files can be read, so that the inbox tries its failures again.

IMAGES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}
RECORDINGS = {"aac", "flac", "m4a", "mp3", "mpga", "oga", "ogg", "opus", "wav"}
RECORDINGS |= {"avi", "mkv", "mov", "mp4", "mpeg", "webm"}
OTHER_IMAGES = {"avif", "bmp", "heic", "heif", "tif", "tiff"}

_DATA_URL = re.compile(r"(data:[\w.+/-]{1,100};base64,)[A-Za-z0-9+/=]{100,}")
_SPLITTERS: dict[Cut, Callable[[str], Iterator[Part]]] = {
    Cut.HEADINGS: splitting.split_by_heading,
    Cut.PARAGRAPHS: partial(splitting.split_section, ""),
    Cut.LINES: splitting.split_by_line,
}


@dataclass(frozen=True)
class MediaModels:
    vision: Model | None = None
    transcription: Model | None = None


class Extraction(NamedTuple):
    parts: list[Part]
    note: str = ""  # What of the file could not be read, or may have been misread.


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"It is over {MAX_BYTES // 2**20} MB, the most for a document.")


def find_image_type(data: bytes) -> str:
    """Return the media type of an image that models can read, or else ""."""
    webp = "image/webp" if data.startswith(b"RIFF") and data[8:12] == b"WEBP" else ""
    return next((kind for magic, kind in IMAGES.items() if data.startswith(magic)), webp)


def needs_model(name: str, data: bytes) -> bool:
    return bool(find_image_type(data)) or kinds.get_extension(name) in RECORDINGS


def extract(name: str, data: bytes, get_models: Callable[[], MediaModels]) -> Extraction:
    """Split a file into parts. Raise `Unreadable`, or `ModelError` for a picture or a recording."""
    check_size(len(data))
    if not data:
        raise Unreadable("It is empty.")
    sections, notes = _read(name, data, get_models)
    sections, embedded = _drop_embedded(sections)
    if sum(map(_count_chars, sections)) > MAX_CHARS:
        raise Unreadable(f"It has over {MAX_CHARS:,} characters, the most for a document.")
    note = _clean(" ".join(filter(None, [*notes, count_unread("embedded file", embedded)])))
    if not (parts := [part for section in sections for part in _split(section)]):
        raise Unreadable(f"It has no text in it. {note}".strip())
    return Extraction(parts, note)


def _read(name: str, data: bytes, get_models: Callable[[], MediaModels]) -> Content:
    extension, kind = kinds.get_extension(name), kinds.identify(name, data)
    if image := find_image_type(data):
        if not (model := get_models().vision):
            raise Unreadable("No model is set that can read images.")
        return Content([Text("", media.describe(model, data, image), Cut.PARAGRAPHS)])
    if extension in RECORDINGS:
        if not (model := get_models().transcription):
            raise Unreadable("No model is set that can transcribe audio or video.")
        return Content([Text("", media.transcribe(model, data, extension), Cut.PARAGRAPHS)])
    if extension in OTHER_IMAGES:
        raise Unreadable("Models can't read this kind of image: save it as PNG or JPEG.")
    if kind == Kind.TEXT:  # Its cost is bounded by its size.
        return kinds.read(name, data)
    return isolation.read(name, data, MAX_PDF_SECONDS if kind == Kind.PDF else MAX_SECONDS)


def _drop_embedded(sections: Sequence[Section]) -> tuple[list[Section], int]:
    """Take out the files that are written into the text in base64, and count them."""
    kept, total = [], 0
    for section in sections:
        if isinstance(section, Text) and ";base64," in section.text:
            text, count = _DATA_URL.subn(r"\1…", section.text)
            section, total = section._replace(text=text), total + count
        kept.append(section)
    return kept, total


def _count_chars(section: Section) -> int:
    if isinstance(section, Text):
        return len(section.text)
    return sum(len(line) for _, line in section.lines) // 2  # About half is the columns' names.


def _split(section: Section) -> Iterator[Part]:
    """Yield a section's parts. Secrets go first, before a cut could part one from its name."""
    if isinstance(section, Rows):
        parts = splitting.group_lines(section.noun, ((n, _clean(t)) for n, t in section.lines))
    else:
        parts = _SPLITTERS[section.cut](_clean(section.text))
    place = " ".join(_clean(section.place).split())
    return (Part(join_places(place, part.place), part.text) for part in parts)


def _clean(text: str) -> str:
    return redact(normalise_newlines(make_well_formed(text)).replace("\0", ""))
