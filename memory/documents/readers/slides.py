"""A PowerPoint presentation: each slide's words, with its notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from memory.documents.readers import drawings, package
from memory.documents.readers.content import Content, Cut, Text, format_link, list_places

MAIN = "ppt/presentation.xml"
_TITLES = {"title", "ctrTitle"}
_SKIPPED = {"sldNum", "sldImg"}


def read(archive: ZipFile) -> Content:
    links = package.read_links(archive, MAIN)
    listed = package.parse_plain(archive.read(MAIN)).iterfind("sldIdLst/sldId")
    sections, pictured, damaged = [], [], []
    for number, each in enumerate(listed, 1):
        try:
            text, has_pictures = _read_slide(archive, links[each.attrib["r:id"]].path)
        except (KeyError, ParseError, BadZipFile, ZlibError):
            damaged.append(number)
            continue
        sections.append(Text(f"slide {number}", text, Cut.PARAGRAPHS))
        if has_pictures:
            pictured.append(number)
    notes = [
        list_places("Damaged slides, which were not read", damaged),
        list_places("Slides whose pictures or embedded files were not read", pictured),
    ]
    return Content(sections, notes)


def _read_slide(archive: ZipFile, path: str) -> tuple[str, bool]:
    slide = drawings.load(archive, path)
    blocks = _read_shapes(slide)
    for link in package.read_links(archive, path).values():
        if link.kind == "notesSlide":
            notes = "\n".join(_read_shapes(drawings.load(archive, link.path)))
            blocks.append(notes and f"Notes: {notes}")
        elif link.kind == "comments":
            for comment in package.parse_plain(archive.read(link.path)).iter("cm"):
                words = comment.findtext("text") or drawings.read_paragraphs(comment)
                blocks.append(f"Comment: {words}")
        else:
            blocks.append(drawings.read_figure(archive, link))
    has_pictures = any(each.tag in {"pic", "oleObj"} for each in slide.iter())
    return "\n\n".join(filter(None, blocks)), has_pictures


def _read_shapes(slide: Element) -> list[str]:
    """Return the words of each shape, the title first."""
    shapes = sorted(_walk(slide), key=lambda shape: shape[0] not in _TITLES)
    return [text for role, text in shapes if text and role not in _SKIPPED]


def _walk(holder: Element) -> Iterator[tuple[str, str]]:
    for child in holder:
        if child.tag == "sp":
            placeholder = child.find("nvSpPr/nvPr/ph")
            role = "" if placeholder is None else placeholder.get("type", "")
            address = drawings.get_address(child, "nvSpPr/cNvPr")
            yield role, format_link(drawings.read_paragraphs(child), address)
        elif child.tag == "tbl":
            yield "", drawings.read_table(child)
        elif child.tag == "pic":
            for each in child.iter("cNvPr"):
                yield "", format_link(each.get("descr", ""), drawings.get_address(each, "."))
        elif child.tag != "Fallback":
            yield from _walk(child)
