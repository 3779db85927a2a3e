"""The operator's settings: from the environment, or else as saved on the site."""

import os
import re
from datetime import timedelta

YES = {"1", "true", "yes", "on"}

saved: dict[str, str] = {}  # `bot.operating.saved.load` replaces it whole.


class SetupError(Exception):
    """Only the operator can mend this. The message is one sentence that says how."""


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or saved.get(name) or default


def is_fixed(name: str) -> bool:
    """Whether the environment sets it, so that the site can't."""
    return bool(os.environ.get(name, "").strip())


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit()):
        raise SetupError(f"{name} is {value!r}: set it to a whole number, such as {default}.")
    return int(value)


def minutes(name: str, default: int) -> timedelta:
    """A row of nines means "never", and must not run off the calendar."""
    return timedelta(minutes=min(number(name, default), 10**7))


def flag(name: str, default: bool = False) -> bool:
    value = text(name, str(default)).lower()
    if value not in {*YES, "0", "false", "no", "off"}:
        raise SetupError(f"{name} is {value!r}: set it to on or off.")
    return value in YES


def choice(name: str, allowed: tuple[str, ...]) -> str:
    """The first is the default."""
    value = text(name, allowed[0]).lower()
    if value not in allowed:
        raise SetupError(f"{name} is {value!r}: set it to {' or '.join(allowed)}.")
    return value


def ids(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^,\s]+", text(name)))
