"""A run's file: what was called, the plan, and then a result for each finished step.

Its first item cites the others and all that the run has read, and the others cite it. Forgetting
any of these therefore removes the whole run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.assistant.context import Answer
from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import RunPayload
from bot.assistant.workflows.plans import Step, StepKind
from bot.core import markup, services
from bot.models import ScheduledItem
from memory import Item
from memory.errors import Conflict, NotFound
from memory.formats.items import make_id
from memory.spaces import scheduled_files


@dataclass(frozen=True)
class Run:
    scheduled: ScheduledItem
    head: Item
    steps: list[Step]
    results: list[str]

    @property
    def id(self) -> str:
        return self.scheduled.id

    @property
    def title(self) -> str:
        return self.head.text

    @property
    def values(self) -> dict[str, str]:
        """Its parameters' values, if it was begun with no plan."""
        return dict(self.head.details.get("values", {}))

    @property
    def trouble(self) -> str:
        """Why it stopped, if it failed."""
        return RunPayload.read(self.scheduled).trouble

    @property
    def next(self) -> Step | None:
        return self.steps[len(self.results)] if len(self.results) < len(self.steps) else None

    @property
    def answers(self) -> dict[str, str]:
        pairs = zip(self.steps, self.results, strict=False)
        return {step.fills: markup.strip_markup(result) for step, result in pairs if step.fills}


def begin(
    scheduled: ScheduledItem,
    call: str,
    steps: Sequence[Step],
    used: Sequence[Item],
    values: Mapping[str, str] | None = None,
) -> Run:
    """Save a new run. One with no steps yet keeps the `values` that it is to be planned with."""
    head = store.make_content(scheduled, call, used, details={"values": values} if values else {})
    return load(store.save(scheduled, _attach_steps(head, steps), used))


def add_plan(run: Run, steps: Sequence[Step], used: Sequence[Item]) -> Run:
    """Give a run its steps, unless another process has."""
    more = store.make_content(run.scheduled, "", used)

    def extend(items: list[Item]) -> list[Item]:
        if len(items) != 1:
            return items
        sources, drew_on = (*items[0].sources, *more.sources), items[0].drew_on | more.drew_on
        return _attach_steps(replace(items[0], sources=sources, drew_on=drew_on), steps)

    return _update(run, extend, used)


def load(scheduled: ScheduledItem) -> Run:
    if not (items := store.read(scheduled)):
        raise NotFound("That run is gone, as something that it drew on was forgotten.")
    return parse(scheduled, items)


def parse(scheduled: ScheduledItem, items: Sequence[Item]) -> Run:
    steps = [
        Step(StepKind(str(item.details["step"])), item.text, str(item.details.get("fills", "")))
        for item in items
        if "step" in item.details
    ]
    return Run(scheduled, items[0], steps, [i.text for i in items if "result" in i.details])


def record(run: Run, result: Answer) -> Run:
    """Add the next step's result, unless another process has."""
    used = [*result.sources, *result.used]
    more = store.make_content(run.scheduled, "", used, drew_on=result.drew_on)

    def extend(items: list[Item]) -> list[Item]:
        if not items or len(parse(run.scheduled, items).results) != len(run.results):
            return items
        head = replace(items[0], drew_on=items[0].drew_on | more.drew_on)
        part = _make_part(head, result.text, result=len(run.results) + 1)
        sources = tuple(dict.fromkeys([*head.sources, *more.sources, part.citation]))
        return [replace(head, sources=sources), *items[1:], part]

    return _update(run, extend, used)


def _update(run: Run, change: Callable[[list[Item]], list[Item]], used: Sequence[Item]) -> Run:
    if not scheduled_files.write(
        services.get_catalog(), store.get_key(run.scheduled), change, used
    ):
        store.remove(run.scheduled)
        raise Conflict(store.GONE)
    store.query_row(run.scheduled).update(attempts=1)
    return load(run.scheduled)


def _attach_steps(head: Item, steps: Sequence[Step]) -> list[Item]:
    parts = [_make_part(head, step.text, step=step.kind, fills=step.fills) for step in steps]
    return [replace(head, sources=(*head.sources, *(part.citation for part in parts))), *parts]


def _make_part(head: Item, text: str, **details: object) -> Item:
    kept = {name: value for name, value in details.items() if value}
    return replace(head, id=make_id(), text=text, sources=(head.citation,), details=kept)
