"""From a file's bytes to its parts. A file is read whole, or refused with the reason."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from memory.documents import decoding, splitting
from memory.documents.splitting import Part
from memory.errors import Unreadable
from memory.formats.secrets import redact
from memory.model import Model, media

MAX_BYTES = 50 * 2**20
MAX_CHARS = 20_000_000

PROSE = {"", "txt", "text", "md", "markdown", "rst"}
IMAGES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}
RECORDINGS = {"aac", "flac", "m4a", "mp3", "mpga", "oga", "ogg", "opus", "wav"}
RECORDINGS |= {"avi", "mkv", "mov", "mp4", "mpeg", "webm"}
OTHER_IMAGES = {"avif", "bmp", "heic", "heif", "tif", "tiff"}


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


def extract(name: str, data: bytes, get_models: Callable[[], MediaModels]) -> Extraction:
    """Split a file into parts. Raise `Unreadable`, or `ModelError` for a picture or a recording."""
    check_size(len(data))
    extension = PurePosixPath(name).suffix.lower().removeprefix(".")
    if not data:
        raise Unreadable("It is empty.")
    if data.startswith(b"%PDF-") or extension == "pdf":
        return _extract_pdf(data)
    note = ""
    if kind := find_image_type(data):
        if not (model := get_models().vision):
            raise Unreadable("No model is set that can read images.")
        parts = splitting.split_section("", _clean_text(media.describe(model, data, kind)))
    elif extension in RECORDINGS:
        if not (model := get_models().transcription):
            raise Unreadable("No model is set that can transcribe audio or video.")
        parts = splitting.split_section("", _clean_text(media.transcribe(model, data, extension)))
    elif extension in OTHER_IMAGES:
        raise Unreadable("Models can't read this kind of image: save it as PNG or JPEG.")
    elif data.startswith(b"PK\x03\x04") or extension == "docx":
        from memory.documents import word

        parts = splitting.split_by_heading(_clean_text(word.convert_to_markdown(data)))
    else:
        text, note = decoding.decode(data)
        parts = _split_text(extension, text)
    if not (found := list(parts)):
        raise Unreadable("It has no text in it.")
    return Extraction(found, note)


def _extract_pdf(data: bytes) -> Extraction:
    from memory.documents import pdf

    texts, note = pdf.read(data, MAX_CHARS)
    _check_length(sum(map(len, texts)))
    pages = (splitting.split_section(f"page {n}", redact(text)) for n, text in enumerate(texts, 1))
    return Extraction([part for page in pages for part in page], note)


def _clean_text(text: str) -> str:
    """Check the length and redact secrets, before splitting could cut one in two."""
    _check_length(len(text))
    return redact(text)


def _check_length(chars: int) -> None:
    if chars > MAX_CHARS:
        raise Unreadable(f"It has over {MAX_CHARS:,} characters, the most for a document.")


def _split_text(extension: str, text: str) -> Iterator[Part]:
    if extension in {"html", "htm", "xhtml"} or re.match(r"\s*<(!doctype html|html)", text, re.I):
        from memory.documents import html

        return splitting.split_by_heading(_clean_text(html.convert_to_markdown(text)))
    if extension in {"csv", "tsv"}:
        with suppress(csv.Error):
            if rows := list(splitting.group_lines("row", _read_rows(_clean_text(text)))):
                return iter(rows)
    if extension == "json":  # So that escaped letters can be found, and one line can be cut.
        text = re.sub(r'"(?:[^"\\]|\\.)*"', _unescape, text) if "\\u" in text else text
    prose = extension in PROSE or not extension.isalnum()
    if prose:
        return splitting.split_by_heading(_clean_text(text))
    return splitting.split_by_line(_clean_text(text))


def _unescape(string: re.Match[str]) -> str:
    try:
        return json.dumps(json.loads(string[0]), ensure_ascii=False)
    except ValueError:
        return string[0]


def _read_rows(text: str) -> Iterator[tuple[int, str]]:
    """Yield each row with its columns' names, so that a part makes sense by itself."""
    text = re.sub(r"\Asep=.\n", "", text)
    opening = text[:20_000].split("\n")[:20]
    delimiter = max(",;\t|", key=lambda mark: sum(mark in line for line in opening))
    rows = [
        [cell.strip() for cell in row]
        for row in csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    ]
    # Titles and remarks may stand above the header, which is the first row of full width.
    widths = [sum(map(bool, row)) for row in rows[:10]]
    start = widths.index(max(widths)) if max(widths, default=0) > 1 else len(rows)
    if start and start < len(rows) and widths[0] > 1 and widths[0] >= max(widths) - 1:
        start = 0  # A header with no name over its first column.
    header = rows[start] if start < len(rows) else []
    size = 0
    for at, row in enumerate(rows):
        names = header + [""] * len(row) if at > start else [""] * len(row)
        pairs = (
            f"{name}: {cell}" if name else cell
            for name, cell in zip(names, row, strict=False)
            if cell
        )
        if line := redact("; ".join(pairs)):
            size += len(line)
            if size > 2 * MAX_CHARS:
                raise csv.Error("Repeating the names makes it too long, so it is read as lines.")
            yield at + 1, line
