"""E-mail and saved web pages: the headers that people read, the body, and the attachments."""

import email
import email.policy
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.message import EmailMessage, Message
from typing import NamedTuple

import webencodings

from memory.documents import decoding
from memory.documents.readers import html
from memory.documents.readers.content import (
    CUT_SHORT,
    Content,
    Cut,
    Section,
    Text,
    count_unread,
    join_places,
)
from memory.errors import Unreadable
from memory.storage.encoding import normalise_newlines

HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
MAX_NAME_CHARS = 60
SHOWN_NOTES = 10
_EXTENSIONS = {"message/rfc822": "eml", "text/calendar": "ics", "text/html": "html"}
_ENCODING = "Content-Transfer-Encoding"
_SIGNATURES = ("-signature", "pgp-keys")
_NEXT_MESSAGE = re.compile(rb"(?m)^From \S+ .*\d\d:\d\d.*\n(?=[\w-]+:)")

ReadFile = Callable[[str, bytes], Content]


class Attachment(NamedTuple):
    name: str
    data: bytes


def read_mime(data: bytes, read_file: ReadFile) -> Content:
    if length := re.match(rb"(\d+) *\n", data):  # Apple Mail adds that, and its flags at the end.
        data = data[length.end() :][: int(length[1])]
    message = _parse(data)
    if message.get_content_type() in {"multipart/encrypted", "application/pkcs7-mime"}:
        raise Unreadable("The message is encrypted.")
    texts, attachments, notes, pictures = [], [], [], 0
    for part in _list_leaves(message):
        kind, name = part.get_content_type(), part.get_filename()
        if kind in {"text/plain", "text/html"} and not name and not part.is_attachment():
            text, note = _decode(part)
            texts.append(html.convert_to_markdown(text) if kind == "text/html" else text)
            notes.append(note)
        elif kind.startswith("image/") and not part.is_attachment():
            pictures += 1
        elif _is_file(part):
            name = name or f"attachment.{_EXTENSIONS.get(kind, 'bin')}"
            attachments.append(Attachment(name, _get_file(part)))
    if any(type(each).__name__.startswith("CloseBoundary") for each in message.defects):
        notes.append(CUT_SHORT)
    headers = [(name, _get_header(message, name)) for name in HEADERS]
    notes.append(count_unread("picture", pictures))
    return _compose(headers, "\n\n".join(texts), attachments, notes, read_file)


def read_mailbox(data: bytes, read_file: ReadFile) -> Content:
    sections: list[Section] = []
    notes: list[str] = []
    messages = filter(bytes.strip, _NEXT_MESSAGE.split(data))
    for number, message in enumerate(messages, 1):
        unquoted = re.sub(rb"(?m)^>(>*From )", rb"\1", message)
        _add(f"message {number}", Attachment("m.eml", unquoted), read_file, sections, notes)
    return Content(sections, _shorten(notes))


def read_outlook(data: bytes, read_file: ReadFile) -> Content:
    from oxmsg import Message as OutlookMessage

    message = OutlookMessage.load(data)
    body = (message.body or "").strip("\0 \r\n") or html.convert_to_markdown(
        message.html_body or ""
    )
    recipients = (f"{each.name} <{each.email_address}>" for each in message.recipients)
    headers = [
        ("From", _get_header(_parse(f"From: {message.sender or ''}".encode()), "From")),
        ("To", ", ".join(recipients)),
        ("Date", f"{message.sent_date:%a, %d %b %Y %H:%M:%S %z}" if message.sent_date else ""),
        ("Subject", message.subject),
    ]
    attachments, notes = [], []
    for each in message.attachments:
        if each.file_bytes is None:
            notes.append("An attached Outlook item was not read: save it as a file of its own.")
        else:
            attachments.append(Attachment(each.file_name or "attachment", each.file_bytes))
    if not body:
        notes.append("No body was found as text or HTML: if it has one, save it as EML.")
    return _compose(headers, normalise_newlines(body), attachments, notes, read_file)


def _compose(
    headers: Iterable[tuple[str, str]],
    body: str,
    attachments: list[Attachment],
    notes: list[str],
    read_file: ReadFile,
) -> Content:
    names = [" ".join(each.name.replace("\0", "").split()) for each in attachments]
    fields = [*headers, ("Attachments", ", ".join(names))]
    opening = "\n".join(f"{name}: {value}" for name, value in fields if value)
    sections: list[Section] = [Text("", f"{opening}\n\n{body}".strip(), Cut.HEADINGS)]
    for name, each in zip(names, attachments, strict=True):
        place = f"attachment {name[-MAX_NAME_CHARS:]}"
        _add(place, Attachment(name, each.data), read_file, sections, notes)
    return Content(sections, _shorten(notes))


