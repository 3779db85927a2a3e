"""What every response gets: a content policy, no caching, and refusals in the caller's format."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from bot.errors import ErrorCode, Refused
from webadmin import failures

CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class ResponseMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Http404):
            return None
        return failures.respond(request, failures.explain(error))

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if response.status_code == 405:
            allowed = response["Allow"]
            refusal = Refused(ErrorCode.METHOD_NOT_ALLOWED, f"That address takes only {allowed}.")
            response = failures.respond(request, refusal)
            response["Allow"] = allowed
        response["Content-Security-Policy"] = CONTENT_POLICY
        response.setdefault("Cache-Control", "no-store")
        return response
