"""Named instructions that come into the prompt when a message calls for them."""

import re
from dataclasses import dataclass

from memory.errors import InvalidInput
from memory.formats import layout, prose, records
from memory.formats.layout import Location, Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog

MAX_NAME_CHARS = 100
MAX_BODY_CHARS = 20_000


@dataclass(frozen=True)
class Workflow:
    name: str
    body: str


def list_all(catalog: Catalog, space: Space) -> list[Workflow]:
    where = _locate(space)
    spans = prose.read_sections(where, catalog.files.read(where.key).text)
    return [Workflow(*span.item.text.split("\n", 1)) for span in spans]


def save(catalog: Catalog, space: Space, name: str, body: str) -> Workflow:
    """Add a workflow, or replace the one of that name."""
    name = re.sub(r"^(?:Workflow: ?)+", "", " ".join(name.split()))  # As a heading is read.
    name = redact(name)
    body = "\n".join(redact(body).strip().splitlines())
    if not (0 < len(name) <= MAX_NAME_CHARS and 0 < len(body) <= MAX_BODY_CHARS):
        raise InvalidInput(
            f"A workflow needs a name of up to {MAX_NAME_CHARS} characters, "
            f"and steps of up to {MAX_BODY_CHARS:,}."
        )
    where, section = _locate(space), prose.write_section(name, body)

    def apply(text: str) -> str:
        for item, start, end in prose.read_sections(where, text):
            if item.text.partition("\n")[0].casefold() == name.casefold():
                return text[:start] + section + text[end:]
        return records.terminate(text) + section

    catalog.files.update(where.key, apply)
    return Workflow(name, body)


def _locate(space: Space) -> Location:
    return layout.require_location(space / layout.WORKFLOWS)
