"""A person's files as a ZIP, which `restore` reads."""

import json
import zipfile
from collections.abc import Collection, Sequence
from typing import IO

from memory.formats import contents, layout
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.storage import journal
from memory.storage.encoding import decode
from memory.storage.files import FORMAT
from memory.upkeep import forgetting

MANIFEST = "rosemary-export.json"
FOLDER = "memory"
# These describe one installation's processes, and mean nothing in another.
LOCAL_FILES = (journal.NAME, layout.FORGETTING, layout.INBOX)


def write(
    catalog: Catalog, spaces: Sequence[Space], readable: Collection[Space], output: IO[bytes]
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
    return count


def _filter_visible(key: str, data: bytes, readable: set[Space]) -> bytes:
    if not (where := layout.locate(key)):
        return data
    text = decode(data)
    if "drew_on" not in text:
        return data
    kept = contents.revise(where, text, lambda item: item if item.audience <= readable else None)
    return data if kept == text else kept.encode()
