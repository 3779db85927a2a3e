"""Distilling a solved task into a lesson: the problem, and what worked."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from memory.errors import InvalidInput, NotFound
from memory.formats import layout
from memory.formats.items import Item, get_current_second, make_id
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.learning import annotations, batches, speech
from memory.learning.batches import Progress
from memory.model import Model, ModelError
from memory.model.tokens import clip
from memory.search import ranking
from memory.search.query import Hit, Query, extract_keywords
from memory.spaces import facts, listings, lookup, revisions, tasks
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.spaces.tasks import Task, TaskStatus
from memory.upkeep import corrections, forgetting

PROBLEM, WORKED = "Problem: ", "\nWhat worked: "
ALIKE = 0.7  # The share of their terms that two lessons have in common, if they are to merge.
INSTRUCTIONS = (
    "This task was solved. In its own words, state the problem in one sentence, and what worked in "
    "at most three. Keep commands, names and numbers exact, and add nothing."
)


def distil(catalog: Catalog, task: Task, model: Model | None) -> Item:
    """Store and return the task's lesson.

    Without a usable answer from a model, it is the task's own start.
    """
    space = task.item.space
    if not task.output or task.status == TaskStatus.FAILED:
        raise InvalidInput("Only a task that was solved, and has its output, teaches a lesson.")
    for known in listings.list_by_kind(catalog, space, ItemKind.LESSON):
        if task.item.citation in known.sources or task.id in known.confirmed_by:
            return known
    problem, worked = _choose_wording(task, model)
    now = get_current_second()
    lesson = Item(
        make_id(), ItemKind.LESSON, space, PROBLEM + problem + WORKED + worked, "Lesson", now
    )
    lesson = replace(lesson, role=Role.SYSTEM, sources=(task.item.citation,))
    _require_unchanged(catalog, task)
    stored = listings.append(
        catalog, space / layout.LESSONS, lesson, lambda o: _are_alike(o, lesson)
    )
    if stored.id != lesson.id:
        stored = facts.amend(catalog, stored, confirmed=[*stored.confirmed_by, task.id])
    else:
        _require_unchanged(catalog, task, lesson)
    ProgressLog(catalog, space, Stage.DISTILLED).mark_done([task.item])
    return stored


def distil_solved(
    catalog: Catalog, space: Space, model: Model | None, seconds: float = float("inf")
) -> Progress:
    log = ProgressLog(catalog, space, Stage.DISTILLED)

    def take_next_task(_: set[str]) -> list[Item]:
        known = map(tasks.read, listings.list_by_kind(catalog, space, ItemKind.TASK))
        return log.filter_unsettled(
            [t.item for t in known if t.status == TaskStatus.SOLVED and t.output]
        )[:1]

    def handle(batch: list[Item]) -> Counter[str]:
        with suppress(NotFound):
            distil(catalog, tasks.read(batch[0]), model)
        return Counter({"Tasks distilled": 1})

    return batches.work_through(log, take_next_task, handle, seconds)


def revise_task(
    catalog: Catalog, task: Task, input: str | None, output: str | None, status: str | None
) -> Task:
    """Change what is given. A lesson from the old words, or from a task now failed, goes."""
    item = tasks.fill_item(
        task.item,
        task.input if input is None else input,
        task.output if output is None else output,
        status or ("" if output and task.status == TaskStatus.OPEN else task.status),
    )
    forgetting.correct(catalog, task.item, item.text, item.details)
    revisions.revise(catalog, [item.citation], lambda old: replace(old, details=item.details))
    if item.details["status"] == TaskStatus.FAILED:
        known = listings.list_by_kind(catalog, item.space, ItemKind.LESSON)
        corrections.withdraw(catalog, [each for each in known if item.citation in each.sources])
        ProgressLog(catalog, item.space, Stage.DISTILLED).reopen([item])
    return tasks.read(item)


def find_similar(
    catalog: Catalog, spaces: Collection[Space], problem: str, limit: int
) -> list[Hit]:
    hits = ranking.search(catalog, spaces, Query(problem, limit, [ItemKind.LESSON]))
    return [hit for hit in hits if hit.relevant]


def split(lesson: Item) -> tuple[str, str]:
    """Split a lesson into the problem, and what worked."""
    problem, _, worked = lesson.text.removeprefix(PROBLEM).partition(WORKED)
    return problem, worked


def _choose_wording(task: Task, model: Model | None) -> tuple[str, str]:
    if model:
        with suppress(ModelError):
            data = {"input": clip(task.input, 600), "output": clip(task.output, 1200)}
            answer = batches.ask(
                model, INSTRUCTIONS, data, batches.build_schema(problem=str, worked=str)
            )
            problem, worked = redact(" ".join(answer["problem"].split())), redact(answer["worked"])
            if all(annotations.is_supported(each, task.item.text) for each in (problem, worked)):
                return clip(problem, 80), clip(worked.strip(), 300)
    return clip(" ".join(task.input.split()), 80), clip(task.output, 300)


def _are_alike(one: Item, other: Item) -> bool:
    """Return whether both halves agree, since the same problem may have two answers."""
    for half, other_half in zip(split(one), split(other), strict=True):
        terms, other_terms = set(extract_keywords(half)), set(extract_keywords(other_half))
        numbers_differ = any(term.isdigit() for term in terms ^ other_terms)
        if len(terms & other_terms) < ALIKE * len(terms | other_terms) or numbers_differ:
            return False
    return speech.is_negated(split(one)[1]) == speech.is_negated(split(other)[1])


def _require_unchanged(catalog: Catalog, task: Task, written: Item | None = None) -> None:
    stored = lookup.read_stored(catalog, [task.item.citation])
    if [item.text for item in stored] != [task.item.text]:
        corrections.withdraw(catalog, [written] if written else [])
        raise NotFound("The task was changed or forgotten meanwhile.")
