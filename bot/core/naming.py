"""The forms that the bot's name takes on the platforms."""

from django.utils.text import slugify

from bot.core import options

DEFAULT_HANDLE = "rosemary"


def make_handle() -> str:
    """Return the name in the characters that Slack allows in a bot user's."""
    return slugify(options.get().name) or DEFAULT_HANDLE


def list_own_names() -> frozenset[str]:
    """Return, casefolded, those that its posts may bear. Older ones bear the default."""
    return frozenset({options.get().name.casefold(), make_handle(), DEFAULT_HANDLE})
