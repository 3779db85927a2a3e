"""Creating the Slack app, and checking one that exists."""

import json
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote

from bot.access import platforms
from bot.access.directory import Unreachable
from bot.core import naming, options
from bot.core.options import SetupError
from bot.platforms.findings import Finding
from bot.platforms.slack import api

SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:write",
    "mpim:history",
    "mpim:read",
    "users:read",
)
DM_LIST_SCOPE = "im:read"  # An app made from an older manifest lacks it, and works without.
MESSAGE_EVENTS = ("app_mention", "message.channels", "message.groups", "message.im", "message.mpim")
DIRECTORY_EVENTS = (
    "channel_deleted",
    "channel_left",
    "channel_rename",
    "channel_shared",
    "channel_unshared",
    "group_deleted",
    "group_left",
    "group_rename",
    "member_joined_channel",
    "member_left_channel",
    "user_change",
)
HOME_EVENT = "app_home_opened"
FILE_EVENT = "file_deleted"
NEW_ID_EVENT = "channel_id_changed"
STOP_EVENT = "agent_session_stopped"
REMEMBER_SHORTCUT = "remember_this"
ASK_SHORTCUT = "ask_about_this"
TOKEN_EVENTS = ("app_uninstalled", "tokens_revoked")
AGENT_DESCRIPTION = "Remembers what you and your team say, and answers with links to its sources."
# Slack takes four. Each works with no model.
PROMPTS = (
    {"title": "Catch me up", "message": "Catch me up"},
    {"title": "What do you remember about me?", "message": "memory show"},
    {"title": "My reminders", "message": "memory remind"},
    {"title": "What can you do?", "message": "memory help"},
)

# Slack rejects the whole manifest for one of its own names, without saying why.
_BUILT_IN = re.compile(
    "/(away|collapse|dnd|expand|feed|invite|join|leave|me|msg|mute|open|remind|search|shortcuts"
    "|shrug|status|topic|who)"
)


def check_command_name() -> str:
    name = platforms.get_command_name("slack")
    if not re.fullmatch(r"/[a-z0-9_-]{1,31}", name) or _BUILT_IN.fullmatch(name):
        raise SetupError(
            f"SLACK_COMMAND is {name!r}: set it to a short lower-case name that Slack doesn't "
            "use itself, such as /memory."
        )
    return name


def build_manifest(agent_view: bool = True) -> api.Json:
    """Return the app's manifest. Slack keeps guests away from an app with the agent view."""
    view = {"agent_description": AGENT_DESCRIPTION, "suggested_prompts": list(PROMPTS)}
    scopes = [*SCOPES, DM_LIST_SCOPE, *([api.AGENT_SCOPE] if agent_view else [])]
    return {
        "display_information": {
            "name": options.get().name,
            "description": "An assistant that remembers",
            "background_color": "#2f5d50",
        },
        "features": {
            **({"agent_view": view} if agent_view else {}),
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": naming.make_handle(), "always_online": True},
            "shortcuts": [
                {
                    "name": "Remember this",
                    "type": "message",
                    "callback_id": REMEMBER_SHORTCUT,
                    "description": "Keep this message in your private memory",
                },
                {
                    "name": "Ask about this",
                    "type": "message",
                    "callback_id": ASK_SHORTCUT,
                    "description": "Ask a question that only you see the answer to",
                },
            ],
            "slash_commands": [
                {
                    "command": check_command_name(),
                    "description": f"Search and manage what {options.get().name} remembers",
                    "usage_hint": "search | remember | forget | show | help",
                    "should_escape": True,
                }
            ],
        },
        "oauth_config": {"scopes": {"bot": sorted(scopes)}},
        "settings": {
            "event_subscriptions": {
                "bot_events": [
                    *MESSAGE_EVENTS,
                    *DIRECTORY_EVENTS,
                    *TOKEN_EVENTS,
                    FILE_EVENT,
                    HOME_EVENT,
                    NEW_ID_EVENT,
                    *([STOP_EVENT] if agent_view else []),
                ]
            },
            "interactivity": {"is_enabled": True},
            "org_deploy_enabled": False,
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }


def create_link(agent_view: bool = True) -> str:
    """Return the link to Slack's form for a new app, with the manifest filled in."""
    compact = json.dumps(build_manifest(agent_view), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def describe_missing_scopes(installation: api.Installation) -> str:
    """Return a sentence for the operator, or nothing when all is well."""
    granted = SCOPES if installation.scopes is None else installation.scopes
    missing = ", ".join(scope for scope in SCOPES if scope not in granted)
    if not missing:
        return ""
    return (
        f"The Slack app lacks {missing}: add that under OAuth & Permissions and reinstall the app."
    )


def can_overhear(installation: api.Installation) -> bool:
    """Tell whether Slack sends the app what is said in both public and private channels."""
    granted = installation.scopes
    return granted is None or granted >= {"channels:history", "groups:history"}


def describe_limits(installation: api.Installation) -> str:
    """Return a sentence for the operator if the app can't list its DMs, or else nothing."""
    if installation.scopes is None or DM_LIST_SCOPE in installation.scopes:
        return ""
    return (
        f"Without the scope {DM_LIST_SCOPE}, a DM sent during downtime is missed: add it under "
        "OAuth & Permissions and reinstall the app."
    )


def verify(tokens: Mapping[str, str]) -> None:
    if token := tokens.get("SLACK_BOT_TOKEN"):
        api.identify(api.make_web_client(token))
    if token := tokens.get("SLACK_APP_TOKEN"):
        api.fetch_socket_url(token)


def check() -> list[Finding]:
    findings = [_run_check(step) for step in (_check_bot_token, _check_app_token, _check_command)]
    return list(dict.fromkeys(findings))


def _run_check(step: Callable[[], str]) -> Finding:
    try:
        return Finding(True, step())
    except SetupError as error:
        return Finding(False, str(error))
    except Unreachable as error:
        return Finding(False, f"{error}: check the network, any proxy and SLACK_API_URL.")


def _check_bot_token() -> str:
    installation = api.identify(api.make_web_client())
    if problem := describe_missing_scopes(installation):
        raise SetupError(problem)
    found = f"SLACK_BOT_TOKEN is @{installation.name} in {installation.team_name}."
    return f"{found} {describe_limits(installation)}".strip()


def _check_app_token() -> str:
    api.fetch_socket_url()
    return "SLACK_APP_TOKEN can open a Socket Mode connection."


def _check_command() -> str:
    return f"The Slack command is {check_command_name()}."
