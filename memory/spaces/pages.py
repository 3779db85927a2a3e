"""The files that people edit whole: the profile, workflows, commands and snippets."""

from memory.errors import Conflict, InvalidInput
from memory.formats import layout
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.storage.files import File

PAGES = {
    "profile": layout.PROFILE,
    "workflows": layout.WORKFLOWS,
    "commands": layout.COMMANDS,
    "snippets": layout.SNIPPETS,
}
MAX_PAGE_CHARS = 200_000


def read(catalog: Catalog, space: Space, page: str) -> File:
    return catalog.files.read(space / PAGES[page])


def write(catalog: Catalog, space: Space, page: str, text: str, version: str | None = None) -> File:
    """Replace the page.

    With the `version` that was read ("" for no file), a change since raises `Conflict`.
    """
    if len(text) > MAX_PAGE_CHARS:
        raise InvalidInput(f"The {page} can have at most {MAX_PAGE_CHARS:,} characters.")
    key, text = space / PAGES[page], redact(text)
    if version is None:
        return catalog.files.update(key, lambda _: text)
    try:
        return catalog.files.write(key, text, version or None)
    except Conflict:
        raise Conflict(f"The {page} changed after you opened it.") from None
