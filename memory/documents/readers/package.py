"""The ZIP of XML files in which Office, OpenDocument and EPUB keep a document."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from memory.errors import Unreadable

MAX_UNPACKED_BYTES = 200 * 2**20
MAX_TAGS = 4_000_000  # Of one XML file that is parsed whole.


class Link(NamedTuple):
    kind: str  # The last word of the relationship's type, such as "slide".
    path: str


def open_package(data: bytes) -> zipfile.ZipFile:
    """Open it, unless it is too large. No member yields more than the size that it declares."""
    package = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB.")
    return package


def parse(xml: bytes) -> Element:
    if xml.count(b"<") > MAX_TAGS:
        raise Unreadable(f"It has over {MAX_TAGS:,} XML tags, the most for a document.")
    return ElementTree.fromstring(xml)


def parse_plain(xml: bytes) -> Element:
    """Parse it without namespaces, which differ between a format's editions.

    A relationship's id becomes `r:id`, since an element may have an `id` too.
    """
    root = parse(xml)
    for element in root.iter():
        element.tag = get_name(element.tag)
        element.attrib = {
            ("r:" if "relationships}" in name else "") + get_name(name): value
            for name, value in element.attrib.items()
        }
    return root


def get_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def read_links(package: zipfile.ZipFile, path: str) -> dict[str, Link]:
    """Return the files that an Office file refers to, by their relationships' ids."""
    return {
        each.get("Id", ""): Link(
            each.get("Type", "").rpartition("/")[2], resolve(path, each.get("Target", ""))
        )
        for each in _read_relationships(package, path)
        if each.get("TargetMode") != "External"
    }


def read_addresses(package: zipfile.ZipFile, path: str) -> dict[str, str]:
    """Return the outside addresses that an Office file links to, by their relationships' ids."""
    return {
        each.get("Id", ""): each.get("Target", "")
        for each in _read_relationships(package, path)
        if each.get("TargetMode") == "External"
    }


def resolve(origin: str, target: str) -> str:
    """Return the path that a link in the file at `origin` leads to."""
    joined = posixpath.join(posixpath.dirname(origin), unquote(target.partition("#")[0]))
    return posixpath.normpath(joined).lstrip("/")


def _read_relationships(package: zipfile.ZipFile, path: str) -> list[Element]:
    folder, name = posixpath.split(path)
    try:
        return list(parse_plain(package.read(posixpath.join(folder, "_rels", f"{name}.rels"))))
    except KeyError:
        return []
