"""A Word document as text. Mammoth converts it, once what it would drop is made plain text."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile

from memory.documents.readers import drawings, formulas, html, numbering, package
from memory.documents.readers.content import Content, Text, count_unread
from memory.documents.readers.package import get_name

_STORIES = re.compile(r"word/(document\d*|footnotes|endnotes|comments)\.xml")
_MARGINS = re.compile(r"word/(head|foot)er\d*\.xml")
# Elements that Mammoth skips with all their words, and those like them that it reads.
_RENAMED = dict.fromkeys(["fldSimple", "dir", "bdo", "ruby", "rubyBase"], "smartTag")
_RENAMED |= {"cr": "br", "ptab": "tab", "dstrike": "strike"}
_UNREAD = {"pic": "picture", "OLEObject": "embedded file", "altChunk": "embedded file"}
_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"


def read(archive: ZipFile) -> Content:
    import mammoth

    lists = numbering.WordLists(*(_parse(archive, name) for name in ("numbering", "styles")))
    unread: Counter[str] = Counter()
    margins, figures, plain = [], [], io.BytesIO()
    with ZipFile(plain, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            data = archive.read(name) if name.endswith((".xml", ".rels")) else b""
            if _STORIES.fullmatch(name):
                story = package.parse(data)
                unread.update(_UNREAD.get(get_name(each.tag), "") for each in _walk(story))
                _simplify(story, lists)
                data = ElementTree.tostring(story, "utf-8")
                links = package.read_links(archive, name).values()
                figures += [drawings.read_figure(archive, link) for link in links]
            elif _MARGINS.fullmatch(name):
                margins.append(_read_words(package.parse(data)))
            copy.writestr(name, data)
    converted = mammoth.convert_to_html(
        plain,
        convert_image=mammoth.images.img_element(lambda _: {}),
        style_map=_STYLES,
        include_embedded_style_map=False,
    )
    margins = [each for each in margins if not each.isdecimal()]  # A page's number.
    page = _format_lines(list(dict.fromkeys(margins))) + converted.value + _format_lines(figures)
    notes = [count_unread(noun, count) for noun, count in unread.items() if noun]
    return Content([Text("", html.convert_to_markdown(page))], notes)


def _simplify(story: Element, lists: numbering.WordLists) -> None:
    """Write out the numbers of paragraphs, formulas, and the words of text boxes."""
    prefix = story.tag.removesuffix(get_name(story.tag))

    def write_run(run: Element, text: str) -> Element:
        run.clear()
        run.tag = f"{prefix}r"
        SubElement(run, f"{prefix}t").text = text
        return run

    for element in _walk(story):
        name = get_name(element.tag)
        if name in _RENAMED:
            element.tag = prefix + _RENAMED[name]
        elif name == "br":  # A page break parts words too.
            element.attrib.clear()
        elif name == "r" and (choices := element.find("{*}fldChar//{*}ddList")) is not None:
            SubElement(element, f"{prefix}t").text = _read_choice(choices)
        elif name == "oMathPara":
            lines = map(formulas.format_office, element.iterfind("{*}oMath"))
            write_run(element, f" {'; '.join(lines)} ")
        elif name == "oMath":
            write_run(element, formulas.format_office(element))
        elif name == "drawing" and element.find(".//{*}txbxContent") is not None:
            element.tag = f"{prefix}pict"
            element[:] = element.findall(".//{*}txbxContent")
        elif element.tag == f"{prefix}p" and _is_shown(element) and (label := lists.count(element)):
            settings = element.find(f"{prefix}pPr")
            assert settings is not None  # It named the list or the style.
            settings[:] = [each for each in settings if get_name(each.tag) != "numPr"]
            no_list = SubElement(settings, f"{prefix}numPr")
            for setting in ("ilvl", "numId"):
                SubElement(no_list, prefix + setting, {f"{prefix}val": "0"})
            element.insert(1, write_run(Element(""), f"{label} "))


def _walk(holder: Element) -> Iterator[Element]:
    """Yield the elements in order. Of alternatives, Mammoth reads only the fallback."""
    for child in holder:
        if get_name(child.tag) == "AlternateContent" and len(child):
            child[:] = [child[-1]]
            child[0].tag = child.tag.replace("AlternateContent", "Fallback")
        yield child
        yield from _walk(child)


def _read_choice(choices: Element) -> str:
    """Return what was chosen in an older form's list, which is saved as its position."""
    labels = [next(iter(each.attrib.values()), "") for each in choices.iterfind("{*}listEntry")]
    at = int(numbering.get_value(choices, "result") or 0)
    return "".join(labels[at : at + 1])


def _is_shown(paragraph: Element) -> bool:
    return paragraph.find("{*}pPr/{*}rPr/{*}del") is None


def _read_words(margin: Element) -> str:
    marks = {"p": "\n", "br": "\n", "tab": " ", "ptab": " "}
    names = ((get_name(each.tag), each.text or "") for each in _walk(margin))
    return "".join(text if name == "t" else marks.get(name, "") for name, text in names).strip()


def _format_lines(texts: list[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>".replace("\n", "<br>") for text in texts)


def _parse(archive: ZipFile, name: str) -> Element:
    path = f"word/{name}.xml"
    return package.parse_plain(archive.read(path)) if path in archive.namelist() else Element(name)
