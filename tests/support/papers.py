"""The smallest real PDF and Word files."""

import io

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from tests.support.exports import zipped

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def pdf(*pages, password=None, compressed=False):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, packed = PdfWriter(), io.BytesIO()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(300, 300), ContentStream(None, writer)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        drawing.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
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
