"""Who is calling. REST, the WebSocket and MCP all ask here."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from bot.access import limits, tokens
from bot.access.limits import RequestKind
from bot.errors import ErrorCode, Refused
from bot.models import Identity


class ApiRequest(HttpRequest):
    """A request whose token has been checked."""

    auth: Identity


class Bearer(HttpBearer):
    def __call__(self, request: HttpRequest) -> Identity:
        return self.authenticate(request, parse_token(request.headers.get("Authorization", "")))

    def authenticate(self, request: HttpRequest, token: str) -> Identity:
        return admit(token)


def parse_token(authorization: str) -> str:
    """Return the bearer token in an Authorization header, or ""."""
    scheme, _, token = authorization.strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def admit(token: str) -> Identity:
    """Return the token's holder, and charge them for one request."""
    if (identity := tokens.find_token_holder(token)) is None:
        raise Refused(
            ErrorCode.UNAUTHORIZED, "Send a valid API token, as Authorization: Bearer TOKEN."
        )
    limits.charge(identity, RequestKind.REQUEST)
    return identity
