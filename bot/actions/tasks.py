"""A person's tasks, and the lessons drawn from them."""

from bot.access import budgets, limits, people, rights
from bot.access.limits import RequestKind
from bot.core import queue, services
from bot.models import Identity, JobKind
from memory import Hit, Item
from memory.errors import InvalidInput
from memory.learning import lessons
from memory.spaces import tasks
from memory.spaces.tasks import Task


def record(identity: Identity, input: str, output: str = "", status: str = "") -> Task:
    rights.require_unpaused(identity)
    name = people.get_preferences(identity).name
    task = tasks.record(services.get_catalog(), identity.space, input, output, status, name)
    queue.request([identity.space], [JobKind.DISTIL, JobKind.EMBED])
    return task


def get(identity: Identity, id: str) -> Task:
    return tasks.get(services.get_catalog(), people.list_own_spaces(identity), id)


def revise(
    identity: Identity, id: str, input: str | None, output: str | None, status: str | None
) -> Task:
    task = get(identity, id)
    rights.require_unpaused(identity)
    queue.request_after_forgetting([task.item.space])
    return lessons.revise_task(services.get_catalog(), task, input, output, status)


def distil(identity: Identity, id: str) -> Item:
    task = get(identity, id)
    limits.charge(identity, RequestKind.COMMAND)
    lesson = lessons.distil(services.get_catalog(), task, budgets.get_upkeep_model(task.item.space))
    queue.request([lesson.space], [JobKind.EMBED])
    return lesson


def find_similar(identity: Identity, problem: str, limit: int) -> list[Hit]:
    if not problem.strip():
        raise InvalidInput("Describe the problem to find lessons for.")
    return lessons.find_similar(
        services.get_catalog(), people.list_own_spaces(identity), problem, limit
    )
