"""Slack's Web API: its address, its failures, and whom our tokens stand for."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from typing import Any

from aiohttp import ClientError
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from bot.access.directory import Unreachable
from bot.core import options
from bot.core.options import SetupError
from bot.core.pools import Pool

Json = dict[str, Any]

PLATFORM = "slack"
AGENT_SCOPE = "assistant:write"  # It comes with the agent view.
TIMEOUT = 10
RETRY_SECONDS = 30  # When Slack doesn't say.
FAILURES = (SlackClientError, ClientError, HTTPException, OSError)

threads = Pool(8, "slack")  # For the adapter's own work that would block its event loop.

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
    bot: str = ""  # Its bot_id, which some of its messages carry in place of a user.

    @property
    def is_agent(self) -> bool:
        return AGENT_SCOPE in (self.scopes or ())

    def has_posted(self, message: Json) -> bool:
        by_bot = bool(self.bot) and message.get("bot_id") == self.bot
        return by_bot or message.get("user") == self.user

    def make_permalink(self, channel: str, ts: str, thread: str = "") -> str:
        link = f"{self.url}/archives/{channel}/p{ts.replace('.', '')}"
        return f"{link}?thread_ts={thread}&cid={channel}" if thread not in {"", ts} else link


def get_base_url() -> str:
    url = options.get().slack_api_url
    if not url.startswith(("http://", "https://")):
        raise SetupError(f"SLACK_API_URL is not a web address: set it like {WebClient.BASE_URL}.")
    return url.rstrip("/") + "/"


def get_token(name: str) -> str:
    value = options.get_text(name)
    if not value:
        raise SetupError(f"{name} is not set: {_describe_remedy(name)}")
    if not (value.isascii() and value.isprintable()):
        raise SetupError(f"{name} has stray characters in it: {_describe_remedy(name)}")
    return value


def make_web_client(token: str = "") -> WebClient:
    token, url = token or get_token("SLACK_BOT_TOKEN"), get_base_url()
    context = _load_certificates() if url.startswith("https:") else None
    return WebClient(token, url, timeout=TIMEOUT, ssl=context)


def identify(client: WebClient) -> Installation:
    found = _call_with_token("SLACK_BOT_TOKEN", client.auth_test)
    if str(client.token).startswith("xoxp-") or not found.get("user_id"):
        raise SetupError(
            f"SLACK_BOT_TOKEN is not a bot's token: {_describe_remedy('SLACK_BOT_TOKEN')}"
        )
    scopes = get_header(found, "x-oauth-scopes")
    return Installation(
        team=found["team_id"],
        team_name=found.get("team") or found["team_id"],
        realm=found.get("enterprise_id") or found["team_id"],
        user=found["user_id"],
        name=found.get("user") or found["user_id"],
        url=(found.get("url") or "https://slack.com").rstrip("/"),
        scopes=frozenset(scope.strip() for scope in scopes.split(",")) if scopes else None,
        bot=found.get("bot_id") or "",
    )


def fetch_socket_url(token: str = "") -> str:
    """Ask for a socket, which also checks the app token: the SDK retries a bad one for ever."""
    app_token = token or get_token("SLACK_APP_TOKEN")
    client = WebClient(base_url=get_base_url(), timeout=TIMEOUT)
    opened = _call_with_token(
        "SLACK_APP_TOKEN", lambda: client.apps_connections_open(app_token=app_token)
    )
    return str(opened["url"])


def get_reason(error: BaseException) -> str:
    """Return Slack's name for a failure. Unlike the exception's text, it is safe to log."""
    if isinstance(error, SlackApiError):
        data = getattr(error.response, "data", None)
        code = data.get("error") if isinstance(data, dict) else None
        if isinstance(code, str) and code.isidentifier():
            return code
    return type(error).__name__


def get_header(response: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")


def read_retry_after(error: Exception) -> int | None:
    """Return the seconds that Slack asks us to wait, or None if this is no rate limit."""
    if not isinstance(error, SlackApiError) or getattr(error.response, "status_code", 0) != 429:
        return None
    seconds = get_header(error.response, "retry-after")
    return int(seconds) if seconds.isdigit() else RETRY_SECONDS


@cache
def _load_certificates() -> ssl.SSLContext:
    """Load them once. Left to itself, the SDK spends 30 ms of CPU on that in every call."""
    return ssl.create_default_context()


def _call_with_token(name: str, request: Callable[[], SlackResponse]) -> SlackResponse:
    try:
        return request()
    except FAILURES as error:
        if get_reason(error) in _REFUSALS:
            raise SetupError(
                f"Slack refused {name} ({get_reason(error)}): {_describe_remedy(name)}"
            ) from None
        raise Unreachable(f"Slack did not answer ({get_reason(error)})") from None


def _describe_remedy(name: str) -> str:
    prefix, source = _TOKENS[name]
    return f"set it to {source} at https://api.slack.com/apps (it begins with {prefix})."
