"""Logging: to stderr, quiet by default, and free of what people said and of secrets."""

import json
import logging
import os
import re
import sys
import traceback
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from bot.core import options

LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
SECRET_NAMES = ("_TOKEN", "_KEY", "_SECRET", "_PASSWORD")
# Other exceptions may quote the value that they choked on, which may be someone's message.
QUOTABLE = (OSError, ImportError, AttributeError, NameError, options.SetupError)

_PASSWORD = re.compile(r"://[^:/]*:(.+)@")


def level() -> str:
    name = options.text("ROSEMARY_LOG_LEVEL", "warning")
    if name.upper() not in LEVELS:
        raise options.SetupError(
            f"ROSEMARY_LOG_LEVEL is {name!r}: set it to debug, info, warning or error."
        )
    return name.upper()


def configuration() -> dict[str, Any]:
    ours = level()
    # Below WARNING, the chat and model SDKs log whole payloads.
    libraries = max(ours, "WARNING", key=LEVELS.index)
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"discreet": {"()": Discreet, "as_json": _wants_json()}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
        "root": {"handlers": ["stderr"], "level": libraries},
        "loggers": {
            **{name: {"level": ours} for name in ("bot", "config", "memory", "webadmin")},
            "django": {"handlers": [], "level": libraries},
            # Every 404 and refused token is a warning.
            "django.request": {"level": "ERROR" if ours == "WARNING" else ours},
            "django-q": {"level": libraries},
        },
    }


def _wants_json() -> bool:
    formats = ("text", "json") if sys.stderr.isatty() else ("json", "text")
    return options.choice("ROSEMARY_LOG_FORMAT", formats) == "json"


def _without_secrets(text: str) -> str:
    for name, value in [*os.environ.items(), *options.saved.items()]:
        secrets = [value.strip()] if name.endswith(SECRET_NAMES) else []
        if name.endswith(("_URL", "_PROXY")) and (found := _PASSWORD.search(value)):
            secrets += [found[1], unquote(found[1])]
        for secret in secrets:
            text = text.replace(secret, f"[{name}]") if len(secret) >= 8 else text
    return text


class Discreet(logging.Formatter):
    """A record's `fields` are added to its line."""

    def __init__(self, as_json: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # Other handlers see the same record.
        record = logging.makeLogRecord({**vars(record), "exc_text": None})
        if record.name == "django.security.DisallowedHost":
            record.msg = "A request for another host name was refused: set ROSEMARY_URL to use it."
            record.args = record.exc_info = None
        elif record.name in {"asyncio", "django-q"}:
            # These go on to quote an exception, which may quote someone.
            record.msg, record.args = re.split(r"\n| - ", record.getMessage())[0], None
        elif request := getattr(record, "request", None):
            # Django logs the path, which may be a sign-in link.
            route = getattr(getattr(request, "resolver_match", None), "route", "(no route)")
            record.msg, record.args = f"HTTP {getattr(record, 'status_code', '')} on /{route}", None
        fields = getattr(record, "fields", {})
        if not self._as_json:
            pairs = (f" {name}={value}" for name, value in fields.items())
            return _without_secrets(super().format(record) + "".join(pairs))
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _without_secrets(record.getMessage()),
        }
        if record.exc_info:
            entry["error"] = _without_secrets(self.formatException(record.exc_info))
        return json.dumps(entry | fields)

    def formatException(self, ei: Any) -> str:
        error = ei[1]
        if error is None or level() == "DEBUG":
            return super().formatException(ei)
        frames = "".join(traceback.format_tb(error.__traceback__))
        detail = error if isinstance(error, QUOTABLE) else "ROSEMARY_LOG_LEVEL=debug shows more"
        return f"Traceback (most recent call last):\n{frames}{type(error).__name__}: {detail}"
