"""Subtitles and meeting transcripts: what was said, cited by when."""

import re
from html import unescape

from memory.documents.readers.content import Content, Cut, Rows, Text, format_duration

FORMATS = {"srt": "srt", "vtt": "vtt", "ass": "ass", "ssa": "ssa", "ttml": "ttml", "smi": "sami"}
_TIMES = r"[\d:.,]+ *-->"
# It runs to the next cue's times, name or number, or to a note.
_CUE = re.compile(
    rf"^ *{_TIMES}.*(?:\n++(?! *{_TIMES}|(?:\d+|(?<=\n\n).+)\n *{_TIMES}|(?<=\n\n)NOTE\b).+)*",
    re.MULTILINE,
)


def read(text: str, extension: str) -> Content:
    import pysubs2

    kind = "vtt" if text.startswith("WEBVTT") else FORMATS[extension]
    source = _simplify(text) if kind in {"srt", "vtt"} else text
    events = pysubs2.SSAFile.from_string(source, format_=kind)
    lines: list[tuple[int | str, str]] = []
    shown: list[str] = []
    ended = 0
    for event in (each for each in events if each.is_text):
        before, shown = shown, [unescape(line).strip() for line in event.plaintext.split("\n")]
        # Captions that roll up show each line again, above the next.
        rolls = kind == "vtt" and shown[0] in before[-1:] and event.start <= ended
        fresh, ended = shown[1:] if rolls else shown, event.end
        if said := " ".join(filter(None, fresh)):
            at = format_duration(event.start // 1000)
            lines.append((at, f"{event.name}: {said}" if event.name else said))
    if not lines:
        return Content([Text("", text, Cut.LINES)], ["No timed lines were found in it."])
    return Content([Rows("", "", lines)])


def _simplify(text: str) -> str:
    """Keep the speakers, and drop cue names and notes, which the library takes as said.

    It drops a number that ends a cue as the next cue's, so each is given one to drop.
    """
    cues = _CUE.findall("\n".join(line.rstrip() for line in text.split("\n")))
    voiced = re.sub(r"<v(?:\.[^\s>]*)? ([^<>]+)>", r"\1: ", "".join(f"{e}\n\n0\n" for e in cues))
    return re.sub(r"<[\d:.]+>", "", voiced).replace("< ", "&lt; ")  # "a < b" opens no tag.
