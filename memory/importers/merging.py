"""Putting a platform's messages into a session in order, whichever way round they were read.

A platform gives its latest messages first, so a new session's segments are numbered from the
middle, and earlier pages get lower numbers. Nothing ever moves from one file to another.
"""

from bisect import bisect_left
from collections.abc import Sequence

from memory.formats import contents, layout, records
from memory.formats.items import Item
from memory.formats.layout import Location, Space
from memory.importers.writer import Writer, make_session_id
from memory.kinds import ItemKind
from memory.spaces.transcripts import SEGMENT_CHARS

FIRST_SEGMENT = 100_000
RECORD_CHARS = 300  # About what a message's heading takes.
_FORMATS = {"discord": "discord-chat-exporter"}

Rank = tuple[int, str]


def name_session(platform: str, space: Space, channel: str, part: str) -> str:
    """Return the session for a channel's thread or month, named as an import would name it."""
    return make_session_id(_FORMATS.get(platform, platform), f"{channel}/{part}", space)


def merge(writer: Writer, items: Sequence[Item], title: str, platform: str, archived: bool) -> None:
    """Add messages that `Writer.select_new` has passed to their one session."""
    items = sorted(items, key=_rank)
    space, session = items[0].space, items[0].session
    keys = writer.catalog.files.backend.list_versions(layout.get_session_folder(space, session))
    places = filter(None, map(layout.locate, keys))
    numbers = sorted(
        layout.parse_segment_number(where.key) for where in places if where.kind == ItemKind.MESSAGE
    )
    if not keys:
        writer.start_session(items[0], title, platform, archived)
    if numbers:
        _merge_among(writer, items, numbers)
    else:
        _write_from(writer, _split(items), FIRST_SEGMENT)


def _merge_among(writer: Writer, items: list[Item], numbers: list[int]) -> None:
    like = items[0]

    def read(number: int) -> tuple[list[Rank], int]:
        where = _locate(like, number)
        text = writer.catalog.files.read_once(where.key).text
        return [_rank(s.item) for s in contents.read(where, text) if s.item.source_id], len(text)

    ranks, size = read(numbers[0])
    count = bisect_left(items, min(ranks), key=_rank) if ranks else 0
    if count and len(earlier := _split(items[:count])) < numbers[0]:
        _write_from(writer, earlier, numbers[0] - len(earlier))
        items = items[count:]
    for number in reversed(numbers):
        if not items:
            return
        ranks, size = read(number)
        if number == numbers[-1] and ranks and size >= SEGMENT_CHARS:
            count = bisect_left(items, max(ranks), key=_rank)
            _write_from(writer, _split(items[count:]), number + 1)
            items = items[:count]
        if ranks or number == numbers[0]:
            count = 0 if number == numbers[0] else bisect_left(items, min(ranks), key=_rank)
            _insert(writer, number, items[count:])
            items = items[:count]


def _write_from(writer: Writer, segments: list[list[Item]], first: int) -> None:
    for number, items in enumerate(segments, first):
        _insert(writer, number, items)


def _insert(writer: Writer, number: int, items: list[Item]) -> None:
    """Put each item before the segment's first later message. The bot's replies stay put."""
    if not items:
        return
    where = _locate(items[0], number)

    def insert(text: str) -> str:
        spans = [span for span in contents.read(where, text) if span.item.source_id]
        present = {span.item.source_id for span in spans}
        waiting = [item for item in items if item.source_id not in present]
        pieces, copied = [], 0
        for span in spans:
            if count := bisect_left(waiting, _rank(span.item), key=_rank):
                pieces.append(records.terminate(text[copied : span.start]))
                pieces += map(records.write, waiting[:count])
                waiting, copied = waiting[count:], span.start
        rest = records.terminate(text[copied:]) if waiting else text[copied:]
        return "".join([*pieces, rest, *map(records.write, waiting)])

    writer.update(where.key, insert)


def _split(items: Sequence[Item]) -> list[list[Item]]:
    segments: list[list[Item]] = []
    size = SEGMENT_CHARS
    for item in items:
        if size >= SEGMENT_CHARS:
            segments.append([])
            size = 0
        segments[-1].append(item)
        size += len(item.text) + RECORD_CHARS
    return segments


def _rank(item: Item) -> Rank:
    """Order by id. Within a channel, both platforms' ids grow with time, more finely than `at`."""
    return len(item.source_id), item.source_id


def _locate(item: Item, number: int) -> Location:
    return layout.require_location(layout.get_segment_key(item.space, item.session, number))
