"""Fetching a posted file. The core calls for it in its own thread, once it wants the file."""

import time
from collections.abc import Mapping

import httpx2

from bot.errors import ErrorCode, Refused
from memory.documents import extraction

PATIENCE_SECONDS = 120
FAILED = "It could not be downloaded"


def fetch(url: str, headers: Mapping[str, str] | None = None, page: bool = True) -> bytes:
    """Download a file, following no redirect. A web page means a refusal, unless it is a `page`."""
    data, deadline = bytearray(), time.monotonic() + PATIENCE_SECONDS
    try:
        with httpx2.stream("GET", url, headers=headers, timeout=30) as response:
            sign_in = not page and "text/html" in response.headers.get("content-type", "")
            if response.status_code != 200 or sign_in:
                raise Refused(
                    ErrorCode.UNREACHABLE, f"{FAILED}: I may lack the permission to read files."
                )
            for chunk in response.iter_bytes():
                data += chunk
                extraction.check_size(len(data))
                if time.monotonic() > deadline:
                    raise Refused(ErrorCode.UNREACHABLE, f"{FAILED} in time. Please try again.")
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise Refused(ErrorCode.UNREACHABLE, f"{FAILED}. Please try again.") from None
    return bytes(data)
