"""An e-book: its chapters, in reading order."""

from zipfile import ZipFile

from memory.documents import decoding
from memory.documents.readers import html, package
from memory.documents.readers.content import Content, Text, list_places
from memory.errors import Unreadable

CONTAINER = "META-INF/container.xml"
ENCRYPTION = "META-INF/encryption.xml"


def read(archive: ZipFile) -> Content:
    names = set(archive.namelist())
    path = next(package.parse_plain(archive.read(CONTAINER)).iter("rootfile")).attrib["full-path"]
    book = package.parse_plain(archive.read(path))
    files = {e.get("id"): package.resolve(path, e.get("href", "")) for e in book.iter("item")}
    locked = set()
    if ENCRYPTION in names:  # Often only the fonts are.
        listed = package.parse_plain(archive.read(ENCRYPTION)).iter("CipherReference")
        locked = {package.resolve("", each.get("URI", "")) for each in listed}
    about = (book.findtext(f"metadata/{name}", "").strip() for name in ("title", "creator"))
    chapters, missing, pictured = [", by ".join(filter(None, about))], [], []
    for number, each in enumerate(book.iter("itemref"), 1):
        name = files.get(each.get("idref"), "")
        if name in locked:
            raise Unreadable("The book is locked with DRM.")
        if name not in names:
            missing.append(number)
            continue
        page, _ = decoding.decode(archive.read(name))
        chapters.append(html.convert_to_markdown(page, title=False))
        if "<img" in page or "<image" in page:
            pictured.append(number)
    notes = [
        list_places("Sections that are missing from the book", missing),
        list_places("Sections whose pictures were not read", pictured),
    ]
    # A chapter with no heading of its own must not be cited by the one before.
    return Content([Text("", chapter) for chapter in chapters], notes)
