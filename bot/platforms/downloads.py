"""Fetching a posted file. The core calls for it in its own thread, once it wants the file."""

import time
from collections.abc import Callable, Mapping

import httpx2

from bot.errors import ErrorCode, Refused
from memory.documents import extraction

PATIENCE_SECONDS = 120
MOST_REDIRECTS = 3
FAILED = "It could not be downloaded"


def fetch(
    url: str, authorize: Callable[[str], Mapping[str, str]] = lambda _: {}, page: bool = True
) -> bytes:
    """Download a file. A web page means a refusal, unless the file is a `page`.

    `authorize` gives the headers for each address on the way, so that a token stays with its hosts.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        for hops in range(MOST_REDIRECTS + 1):
            with httpx2.stream("GET", url, headers=authorize(url), timeout=30) as response:
                if response.next_request is None:
                    _check_is_file(response, page, redirected=hops > 0)
                    return _read(response, deadline)
                if response.next_request.url.scheme not in {"https", response.url.scheme}:
                    raise Refused(ErrorCode.UNREACHABLE, f"{FAILED}: it is at an insecure address.")
                url = str(response.next_request.url)
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise Refused(ErrorCode.UNREACHABLE, f"{FAILED}. Please try again.") from None
    raise Refused(ErrorCode.UNREACHABLE, f"{FAILED}: it was redirected too many times.")


def _check_is_file(response: httpx2.Response, page: bool, redirected: bool) -> None:
    # A redirect may end at a sign-in page, which unlike a posted page is not sent as a file.
    may_be_page = page and (not redirected or "content-disposition" in response.headers)
    is_page = "text/html" in response.headers.get("content-type", "")
    if response.status_code != 200 or (is_page and not may_be_page):
        raise Refused(ErrorCode.UNREACHABLE, f"{FAILED}: I may lack the permission to read files.")


def _read(response: httpx2.Response, deadline: float) -> bytes:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        extraction.check_size(len(data))
        if time.monotonic() > deadline:
            raise Refused(ErrorCode.UNREACHABLE, f"{FAILED} in time. Please try again.")
    return bytes(data)
