"""How a setting is declared, and how its text is parsed."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.core.options.choices import NO, YES, LogFormat, LogLevel

# These variables keep the names that other programs use. The rest begin with ROSEMARY_.
_UNPREFIXED = ("aws_", "azure_", "database_", "discord_", "openai_", "redis_", "slack_")
# A row of nines means "never", and must not run off the calendar.
_MOST_MINUTES = 10**7
_MOST_NAME_CHARS = 32  # Discord's limit. Slack's is 35.


def to_variable(field_name: str) -> str:
    """Return the name of the environment variable behind a field."""
    if field_name.startswith(_UNPREFIXED):
        return field_name.upper()
    return f"ROSEMARY_{field_name.upper()}"


class Topic(BaseSettings):
    """Related settings. A subclass's docstring introduces its section of the reference."""

    model_config = SettingsConfigDict(
        alias_generator=to_variable,
        case_sensitive=True,
        defer_build=True,
        frozen=True,
        hide_input_in_errors=True,
        validate_default=False,
    )


def declare(
    default: object,
    description: str,
    *,
    default_text: str = "",
    secret: bool = False,
    checked_on_use: bool = False,
) -> Any:
    """Declare a setting.

    `default_text` describes a default that its value doesn't explain. An invalid value stops
    start-up, unless it is `checked_on_use`: then it stops only what uses it.
    """
    return Field(
        default,
        description=description,
        repr=not secret,
        exclude=secret,
        json_schema_extra={"default_text": default_text, "checked_on_use": checked_on_use},
    )


def get_extra(field: FieldInfo, name: str) -> Any:
    """Return the `default_text` or `checked_on_use` that a field was declared with."""
    assert isinstance(field.json_schema_extra, dict)
    return field.json_schema_extra[name]


@dataclass
class InvalidValue(ValueError):
    """Text that can't be parsed. It is quoted in the error, so never raise this for a secret."""

    text: str
    expected: str  # `{default}` stands for the setting's default.


def _parse_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise InvalidValue(text, "a whole number, such as {default}")
    return int(text)


def _parse_flag(text: str) -> bool:
    word = text.lower()
    if word not in YES | NO:
        raise InvalidValue(word, "on or off")
    return word in YES


def _parse_name(text: str) -> str:
    name = " ".join(text.split())
    if not (len(name) <= _MOST_NAME_CHARS and name.isprintable() and re.search(r"\w", name)):
        raise InvalidValue(text, f"a name of up to {_MOST_NAME_CHARS} characters")
    return name


def _parse_ids(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^,\s]+", text))


def _parse_choice(text: str, allowed: Iterable[str]) -> str:
    word = text.lower()
    if word not in list(allowed):
        raise InvalidValue(word, " or ".join(allowed))
    return word


def parse_log_level(text: str) -> str:
    if text.lower() not in list(LogLevel):
        raise InvalidValue(text, "debug, info, warning or error")
    return text.lower()


def list_log_formats() -> list[LogFormat]:
    """Return the formats, with the default first."""
    if sys.stderr.isatty():
        return [LogFormat.TEXT, LogFormat.JSON]
    return [LogFormat.JSON, LogFormat.TEXT]


def parse_log_format(text: str) -> str:
    return _parse_choice(text, list_log_formats())


def choose_from(allowed: Iterable[str]) -> BeforeValidator:
    """Return a validator that accepts one of the words, in any case."""
    return BeforeValidator(lambda text: _parse_choice(text, allowed))


def raise_to(minimum: int) -> AfterValidator:
    """Return a validator that replaces a smaller number by the minimum."""
    return AfterValidator(lambda number: max(number, minimum))


Number = Annotated[int, BeforeValidator(_parse_number)]
Minutes = Annotated[Number, AfterValidator(lambda number: min(number, _MOST_MINUTES))]
Flag = Annotated[bool, BeforeValidator(_parse_flag)]
Ids = Annotated[frozenset[str], BeforeValidator(_parse_ids)]
Name = Annotated[str, BeforeValidator(_parse_name)]
