"""Why a bot is not doing what the site would otherwise say that it does."""

from bot.access import people, platforms
from bot.core import status
from bot.core.states import ProcessState
from bot.models import Channel, Identity


def describe_bot(platform: str) -> str:
    """Return a sentence if the platform's bot is not connected, or else ""."""
    part = status.list_parts().get(platform)
    if part and part.state == ProcessState.READY:
        return ""
    return f"The {platform.title()} bot is not connected, so it is not reading or answering there."


def describe_listening(channel: Channel) -> str:
    """Return why the channel's messages are not being stored as it is set up, or else ""."""
    problem = platforms.find_listen_problem(channel.platform) if channel.listening else ""
    return describe_bot(channel.platform) or problem


def list_problems(identity: Identity) -> list[str]:
    """Return what keeps channels from appearing for this person, or from being stored."""
    configured = platforms.list_configured()
    problems = [
        describe_bot(platform) or platforms.find_listen_problem(platform) for platform in configured
    ]
    own = {each.platform for each in people.list_linked(identity)}
    problems += [
        f"{name.title()} is not connected, so it can't say which channels you may read."
        for name in platforms.TOKENS
        if name in own and name not in configured
    ]
    return [problem for problem in problems if problem]
