"""What the core knows of each platform: whether it is set up, its directory and its command."""

from django.apps import apps
from django.conf import settings
from django.utils.module_loading import import_string

from bot.access.directory import Directory
from bot.access.history import History
from bot.core import options

TOKENS = {"discord": ("DISCORD_BOT_TOKEN",), "slack": ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")}
ALLOW_MESSAGE_CONTENT = (
    "To let me see more, the operator must switch on the Message Content intent in Discord's"
    " developer portal, and restart me with DISCORD_MESSAGE_CONTENT unset or on."
)
CONTENT_HIDDEN = f"Discord shows me only the messages that mention me. {ALLOW_MESSAGE_CONTENT}"
_directories: dict[str, Directory] = {}
_histories: dict[str, History] = {}


def list_configured() -> list[str]:
    """Return the platforms with any token set. One that lacks another says so as it starts."""
    return [name for name, tokens in TOKENS.items() if any(map(options.get_text, tokens))]


def get_directory(platform: str) -> Directory | None:
    if platform not in _directories and platform in list_configured():
        _directories[platform] = import_string(settings.PLATFORM_DIRECTORIES[platform])()
    return _directories.get(platform)


def set_directory(platform: str, live: Directory | None) -> None:
    """Let a connected client answer from what its socket has told it. None undoes that."""
    if live is None:
        _directories.pop(platform, None)
    else:
        _directories[platform] = live


def get_history(platform: str) -> History | None:
    connect = settings.PLATFORM_HISTORIES.get(platform)
    if connect and platform not in _histories and platform in list_configured():
        _histories[platform] = import_string(connect)()
    return _histories.get(platform)


def set_history(platform: str, live: History | None) -> None:
    """Let a connected client share its caches and rate limits. None undoes that."""
    if live is None:
        _histories.pop(platform, None)
    else:
        _histories[platform] = live


def get_command_name(platform: str) -> str:
    """Return what people type. Slack's commands share one namespace, so ours can be renamed."""
    name = options.get().slack_command if platform == "slack" else "memory"
    return "/" + name.removeprefix("/")


def format_command(platform: str, line: str) -> str:
    """Return how to give a command there, as Markdown."""
    return f"`{get_command_name(platform)} {line}`"


def find_listen_problem(platform: str) -> str:
    """Return why the bot can't overhear a channel there, as Markdown, or "" if it can."""
    if platform != "discord":
        return ""
    # By name, as the command line loads this module before it sets Django up.
    reported = apps.get_model("bot", "ProcessStatus").objects.filter(name=platform)
    observed = reported.values_list("overhears", flat=True).first()
    setting = options.get().discord_message_content
    if setting is False or observed is False:
        return CONTENT_HIDDEN
    if setting or observed:
        return ""
    return "I have not connected to Discord yet, so I can't tell whether it lets me listen."
