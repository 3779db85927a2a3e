"""Logging: to stderr, quiet by default, and free of what people said and of secrets."""

import json
import logging
import os
import re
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


def get_level() -> str:
    return options.get().log_level.upper()


def build_config() -> dict[str, Any]:
    own_level = get_level()
    # Below WARNING, the chat and model SDKs log whole payloads.
    library_level = max(own_level, "WARNING", key=LEVELS.index)
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "redacting": {"()": RedactingFormatter, "as_json": options.get().logs_as_json}
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
        "root": {"handlers": ["stderr"], "level": library_level},
        "loggers": {
            **{name: {"level": own_level} for name in ("bot", "config", "memory", "webadmin")},
            "django": {"handlers": [], "level": library_level},
            # Every 404 and refused token is a warning.
            "django.request": {"level": "ERROR" if own_level == "WARNING" else own_level},
            "django-q": {"level": library_level},
        },
    }


def _redact_secrets(text: str) -> str:
    for name, value in [*os.environ.items(), *options.saved.items()]:
        secrets = [value.strip()] if name.endswith(SECRET_NAMES) else []
        if name.endswith(("_URL", "_PROXY")) and (match := _PASSWORD.search(value)):
            secrets += [match[1], unquote(match[1])]
        for secret in secrets:
            if len(secret) >= 8:
                text = text.replace(secret, f"[{name}]")
    return text


class RedactingFormatter(logging.Formatter):
    """Formats a record and its `fields`, leaving out secrets and what people said."""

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
            return _redact_secrets(super().format(record) + "".join(pairs))
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _redact_secrets(record.getMessage()),
        }
        if record.exc_info:
            entry["error"] = _redact_secrets(self.formatException(record.exc_info))
        return json.dumps(entry | fields)

    def formatException(self, ei: Any) -> str:
        error = ei[1]
        if error is None or get_level() == "DEBUG":
            return super().formatException(ei)
        frames = "".join(traceback.format_tb(error.__traceback__))
        detail = error if isinstance(error, QUOTABLE) else "ROSEMARY_LOG_LEVEL=debug shows more"
        return f"Traceback (most recent call last):\n{frames}{type(error).__name__}: {detail}"
