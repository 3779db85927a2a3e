"""Tasks: a problem that was put, and what came of it."""

from dataclasses import dataclass, replace
from enum import StrEnum

from memory.errors import InvalidInput, NotFound
from memory.formats.items import Item, get_current_second, make_id
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import listings, lookup

MAX_CHARS = 50_000
DIVIDER = "\n\nOutput:\n"


class TaskStatus(StrEnum):
    OPEN = "open"
    SOLVED = "solved"
    FAILED = "failed"


@dataclass(frozen=True)
class Task:
    item: Item
    input: str
    output: str
    status: str

    @property
    def id(self) -> str:
        return self.item.id


def record(
    catalog: Catalog, space: Space, input: str, output: str = "", status: str = "", author: str = ""
) -> Task:
    """Store a task. With an output it counts as solved, unless `status` says otherwise."""
    now = get_current_second()
    item = fill_item(Item(make_id(), ItemKind.TASK, space, "", author, now), input, output, status)
    return read(listings.append(catalog, space / f"procedural/tasks/{now:%Y-%m-%d}.md", item))


def get(catalog: Catalog, spaces: list[Space], id: str) -> Task:
    item = lookup.find_by_id(catalog, spaces, id)
    if item is None or item.kind != ItemKind.TASK:
        raise NotFound("There is no such task.")
    return read(item)


def read(item: Item) -> Task:
    # The input may hold the divider itself, so the item says how many to pass.
    passed = item.details.get("dividers")
    pieces = item.text.split(DIVIDER)
    cut = passed + 1 if isinstance(passed, int) and passed > 0 else 1
    status = str(item.details.get("status", TaskStatus.OPEN))
    return Task(item, DIVIDER.join(pieces[:cut]), DIVIDER.join(pieces[cut:]), status)


def fill_item(item: Item, input: str, output: str, status: str) -> Item:
    input, output = redact(input.strip()), redact(output.strip())
    if not input or max(len(input), len(output)) > MAX_CHARS:
        raise InvalidInput(
            f"A task needs an input. It and the output hold {MAX_CHARS:,} characters."
        )
    if status and status not in tuple(TaskStatus):
        raise InvalidInput(f"A task's status is one of: {', '.join(TaskStatus)}.")
    details = {
        "status": status or (TaskStatus.SOLVED if output else TaskStatus.OPEN),
        "dividers": input.count(DIVIDER),
    }
    return replace(item, text=input + (DIVIDER + output if output else ""), details=details)
