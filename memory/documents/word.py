"""A Word document as text, with its headings marked as in Markdown."""

import io
import re
import zipfile

import mammoth

from memory.documents import html
from memory.errors import Unreadable
from memory.storage.encoding import decode

MAX_UNPACKED_BYTES = 200 * 2**20


def convert_to_markdown(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not any(name.startswith("word/") for name in archive.namelist()):
                raise Unreadable(
                    "It is an archive, not a Word document. Save a spreadsheet as CSV, and slides "
                    "as PDF. An export of chats goes to `rosemary import`, or Files → History."
                )
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB.")
            # The converter leaves out headers and footers.
            margins = [
                n for n in archive.namelist() if re.fullmatch(r"word/(head|foot)er\d*\.xml", n)
            ]
            runs = (
                re.findall(r"<w:t(?: [^>]*)?>([^<]*)|(</w:p>)", decode(archive.read(n)))
                for n in margins
            )
            around = dict.fromkeys("".join(words or "<br>" for words, _ in run) for run in runs)
        converted = mammoth.convert_to_html(
            io.BytesIO(data),
            convert_image=lambda _: [],
            style_map="p[style-name='Title'] => h1:fresh\ncomment-reference => sup",
            include_embedded_style_map=False,
        )
    except Unreadable:
        raise
    except Exception:  # The libraries raise many kinds on a damaged file.
        raise Unreadable("The Word document is damaged, or locked with a password.") from None
    return html.convert_to_markdown("".join(around) + converted.value)
