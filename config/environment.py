"""Fills the environment from `.env` files. What is already set wins."""

import io
import logging
import os
import sys
from pathlib import Path

from dotenv.parser import parse_stream

from bot.core.options import SetupError
from config import home

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
# PowerShell writes UTF-16, and older versions of Notepad write Windows-1252.
ENCODINGS = {"utf-8", "utf-16le", "utf-16be", "cp1252"}


def load() -> None:
    """Apply the `.env` of the working directory, and then that of the home."""
    os.umask(0o077)
    _apply(Path(".env").absolute())
    # Pinned now, so that the home's own .env can't move the home.
    os.environ["ROSEMARY_HOME"] = str(home.get_path())
    if home.get_path() != Path.cwd():
        _apply(home.get_path() / ".env")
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
    from bs4.dammit import UnicodeDammit  # It is large, and there may be no such file.

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns of an empty file.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    # Any other encoding is the library's guess, which could change a password unnoticed.
    guessed = decoded.original_encoding not in ENCODINGS or decoded.contains_replacement_characters
    if text and (guessed or "\0" in text):
        raise SetupError(
            f"{path} is not text in an encoding that Rosemary knows: save it as UTF-8."
        )
    return text
