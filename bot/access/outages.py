"""Why a bot is not doing what the site would otherwise say that it does."""

from bot.access import people, platforms
from bot.core import status
from bot.core.states import ProcessState
from bot.models import Channel, Identity

NO_HISTORY_SCOPE = (
    "The Slack app lacks a permission to read channels' messages, so some are not stored. "
    "The operator's Setup page names it."
)


def _describe_bot(platform: str) -> str:
    """Return a sentence if the platform's bot is not connected, or else ""."""
    part = status.list_parts().get(platform)
    if part and part.state == ProcessState.READY:
        return ""
    return f"The {platform.title()} bot is not connected, so it is not reading or answering there."


def describe_listening(channel: Channel) -> str:
    """Return why the channel's messages are not being stored as it is set up, or else ""."""
    return (
        _describe_hearing(channel.platform)
        if channel.listening
        else _describe_bot(channel.platform)
    )


def list_problems(identity: Identity) -> list[str]:
    """Return what keeps channels from appearing for this person, or from being stored."""
    configured = platforms.list_configured()
    problems = [_describe_hearing(platform) for platform in configured]
    own = {each.platform for each in people.list_linked(identity)}
    problems += [
        f"{name.title()} is not connected, so it can't say which channels you may read."
        for name in platforms.TOKENS
        if name in own and name not in configured
    ]
    return [problem for problem in problems if problem]


def _describe_hearing(platform: str) -> str:
    if down := _describe_bot(platform):
        return down
    if platform == "slack" and status.list_parts()[platform].overhears is False:
        return NO_HISTORY_SCOPE
    return platforms.find_listen_problem(platform)
