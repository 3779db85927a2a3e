"""Formulas on one line, from Office's markup or from MathML."""

import re
from xml.etree.ElementTree import Element

from memory.documents.readers.package import get_name

# What stands between the parts of a MathML element.
_SIGNS = {"mfrac": "/", "msup": "^", "mover": "^", "msub": "_", "munder": "_"}
_SIGNS |= {"msubsup": "_^", "munderover": "_^"}
_ENDINGS = {"st", "nd", "rd", "th", "e", "er", "TM"}


def format_office(element: Element) -> str:
    name = get_name(element.tag)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name == "del":
        return ""
    children = [(get_name(child.tag), format_office(child)) for child in element]
    part, cells = dict(children), [text for kind, text in children if kind in {"e", "mr"}]

    def get_sign(setting: str, usual: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{setting}")
        return usual if found is None else next(iter(found.attrib.values()), "")

    base = part.get("e", "")
    scripts = _add("_", part.get("sub", "")) + _add("^", part.get("sup", ""))
    match name:
        case "f":
            return f"{_group(part.get('num', ''))}/{_group(part.get('den', ''))}"
        case "sSup" | "sSub" | "sSubSup":
            return base + scripts + " " * scripts[-1:].isalnum()
        case "sPre":
            return f"{scripts} {base}"
        case "rad":
            return f"root({part['deg']}, {base})" if part.get("deg") else f"√({base})"
        case "nary":
            return f"{get_sign('chr', '∫')}{scripts} {base}"
        case "d":
            inside = get_sign("sepChr", "|").join(each.strip() for each in cells)
            return get_sign("begChr", "(") + inside + get_sign("endChr", ")")
        case "func":
            return f"{part.get('fName', '')} {base}"
        case "limLow" | "limUpp":
            return base + _add("_" if name == "limLow" else "^", part.get("lim", ""))
        case "acc" | "bar":
            return base + get_sign("chr", "\u0302" if name == "acc" else "\u0304")
        case "m" | "eqArr":
            return "; ".join(cells)
        case "mr":
            return ", ".join(cells)
    text = _tighten("".join(text for _, text in children))
    return text.strip() if name == "oMath" else text


def format_mathml(element: Element) -> str:
    name = get_name(element.tag)
    if name.startswith("annotation"):
        return ""
    parts = [format_mathml(child) for child in element]
    if not parts:
        return (element.text or "").strip()
    if name in _SIGNS:
        return _group(parts[0]) + "".join(map(_add, _SIGNS[name], parts[1:])) + " "
    if name in {"msqrt", "mroot"}:
        return f"√({''.join(parts)})" if name == "msqrt" else f"root({', '.join(parts[::-1])})"
    return _tighten({"mtable": "; ", "mtr": ", "}.get(name, "").join(parts))


def is_script(text: str) -> bool:
    """Return whether raised or lowered text needs a mark, as in 10^-3 and unlike in 1st."""
    return bool(re.match(r"[-−+]?\w", text)) and text.strip() not in _ENDINGS


def _add(sign: str, text: str) -> str:
    return sign + _group(text) if text else ""


def _group(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\d.]+|[^\W\d]+|.|\([^()]*\)", text) else f"({text})"


def _tighten(text: str) -> str:
    """Drop the space that keeps "x^2 y" from being "x^2y" where no letter or digit follows."""
    return re.sub(r"([_^]\w+) (?=\W)", r"\1", text)
