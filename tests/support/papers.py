"""The smallest real files of several kinds, and reading them."""

import io
import struct

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from memory.documents import extraction
from tests.support.exports import zipped

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def pdf(*pages, password=None, compressed=False):
    """Return a PDF whose pages are each a text, or bytes that draw with the font /F."""

    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, packed = PdfWriter(), io.BytesIO()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(300, 300), ContentStream(None, writer)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        is_drawn = isinstance(text, bytes)
        drawing.set_data(text if is_drawn else f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(drawing)
        if compressed:
            page.compress_content_streams(level=0)  # Packed, with its words still to be seen.
    if password:
        writer.encrypt(password)
    writer.write(packed)
    return packed.getvalue()


def docx(heading, text, cells, footer):
    def paragraph(words, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{words}</w:t></w:r></w:p>'

    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    row = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells)
    body = f"{paragraph(heading, 'Heading1')}{paragraph(text)}<w:tbl><w:tr>{row}</w:tr></w:tbl>"
    return zipped(
        {
            "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
            "word/footer1.xml": f"<w:ftr {names}>{paragraph(footer)}</w:ftr>",
        }
    )


def read(name, data):
    """Return a file's passages, each with its place, and its note."""
    data = data.encode() if isinstance(data, str) else data
    return extraction.extract(name, data, extraction.MediaModels)


def read_text(name, data):
    return "\n".join(part.text for part in read(name, data).parts)


def links(*targets):
    """Return an Office file's relationships, from each one's type and target."""
    listed = (
        f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets, 1)
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def compound(streams):
    """Return a small Compound File, as Outlook and the older Office save."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def chain(start, count):
        return [*range(start + 1, start + count), end]

    def pad(data, size):
        return data + bytes(-len(data) % size)

    def entry(name, kind, sibling, child, start, size):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, sibling, child)
        return struct.pack("<64sHBBIII36xIQ", *fields, start, size)

    small, small_table, entries = b"", [], b""
    for number, (name, data) in enumerate(streams.items(), 1):
        sibling = number + 1 if number < len(streams) else free
        entries += entry(name, 2, sibling, free, len(small_table), len(data))
        small_table += chain(len(small_table), -(-len(data) // 64))
        small += pad(data, 64)
    count = -(-len(small) // 512)
    directory = pad(entry("Root Entry", 5, free, 1, 2, len(small)) + entries, 512)
    table = [0xFFFFFFFD, end, *chain(2, count), *chain(2 + count, len(directory) // 512)]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 2 + count, 0, 4096, 1, 1, end, 0, 0
    )
    tables = (struct.pack(f"<{len(t)}I", *t).ljust(512, b"\xff") for t in (table, small_table))
    return header.ljust(512, b"\xff") + b"".join(tables) + pad(small, 512) + directory
