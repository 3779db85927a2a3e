"""Telling what kind a file is, by its content first and then its name, and choosing its reader."""

import io
import re
from enum import StrEnum
from functools import partial
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import errors

from memory.documents import decoding
from memory.documents.readers import (
    delimited,
    opendocument,
    package,
    plain,
    rtf,
    slides,
    spreadsheets,
    subtitles,
)
from memory.documents.readers.content import Content
from memory.errors import Unreadable

MAX_DEPTH = 5  # Of files within files, such as a forwarded message's attachments.


class Kind(StrEnum):
    """Each value is what a person calls the kind."""

    TEXT = "text"
    TABLE = "table"
    PDF = "PDF"
    PACKAGE = "archive"
    COMPOUND = "Office file"
    FLAT = "OpenDocument file"
    EXCEL_XML = "spreadsheet"
    PAGE = "web page"
    RTF = "RTF document"
    MAIL = "message"
    MAILBOX = "mailbox"
    CALENDAR = "calendar"
    CARDS = "address book"
    NOTEBOOK = "notebook"
    SUBTITLES = "subtitle file"


_XML_OUT_OF_MEMORY = errors.codes[errors.XML_ERROR_NO_MEMORY]
_OPENINGS = {
    Kind.PDF: rb"%PDF-",
    Kind.PACKAGE: rb"PK\x03\x04",
    Kind.COMPOUND: rb"\xd0\xcf\x11\xe0",
    Kind.RTF: rb"\{\\rtf",
    Kind.CALENDAR: rb"(?i:BEGIN:VCALENDAR)",
    Kind.CARDS: rb"(?i:BEGIN:VCARD)",
    Kind.SUBTITLES: rb"WEBVTT",
    Kind.EXCEL_XML: rb"(?:<[?!][^>]*>\s*)*<(?:ss:)?Workbook\s[^>]*:office:spreadsheet",
    Kind.PAGE: rb"(?i:(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html))",
    Kind.MAIL: rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?i:MIME-Version: *1|Content-Transfer-Encoding:)",
}
_EXTENSIONS = {
    extension: kind
    for kind, extensions in {
        Kind.TABLE: "csv tsv tab psv xls",  # Many sites export text under Excel's name.
        Kind.PDF: "pdf",
        Kind.PACKAGE: "docx xlsx pptx odt ods odp epub",
        Kind.FLAT: "fodt fods fodp",
        Kind.PAGE: "html htm xhtml",
        Kind.MAIL: "eml emlx mht mhtml",
        Kind.MAILBOX: "mbox",
        Kind.CALENDAR: "ics",
        Kind.NOTEBOOK: "ipynb",
        Kind.SUBTITLES: " ".join(subtitles.FORMATS),
    }.items()
    for extension in extensions.split()
}
_NOUNS = {"docx": "Word document", "xlsx": "spreadsheet", "xls": "spreadsheet", "epub": "book"}
_NOUNS |= {"ods": "spreadsheet", "pptx": "presentation", "odp": "presentation", "odt": "document"}
_NOUNS |= {"msg": "message"}
_UNSUPPORTED = {
    "WordDocument": "It is in Word's format from before 2007: save it as DOCX.",
    "PowerPoint Document": "It is in PowerPoint's format from before 2007: save it as PPTX.",
    "EncryptedPackage": "It is locked with a password.",
    "xl/workbook.bin": "It is a binary workbook: save it as XLSX.",
    "Index/Document.iwa": "It is from Pages, Numbers or Keynote: export it for Office, or as PDF.",
}


def get_extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower().removeprefix(".")


def identify(name: str, data: bytes) -> Kind:
    opening, extension = decoding.remove_bom(data[:8192]).lstrip(), get_extension(name)
    if found := next((k for k, pattern in _OPENINGS.items() if re.match(pattern, opening)), None):
        return found
    if extension == "xls" and opening.startswith(b"<"):
        return Kind.PAGE
    return _EXTENSIONS.get(extension, Kind.TEXT)