def _add(
    place: str, file: Attachment, read_file: ReadFile, sections: list[Section], notes: list[str]
) -> None:
    """Add what a file within this one holds, or else why it was not read."""
    title = place[0].upper() + place[1:]
    try:
        inner = read_file(*file)
    except Unreadable as error:
        notes.append(f"{title} was not read. {error}")
    else:
        sections += [each._replace(place=join_places(place, each.place)) for each in inner.sections]
        notes += [f"{title}: {note}" for note in inner.notes if note]


def _shorten(notes: list[str]) -> list[str]:
    found = list(dict.fromkeys(filter(None, notes)))
    more = len(found) - SHOWN_NOTES
    return [*found[:SHOWN_NOTES], f"There are {more:,} more such notes." if more > 0 else ""]


def _parse(data: bytes) -> EmailMessage:
    plain = decoding.remove_bom(data).lstrip()
    if b"\n" not in plain:
        plain = plain.replace(b"\r", b"\n")
    return email.message_from_bytes(plain, policy=email.policy.default)


def _list_leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yield the parts that hold something. Of a body's alternatives, only the fullest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    found = [
        list(_list_leaves(each)) for each in part.iter_parts() if isinstance(each, EmailMessage)
    ]
    if part.get_content_subtype() == "alternative" and found:
        invitations = [e for e in found if e and e[0].get_content_type() == "text/calendar"]
        bodies = [each for each in found if each not in invitations]
        found = [max(bodies, key=_count_words, default=[]), *invitations]
    for leaves in found:
        yield from leaves


def _is_file(part: EmailMessage) -> bool:
    """Return whether it is an attachment, and not a signature or a saved page's style or font."""
    if part.get_content_type().endswith(_SIGNATURES):
        return False
    is_resource = "Content-Location" in part and part.get_content_type() not in _EXTENSIONS
    is_style = part.get_content_type() == "text/css"
    return bool(part.get_filename()) or part.is_attachment() or not (is_resource or is_style)


def _get_file(part: EmailMessage) -> bytes:
    """Return an attachment's bytes. Text whose encoding the message names is given as Unicode."""
    if part.get_content_maintype() == "text" and part.get_content_charset("utf-8") != "utf-8":
        with suppress(Unreadable):
            text, note = _decode(part)
            if not note and not text.startswith("%PDF") and "\0" not in text:
                return text.removeprefix("\ufeff").encode("utf-8-sig", "replace")
    return _get_bytes(part)


def _count_words(leaves: list[EmailMessage]) -> int:
    count = 0
    for part in leaves:
        if part.get_content_maintype() == "text":
            text, _ = _decode(part)
            is_page = part.get_content_subtype() == "html"
            count += len(
                set(re.findall(r"\w+", html.convert_to_markdown(text) if is_page else text))
            )
        else:
            count += 1000  # An attachment must not be lost with the alternative that holds it.
    return count


def _decode(part: EmailMessage) -> tuple[str, str]:
    data, text, note = _get_bytes(part), None, ""
    if (charset := part.get_content_charset("us-ascii")) != "us-ascii":
        known = webencodings.lookup(charset)  # As browsers do, which take Latin-1 as Windows-1252.
        with suppress(LookupError, UnicodeError):
            text = normalise_newlines(data.decode(known.codec_info.name if known else charset))
    if text is None:
        text, note = decoding.decode(data)
    if str(part.get_param("format")).lower() == "flowed":
        text = re.sub(r"(?<!\n--) \n", "" if part.get_param("delsp") == "yes" else " ", text)
    return text, note


def _get_bytes(part: EmailMessage) -> bytes:
    if part.is_multipart():  # An attached message.
        inner = part.get_payload(0)
        return inner.as_bytes() if isinstance(inner, Message) else b""
    # The library is thrown by spaces at the ends of lines, which mail servers may add.
    if encoding := str(part.get(_ENCODING, "")).strip().lower():
        part.replace_header(_ENCODING, encoding)
    if encoding == "quoted-printable" and (text := str(part.get_payload())).isascii():
        part.set_payload(re.sub(r"=[ \t]+(?=\r?\n)", "=", text))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _get_header(message: EmailMessage, name: str) -> str:
    try:
        return str(message.get(name, ""))
    except (ValueError, IndexError, AttributeError, TypeError):  # Raised on odd addresses.
        return next(str(value) for key, value in message.raw_items() if key.lower() == name.lower())
