"""A person's files as a ZIP, which `restore` reads."""

import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from memory.formats import contents, layout
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.storage import journal
from memory.storage.encoding import decode
from memory.storage.files import FORMAT
from memory.upkeep import forgetting

MANIFEST = "rosemary-export.json"
FOLDER = "memory"
CHANNELS = "channels"  # For reading only: an import must not write into a channel.
# These describe one installation's processes, and mean nothing in another.
LOCAL_FILES = (journal.NAME, layout.FORGETTING, layout.INBOX)


class ChannelPart(NamedTuple):
    """A person's part in one channel."""

    space: Space
    name: str
    messages: Sequence[Item]
    facts: Sequence[Item]


def write(
    catalog: Catalog,
    spaces: Sequence[Space],
    readable: Collection[Space],
    output: IO[bytes],
    channels: Iterable[ChannelPart] = (),
) -> int:
    """Write the ZIP, and return how many files it has.

    Replies that drew on a space outside `readable` are left out.
    """
    count = 0
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        manifest = {"rosemary": FORMAT, "spaces": [space.path for space in spaces]}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2) + "\n")
        for space in spaces:
            forgetting.finish(catalog, space)
            for key in sorted(catalog.files.backend.list_versions(space.path)):
                local = key.removeprefix(space / "") in LOCAL_FILES
                if not local and (blob := catalog.files.backend.read(key)):
                    archive.writestr(
                        f"{FOLDER}/{key}", _filter_visible(key, blob.data, set(readable))
                    )
                    count += 1
        for part in channels:
            for name, text in _format_part(part):
                archive.writestr(name, text.encode(errors="replace"))
                count += 1
    return count


def _format_part(part: ChannelPart) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each file that has anything in it."""
    _, team, _, id = part.space.path.split("/")
    label = "-".join(re.findall(r"\w+", part.name))[:40]
    folder = f"{CHANNELS}/{team}/{label or 'channel'}-{id}"
    for kind, items in (("messages", part.messages), ("facts", part.facts)):
        if items:
            title = f"# Your {kind} in {' '.join(part.name.split())}\n\n"
            yield f"{folder}/{kind}.md", title + "".join(map(contents.write, items))


def _filter_visible(key: str, data: bytes, readable: set[Space]) -> bytes:
    if not (where := layout.locate(key)):
        return data
    text = decode(data)
    if "drew_on" not in text:
        return data
    kept = contents.revise(where, text, lambda item: item if item.audience <= readable else None)
    return data if kept == text else kept.encode()
