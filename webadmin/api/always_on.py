"""The short routes, for clients of Google's always-on memory agent."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, get_type_hints

from ninja import Field, File, Query, Router, Schema, UploadedFile
from pydantic import BaseModel

from bot.access import limits
from bot.access.limits import RequestKind
from bot.actions import documents, facts
from bot.assistant import always_on
from bot.core import services
from bot.errors import ErrorCode, Refused
from memory.documents.library import DocumentState
from memory.documents.reading import ReadResult
from memory.model import ModelError
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import build_responses


class Status(BaseModel):
    total_memories: int
    unconsolidated: int
    consolidations: int = Field(description="Insights.")


class Connection(BaseModel):
    linked_to: int
    relationship: str


class Memory(BaseModel):
    id: int
    source: str = Field(description="A document's name, or `fact`.")
    summary: str
    entities: list[str]
    topics: list[str]
    importance: float = Field(description="From 0 to 1.")
    connections: list[Connection]
    created_at: datetime | None
    consolidated: bool


class Latest(Schema):
    limit: int = Field(default=50, ge=1, le=1000)


class Memories(BaseModel):
    count: int
    memories: list[Memory]


class Text(BaseModel):
    text: str = Field(min_length=1, examples=["The launch has moved to 12 March."])
    source: str | None = None


class Outcome(BaseModel):
    status: Literal["ingested", "done", "skipped"]
    response: str = Field(description="A sentence for a person.")


class Ingested(Outcome):
    memory_id: int


class CitedAnswer(BaseModel):
    question: str
    answer: str


class Deletion(BaseModel):
    memory_id: int


class Removal(Deletion):
    status: Literal["deleted", "not_found"]


class Cleared(BaseModel):
    status: Literal["cleared"] = "cleared"
    memories_deleted: int
    files_deleted: int = Field(description="Those of them that had been read from a file.")


def get_status(request: ApiRequest) -> Status:
    found = always_on.count_totals(request.auth)
    return Status(
        total_memories=found.memories,
        unconsolidated=found.unconsolidated,
        consolidations=found.insights,
    )


def list_memories(request: ApiRequest, wanted: Query[Latest]) -> Memories:
    """The caller's own documents and current facts, the latest first."""
    found = [_serialise_memory(each) for each in always_on.list_latest(request.auth, wanted.limit)]
    return Memories(count=len(found), memories=found)


def ingest(request: ApiRequest, body: Text) -> Ingested:
    return _serialise_ingestion(documents.add_text(request.auth, body.text, body.source or "api"))


def upload(request: ApiRequest, file: File[UploadedFile]) -> Ingested:
    limits.charge(request.auth, RequestKind.COMMAND)
    return _serialise_ingestion(documents.add_file(request.auth, file.name or "", file.read()))


def consolidate(request: ApiRequest) -> Outcome:
    if services.get_upkeep_model() is None:
        return Outcome(status="skipped", response=facts.NO_MODEL)
    return Outcome(
        status="done", response=facts.describe_consolidation(facts.consolidate(request.auth))
    )


def query(request: ApiRequest, q: str) -> CitedAnswer:
    """An answer that cites `[Memory N]`. Nothing is stored."""
    try:
        return CitedAnswer(question=q, answer=always_on.answer(request.auth, q))
    except ModelError as error:
        raise Refused(ErrorCode.MODEL_FAILED, str(error)) from error


def delete(request: ApiRequest, body: Deletion) -> Removal:
    gone = always_on.forget(request.auth, body.memory_id)
    return Removal(status="deleted" if gone else "not_found", memory_id=body.memory_id)


def clear(request: ApiRequest) -> Cleared:
    """Forget the caller's own documents and facts. Files in the inbox stay, and are not reread."""
    count, files = always_on.clear(request.auth)
    return Cleared(memories_deleted=count, files_deleted=files)


ROUTES: list[tuple[str, str, Callable[..., BaseModel]]] = [
    ("GET", "status", get_status),
    ("GET", "memories", list_memories),
    ("POST", "ingest", ingest),
    ("POST", "upload", upload),
    ("POST", "consolidate", consolidate),
    ("GET", "query", query),
    ("POST", "delete", delete),
    ("POST", "clear", clear),
]


def build_router(id_prefix: str) -> Router:
    """Build a router for one place to mount the routes, as operations' ids must differ."""
    router = Router(tags=["Short routes"])
    for method, name, view in ROUTES:
        id = f"{id_prefix}_{name}"
        router.add_api_operation(
            f"/{name}",
            [method],
            view,
            response=build_responses(get_type_hints(view)["return"]),
            operation_id=id,
            summary=name.title(),
            url_name=id,
        )
    return router


def _serialise_ingestion(result: ReadResult) -> Ingested:
    if result.document.state == DocumentState.FAILED:
        raise Refused(ErrorCode.INVALID, documents.describe_result(result))
    number = always_on.get_number(result.document)
    return Ingested(status="ingested", response=documents.describe_result(result), memory_id=number)


def _serialise_memory(memory: always_on.Memory) -> Memory:
    links = [Connection(linked_to=n, relationship=kind) for kind, n in memory.connections]
    about = memory.description
    return Memory(
        id=memory.number,
        source=memory.source,
        summary=about.summary,
        entities=about.entities,
        topics=about.topics,
        importance=about.importance / 5,
        connections=links,
        created_at=memory.at,
        consolidated=memory.consolidated,
    )
