"""Subtitles and meeting transcripts: what was said, cited by when."""

import re
from html import unescape

from memory.documents.readers.content import Content, Cut, Rows, Text

FORMATS = {"srt": "srt", "vtt": "vtt", "ass": "ass", "ssa": "ssa", "ttml": "ttml", "smi": "sami"}


def read(text: str, extension: str) -> Content:
    import pysubs2

    kind = "vtt" if text.startswith("WEBVTT") else FORMATS[extension]
    events = pysubs2.SSAFile.from_string(_simplify(text) if kind == "vtt" else text, format_=kind)
    lines: list[tuple[int | str, str]] = []
    shown: list[str] = []
    for event in (each for each in events if each.is_text):
        before, shown = shown, [unescape(line).strip() for line in event.plaintext.split("\n")]
        # Captions that roll up show each line again, above the next.
        fresh = shown[1:] if kind == "vtt" and shown[0] in before[-1:] else shown
        if said := " ".join(filter(None, fresh)):
            minutes, seconds = divmod(event.start // 1000, 60)
            at = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
            lines.append((at, f"{event.name}: {said}" if event.name else said))
    if not lines:
        return Content([Text("", text, Cut.LINES)], ["No timed lines were found in it."])
    return Content([Rows("", "", lines)])


def _simplify(text: str) -> str:
    """Keep the speakers, and drop cue names and notes, which the library takes as said."""
    cues = re.findall(r"^.*-->.*(?:\n(?!.*-->).+)*", text, re.MULTILINE)
    voiced = re.sub(r"<v(?:\.[^\s>]*)? ([^<>]+)>", r"\1: ", "\n\n".join(cues))
    return "WEBVTT\n\n" + re.sub(r"<[\d:.]+>", "", voiced)
