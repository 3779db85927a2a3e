"""The REST API. Each module has a router, and a route returns its reply or raises."""

from importlib.metadata import version
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError

from bot.errors import ErrorCode, Refused
from webadmin import failures
from webadmin.api import (
    always_on,
    chat,
    decisions,
    facts,
    pages,
    reminders,
    search,
    sessions,
    tasks,
)
from webadmin.api.auth import Bearer

MAX_FIELD_ERRORS = 5

api = NinjaAPI(
    title="Rosemary",
    version=version("rosemary-bot"),
    description="Make a token on the Account page, or with `rosemary token NAME`.",
    auth=Bearer(),
    docs=Swagger(settings={"validatorUrl": None}),
    urls_namespace="api",
)
for module in (chat, sessions, search, pages, facts, decisions, tasks, reminders):
    api.add_router("/api/v1", module.router)
api.add_router("", always_on.build_router("short"))
api.add_router("/api", always_on.build_router("short_api"))


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    return failures.render_json(_explain(error))


def _explain(error: Exception) -> Refused:
    if isinstance(error, ValidationError):
        sentences = [_describe_field_error(each) for each in error.errors[:MAX_FIELD_ERRORS]]
        return Refused(ErrorCode.INVALID, " ".join(sentences))
    if isinstance(error, HttpError):
        return Refused(ErrorCode.BAD_REQUEST, "The body must be JSON, in UTF-8.")
    return failures.explain(error)


def _describe_field_error(found: dict[str, Any]) -> str:
    # Ninja's path to a field begins with where it was sent and the view's argument.
    place, *path = map(str, found["loc"])
    field = ".".join(path[1:] if place == "body" else path) or place
    return f"{field}: {found['msg']}."


for kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(kind, _refuse)
