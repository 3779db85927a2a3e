"""Fills the environment from `.env` files. What is already set wins."""

import codecs
import io
import os
import sys
from pathlib import Path

from dotenv.parser import parse_stream

from bot.core.options import SetupError
from config import home

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def load() -> None:
    os.umask(0o077)
    _apply(Path(".env").absolute())
    # Pinned now, so that the home's own .env can't move the home.
    os.environ["ROSEMARY_HOME"] = str(home.location())
    if home.location() != Path.cwd():
        _apply(home.location() / ".env")
    os.environ.update(NO_TELEMETRY, DJANGO_SETTINGS_MODULE="config.settings")


def _apply(path: Path) -> None:
    values = {}
    for binding in parse_stream(io.StringIO(_read(path), newline=None)):
        if binding.key and binding.value is not None and "=" not in binding.key:
            values[binding.key] = binding.value
        elif binding.key or binding.error:
            # A binding starts at the blank lines before it. Its text may be a secret.
            text, line = binding.original
            line += text[: len(text) - len(text.lstrip())].count("\n")
            print(f"Line {line} of {path} is skipped: write it as NAME=value.", file=sys.stderr)
    for name, value in values.items():
        os.environ.setdefault(name, value)


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""  # .env is also a common name for a virtual environment.
    except OSError as error:
        raise SetupError(f"{path} can't be read ({error.strerror}): check its owner.") from None
    # PowerShell writes UTF-16, and older versions of Notepad write Windows-1252.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if wide else ["utf-8-sig", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise SetupError(f"{path} is not text in an encoding that Rosemary knows: save it as UTF-8.")
