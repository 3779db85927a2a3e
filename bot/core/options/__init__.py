"""The operator's settings: from the environment, or else as saved on the site."""

import os
from typing import TYPE_CHECKING

from bot.core.options.choices import YES, DMPolicy, LogFormat, LogLevel, Router
from bot.core.options.errors import SetupError

if TYPE_CHECKING:
    from bot.core.options.model import Settings

__all__ = ["YES", "DMPolicy", "LogFormat", "LogLevel", "Router", "SetupError"]

OPERATOR = "operator"  # The name of the first person.

saved: dict[str, str] = {}  # `bot.operations.saved.load` replaces it whole.

# The environment and the saved settings as last seen, and what was built from them.
_cached: "tuple[dict[bytes, bytes], dict[str, str], Settings] | None" = None


def get() -> "Settings":
    """Return the current settings. Reading one whose value is invalid raises `SetupError`."""
    global _cached
    # Comparing `os.environ` itself would decode every variable on every call.
    environment = vars(os.environ)["_data"]
    cached = _cached
    if cached is None or cached[0] != environment or cached[1] != saved:
        from bot.core.options.model import Settings  # pydantic would slow `rosemary --help`.

        cached = _cached = (environment.copy(), saved.copy(), Settings.read(get_text))
    return cached[2]


def get_text(variable: str) -> str:
    """Return a variable as the operator wrote it, with no check or default, or "" if unset."""
    return os.environ.get(variable, "").strip() or saved.get(variable, "")


def is_fixed(variable: str) -> bool:
    """Return whether the environment sets the variable, so that the site can't."""
    return bool(os.environ.get(variable, "").strip())
