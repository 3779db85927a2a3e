"""Tasks, and the lessons distilled from them."""

from datetime import datetime
from typing import Literal

from ninja import Field, Query, Router, Schema
from pydantic import BaseModel

from bot.actions import tasks
from bot.chat import notices
from memory import Item
from memory.learning import lessons
from memory.spaces.tasks import Task as StoredTask
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Noted, build_responses

router = Router(tags=["Tasks"])

Status = Literal["open", "solved", "failed"]


class Change(BaseModel):
    input: str | None = None
    output: str | None = Field(default=None, description="Giving one marks an open task solved.")
    status: Status | None = None


class NewTask(Change):
    input: str = Field(min_length=1, examples=["The build fails with ERR-4471."])


class Task(Noted):
    id: str
    input: str
    output: str
    status: str
    at: datetime | None


class Lesson(BaseModel):
    id: str
    text: str
    problem: str
    worked: str
    tasks: list[str] = Field(description="The tasks that taught it.")
    at: datetime | None


class Problem(Schema):
    q: str = Field(description="The problem at hand.")
    limit: int = Field(default=5, ge=1, le=100)


class Similar(BaseModel):
    results: list[Lesson]


@router.post("/tasks", response=build_responses(Task))
def record(request: ApiRequest, body: NewTask) -> Task:
    task = tasks.record(request.auth, body.input, body.output or "", body.status or "")
    return _serialise_task(task, body)


# The id and summary are published, so they don't follow the function's name.
@router.get(
    "/tasks/similar",
    response=build_responses(Similar),
    operation_id="webadmin_api_tasks_similar",
    summary="Similar",
)
def find_similar(request: ApiRequest, problem: Query[Problem]) -> Similar:
    """The lessons from problems like this one, best first."""
    hits = tasks.find_similar(request.auth, problem.q, problem.limit)
    return Similar(results=[_serialise_lesson(hit.item) for hit in hits])


@router.patch("/tasks/{id}", response=build_responses(Task))
def revise(request: ApiRequest, id: str, body: Change) -> Task:
    task = tasks.revise(request.auth, id, body.input, body.output, body.status)
    return _serialise_task(task, body)


@router.post("/tasks/{id}/distill", response=build_responses(Lesson))
def distill(request: ApiRequest, id: str) -> Lesson:
    """Draw a solved task's lesson now. Upkeep does so otherwise."""
    return _serialise_lesson(tasks.distil(request.auth, id))


def _serialise_task(task: StoredTask, sent: NewTask | Change) -> Task:
    return Task(
        id=task.id,
        input=task.input,
        output=task.output,
        status=task.status,
        at=task.item.at,
        notes=notices.list_redaction_notes(sent.input, sent.output),
    )


def _serialise_lesson(item: Item) -> Lesson:
    problem, worked = lessons.split(item)
    taught_by = [*(source.id for source in item.sources), *item.confirmed_by]
    return Lesson(
        id=item.id, text=item.text, problem=problem, worked=worked, tasks=taught_by, at=item.at
    )
