"""The files that people edit whole: the profile, workflows, commands and snippets."""

from memory.errors import Conflict, InvalidInput
from memory.formats import layout
from memory.formats.items import Item, derive_id
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.storage.files import File

PAGES = {
    "profile": layout.PROFILE,
    "workflows": layout.WORKFLOWS,
    "commands": layout.COMMANDS,
    "snippets": layout.SNIPPETS,
}
MAX_PAGE_CHARS = 200_000


def find(item: Item) -> str:
    """Return the page that a workflow, a command, a snippet or a part of a profile is on."""
    if item.kind == ItemKind.PROFILE:
        return "profile"
    name = item.text.partition("\n")[0]
    others = (
        p for p in ("commands", "snippets") if derive_id(locate(item.space, p), name) == item.id
    )
    return next(others, "workflows")


def locate(space: Space, page: str) -> layout.Location:
    return layout.require_location(space / PAGES[page])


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
