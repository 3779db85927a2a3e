"""The words in Office's shapes, tables, charts and diagrams, parsed without namespaces."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from memory.documents.readers import formulas, numbering, package, tables
from memory.documents.readers.content import format_link
from memory.documents.readers.package import Link

_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def load(archive: ZipFile, path: str) -> Element:
    """Parse a slide or a drawing, and give each of its links an `address`."""
    root, addresses = package.parse_plain(archive.read(path)), package.read_addresses(archive, path)
    for link in root.iter("hlinkClick"):
        link.set("address", addresses.get(link.get("r:id", ""), ""))
    return root


def get_address(holder: Element, path: str) -> str:
    """Return where a click leads on what the path names, or ""."""
    link = holder.find(f"{path}/hlinkClick")
    return "" if link is None else link.get("address", "")


def read_paragraphs(holder: Element) -> str:
    lines = []
    counts: dict[int, int] = {}
    for paragraph in holder.iter("p"):
        if not (text := _read_line(paragraph)):
            continue
        settings, numbered = paragraph.find("pPr"), paragraph.find("pPr/buAutoNum")
        depth = 0 if settings is None else int(settings.get("lvl", 0))
        counts = {at: count for at, count in counts.items() if at < depth + (numbered is not None)}
        if numbered is not None:
            counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
            style = _NUMBER_STYLES.get(numbered.get("type", "")[:7], "1")
            text = f"{numbering.format_number(counts[depth], style)}. {text}"
        lines.append(text)
    return "\n".join(lines)


def read_table(table: Element) -> str:
    rows: list[list[str]] = []
    for row in table.iter("tr"):
        above = dict(enumerate(rows[-1] if rows else []))
        rows.append(
            [
                above.get(at, "") if cell.get("vMerge") in {"1", "true"} else read_paragraphs(cell)
                for at, cell in enumerate(row.findall("tc"))
            ]
        )
    return tables.format_table(rows)


def read_figure(archive: ZipFile, link: Link) -> str:
    """Return the words of a diagram, or a chart's titles and values. Other links give ""."""
    if link.kind not in {"chart", "diagramData"}:
        return ""
    figure = package.parse_plain(archive.read(link.path))
    lines = [read_paragraphs(figure)]
    for series in figure.iter("ser"):
        labels = _read_points(series, "cat") or _read_points(series, "xVal")
        values = _read_points(series, "val") or _read_points(series, "yVal")
        points = tables.label(list(values.values()), [labels.get(at, "") for at in values])
        name = " ".join(each.text or "" for each in series.iterfind("tx//v"))
        lines.append(f"{name} ({points})" if name else points)
    return "\n".join(filter(None, lines))


def _read_points(series: Element, name: str) -> dict[str | None, str]:
    points = series.iterfind(f"{name}//pt")
    return {each.get("idx"): each.findtext("v", "") for each in points}


def _read_line(paragraph: Element) -> str:
    text = ""
    # A link is several runs where its formatting changes.
    for address, runs in groupby(paragraph, lambda run: get_address(run, "rPr")):
        words = "".join(_read_runs(runs))
        text += format_link(words.rstrip(), address) + words[len(words.rstrip()) :]
    return text.strip()


def _read_runs(runs: Iterable[Element]) -> Iterator[str]:
    for child in runs:
        if child.tag == "oMath":
            yield formulas.format_office(child)
        elif child.tag == "br":
            yield "\n"
        elif child.tag in {"r", "fld"}:
            text, style = child.findtext("t", ""), child.find("rPr")
            settings = {} if style is None else style.attrib
            if settings.get("strike", "noStrike") != "noStrike" and text.strip():
                text = f"~~{text.strip()}~~ "
            elif settings.get("baseline", "0")[0] not in "0-" and formulas.is_script(text):
                text = f"^{text}"
            yield text
        elif child.tag != "Fallback":
            yield from _read_runs(child)
