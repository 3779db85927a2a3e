"""The schemas that several routes share."""

from typing import Any

from ninja import Field, Schema
from pydantic import BaseModel

ERRORS = frozenset({400, 401, 403, 404, 409, 413, 422, 429, 502, 503})


class Error(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="A sentence for a person.")


class Noted(BaseModel):
    notes: list[str] = Field(
        default_factory=list,
        exclude_if=lambda notes: not notes,
        description="Present if something that was just sent, such as a password, was not kept.",
    )


class Deleted(BaseModel):
    id: str
    deleted: bool = True


class Paging(Schema):
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=100, ge=1, le=1000)


def build_responses(schema: Any) -> dict[Any, Any]:
    """Return a route's `response`: this schema on success, and the common error otherwise."""
    return {200: schema, ERRORS: Error}