def read(name: str, data: bytes, depth: int = 0) -> Content:
    """Return a file's text, or raise `Unreadable`."""
    if depth > MAX_DEPTH:
        raise Unreadable(f"It lies within more than {MAX_DEPTH} other files.")
    kind, extension = identify(name, data), get_extension(name)
    try:
        if kind in {Kind.TEXT, Kind.TABLE, Kind.PAGE, Kind.NOTEBOOK, Kind.SUBTITLES}:
            text, note = decoding.decode(data)
            sections, notes = _read_text(kind, text, extension)
            return Content(sections, [note, *notes])
        return _read_bytes(kind, data, depth)
    except (Unreadable, MemoryError):
        raise
    except RecursionError:
        raise Unreadable("Its parts are nested too deeply to be read.") from None
    except Exception as error:  # The libraries raise many kinds on a damaged file.
        if isinstance(error, ParseError) and getattr(error, "code", 0) == _XML_OUT_OF_MEMORY:
            raise MemoryError from None
        noun = _NOUNS.get(extension, kind) if kind in {Kind.PACKAGE, Kind.COMPOUND} else kind
        raise Unreadable(f"The {noun} is damaged or cut short.") from None


def _read_text(kind: Kind, text: str, extension: str) -> Content:
    match kind:
        case Kind.TABLE:
            return delimited.read(text, extension)
        case Kind.SUBTITLES:
            return subtitles.read(text.lstrip(), extension)
        case Kind.NOTEBOOK:
            from memory.documents.readers import notebooks

            return notebooks.read(text)
        case Kind.PAGE:
            from memory.documents.readers import html

            return html.read(text)
    if extension == "txt" and delimited.is_tabbed(text):  # As Excel saves "Text".
        return delimited.read(text, "tsv")
    return plain.read(text, extension)


def _read_bytes(kind: Kind, data: bytes, depth: int) -> Content:
    from memory.documents.readers import calendars, mail  # Beautiful Soup is slow to import.

    read_inner = partial(read, depth=depth + 1)
    match kind:
        case Kind.PDF:
            from memory.documents.readers import pdf

            return pdf.read(data)
        case Kind.PACKAGE:
            return _read_package(data)
        case Kind.FLAT:
            return opendocument.read_flat(data)
        case Kind.EXCEL_XML:
            return spreadsheets.read_xml(data)
        case Kind.RTF:
            return rtf.read(data)
        case Kind.MAIL:
            return mail.read_mime(data, read_inner)
        case Kind.MAILBOX:
            return mail.read_mailbox(data, read_inner)
        case Kind.CALENDAR:
            return calendars.read_calendar(data)
        case Kind.CARDS:
            return calendars.read_cards(data)
    import olefile

    names = {path[0] for path in olefile.OleFileIO(io.BytesIO(data)).listdir()}
    if "__properties_version1.0" in names:
        return mail.read_outlook(data, read_inner)
    if names & {"Workbook", "Book"}:
        return spreadsheets.read_xls(data)
    raise _explain(names, decoding.UNKNOWN_KIND)


def _read_package(data: bytes) -> Content:
    from memory.documents.readers import epub, word

    with package.open_package(data) as archive:
        names = set(archive.namelist())
        if any(name.startswith("word/") for name in names):
            return word.read(archive)
        if "xl/workbook.xml" in names:
            return spreadsheets.read_xlsx(data, archive)
        if slides.MAIN in names:
            return slides.read(archive)
        if epub.CONTAINER in names:
            return epub.read(archive)
        if "content.xml" in names or "encrypted-package" in names:
            return opendocument.read(archive)
    raise _explain(
        names,
        "It is an archive: unpack it, and add its files. An export of chats goes to "
        "`rosemary import`, or Files → History.",
    )


def _explain(names: set[str], otherwise: str) -> Unreadable:
    return Unreadable(next((why for name, why in _UNSUPPORTED.items() if name in names), otherwise))
