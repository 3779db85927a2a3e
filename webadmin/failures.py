"""How a refusal looks over HTTP."""

import logging

from django.conf import settings
from django.core.exceptions import BadRequest, RequestDataTooBig, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from bot import errors
from bot.errors import ErrorCode, Refused

log = logging.getLogger(__name__)

STATUSES = {
    ErrorCode.BAD_REQUEST: 400,
    ErrorCode.UNAUTHORIZED: 401,
    ErrorCode.FORBIDDEN: 403,
    ErrorCode.NOT_ALLOWED: 403,
    ErrorCode.NOT_FOUND: 404,
    ErrorCode.METHOD_NOT_ALLOWED: 405,
    ErrorCode.CONFLICT: 409,
    ErrorCode.PAUSED: 409,
    ErrorCode.TOO_LARGE: 413,
    ErrorCode.INVALID: 422,
    ErrorCode.RATE_LIMITED: 429,
    ErrorCode.INTERNAL: 500,
    ErrorCode.MODEL_FAILED: 502,
    ErrorCode.STORAGE_FAILED: 503,
    ErrorCode.UNAVAILABLE: 503,
    ErrorCode.UNREACHABLE: 503,
}


def explain(error: Exception) -> Refused:
    """Turn an exception into a refusal, and log it if the fault is the server's."""
    if isinstance(error, RequestDataTooBig):
        return build_size_refusal()
    if isinstance(error, BadRequest | SuspiciousOperation):
        return Refused(ErrorCode.BAD_REQUEST, "That request could not be read.")
    refusal = errors.explain(error)
    if refusal.code in {ErrorCode.INTERNAL, ErrorCode.STORAGE_FAILED}:
        log.error("A request failed.", exc_info=error)
    return refusal


def build_size_refusal() -> Refused:
    megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
    return Refused(ErrorCode.TOO_LARGE, f"A request can have at most {megabytes} MiB.")


def _get_status(refusal: Refused) -> int:
    return STATUSES.get(refusal.code, 429 if refusal.retry_after else 400)


def _build_headers(refusal: Refused) -> dict[str, str]:
    if refusal.code == ErrorCode.UNAUTHORIZED:
        return {"WWW-Authenticate": "Bearer"}
    if refusal.retry_after:
        return {"Retry-After": str(refusal.retry_after)}
    return {}


def render_json(refusal: Refused, **more: object) -> JsonResponse:
    body = {"code": refusal.code, "message": str(refusal), **more}
    return JsonResponse(body, status=_get_status(refusal), headers=_build_headers(refusal))


def respond(request: HttpRequest, refusal: Refused) -> HttpResponse:
    """Refuse with a page for a browser, or with JSON for programs and the site's own scripts."""
    if request.path.startswith("/api/") or "text/html" not in request.headers.get("Accept", ""):
        return render_json(refusal)
    response = render(request, "refusal.html", {"refusal": refusal}, status=_get_status(refusal))
    for name, value in _build_headers(refusal).items():
        response[name] = value
    return response


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, Refused(ErrorCode.NOT_FOUND, "There is nothing at this address."))


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Reload the page and try again. Behind a proxy, the operator must set ROSEMARY_URL."
    return respond(
        request, Refused(ErrorCode.FORBIDDEN, f"That form could not be trusted. {advice}")
    )
