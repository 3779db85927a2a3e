"""Slack's Web API: its address, its failures, and whom our tokens stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any

from aiohttp import ClientError
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from bot.access.directory import Unreachable
from bot.core import options
from bot.core.options import SetupError

Json = dict[str, Any]

PLATFORM = "slack"
TIMEOUT = 10
FAILURES = (SlackClientError, ClientError, HTTPException, OSError)

_TOKENS = {
    "SLACK_BOT_TOKEN": ("xoxb-", "the Bot User OAuth Token under OAuth & Permissions"),
    "SLACK_APP_TOKEN": (
        "xapp-",
        "an app-level token with the scope connections:write, made under Basic Information",
    ),
}
_REFUSALS = {
    "account_inactive",
    "invalid_auth",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}


@dataclass(frozen=True)
class Installation:
    """The app as installed in one workspace."""

    team: str
    team_name: str
    realm: str
    user: str  # The bot's own user.
    name: str
    url: str
    scopes: frozenset[str] | None  # None when Slack doesn't say.

    def permalink(self, channel: str, ts: str, thread: str = "") -> str:
        link = f"{self.url}/archives/{channel}/p{ts.replace('.', '')}"
        return f"{link}?thread_ts={thread}&cid={channel}" if thread not in {"", ts} else link


def base_url() -> str:
    url = options.text("SLACK_API_URL", WebClient.BASE_URL)
    if not url.startswith(("http://", "https://")):
        raise SetupError(f"SLACK_API_URL is not a web address: set it like {WebClient.BASE_URL}.")
    return url.rstrip("/") + "/"


def token(name: str) -> str:
    value = options.text(name)
    if not value:
        raise SetupError(f"{name} is not set: {_remedy(name)}")
    if not (value.isascii() and value.isprintable()):
        raise SetupError(f"{name} has stray characters in it: {_remedy(name)}")
    return value


def web_client() -> WebClient:
    return WebClient(token("SLACK_BOT_TOKEN"), base_url(), timeout=TIMEOUT)


def identify(client: WebClient) -> Installation:
    found = _with_token("SLACK_BOT_TOKEN", client.auth_test)
    if str(client.token).startswith("xoxp-") or not found.get("user_id"):
        raise SetupError(f"SLACK_BOT_TOKEN is not a bot's token: {_remedy('SLACK_BOT_TOKEN')}")
    scopes = header(found, "x-oauth-scopes")
    return Installation(
        team=found["team_id"],
        team_name=found.get("team") or found["team_id"],
        realm=found.get("enterprise_id") or found["team_id"],
        user=found["user_id"],
        name=found.get("user") or found["user_id"],
        url=(found.get("url") or "https://slack.com").rstrip("/"),
        scopes=frozenset(scope.strip() for scope in scopes.split(",")) if scopes else None,
    )


def socket_url() -> str:
    """Also the only check of the app token: the socket client retries a bad one for ever."""
    app_token = token("SLACK_APP_TOKEN")
    client = WebClient(base_url=base_url(), timeout=TIMEOUT)
    opened = _with_token(
        "SLACK_APP_TOKEN", lambda: client.apps_connections_open(app_token=app_token)
    )
    return str(opened["url"])


def reason(error: BaseException) -> str:
    """Slack's name for a failure. Unlike the exception's text, it is safe to log."""
    if isinstance(error, SlackApiError):
        data = getattr(error.response, "data", None)
        code = data.get("error") if isinstance(data, dict) else None
        if isinstance(code, str) and code.isidentifier():
            return code
    return type(error).__name__


def header(response: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")


def _with_token(name: str, request: Callable[[], SlackResponse]) -> SlackResponse:
    try:
        return request()
    except FAILURES as error:
        if reason(error) in _REFUSALS:
            raise SetupError(f"Slack refused {name} ({reason(error)}): {_remedy(name)}") from None
        raise Unreachable(f"Slack did not answer ({reason(error)})") from None


def _remedy(name: str) -> str:
    prefix, source = _TOKENS[name]
    return f"set it to {source} at https://api.slack.com/apps (it begins with {prefix})."
