"""Text as editors really save it."""

import codecs

import webencodings

FALLBACK = "windows-1252-fallback"


def _decode_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """Read bytes that are not valid UTF-8 as Windows-1252, and replace any other damage."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\ufffd", error.end
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


# Byte by byte, so that one damaged character doesn't turn a whole UTF-8 file to nonsense.
codecs.register_error(FALLBACK, _decode_stray_bytes)


def decode(data: bytes) -> str:
    """Read a stored file: as its byte order mark says, or else as UTF-8.

    It never guesses, since stored text must round-trip.
    """
    text, _ = webencodings.decode(data, webencodings.UTF8, FALLBACK)
    return normalise_newlines(text)


def normalise_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
