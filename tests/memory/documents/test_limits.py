"""Files that are refused, each with its cause."""

import struct
import sys

import pytest

from memory.documents import extraction, isolation
from memory.errors import Unreadable
from tests.support import papers
from tests.support.exports import zipped


def declare_size(data, size):
    at = data.index(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


ENDLESS = """<d><body><spreadsheet><table><table-row number-rows-repeated="1000000">
<c number-columns-repeated="1000"><p>x</p></c></table-row></table></spreadsheet></body></d>"""
REFUSED = {
    "unpacks to over 200 MB": ("a.pptx", declare_size(zipped({"ppt/a.xml": ""}), 2**30)),
    "over 2,000,000 cells": ("a.ods", zipped({"content.xml": ENDLESS})),
    "nested too deeply": ("a.odt", zipped({"content.xml": "<a>" * 5000 + "</a>" * 5000})),
    "save it as DOCX": ("a.doc", papers.compound({"WordDocument": b"x"})),
    "locked with a password": ("a.xlsx", papers.compound({"EncryptedPackage": b"x"})),
    "It is an archive": ("a.zip", zipped({"a.txt": "words"})),
    "spreadsheet is damaged": ("a.xlsx", zipped({"xl/workbook.xml": "<"})),
    "notebook is damaged": ("a.ipynb", b'{"cells": ['),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(Unreadable, match=cause):
        papers.read(*REFUSED[cause])


def test_a_reader_is_stopped_at_its_time_limit_and_the_next_file_is_read(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "MAX_SECONDS", 0.001)
        with pytest.raises(Unreadable, match=r"took over 0\.001 seconds"):
            papers.read("a.html", "<p>word" * 200_000)
    assert papers.read_text("a.html", "<p>word") == "word"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_a_reader_is_stopped_at_its_memory_limit_and_the_next_file_is_read(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "MAX_MEMORY_BYTES", 2**20)
        with pytest.raises(Unreadable, match="memory"):
            papers.read("a.odt", zipped({"content.xml": f"<d>{'<p>word</p>' * 500_000}</d>"}))
    assert papers.read_text("a.html", "<p>word") == "word"
