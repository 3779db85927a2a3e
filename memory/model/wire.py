"""One HTTP exchange with a model service. The HTTP library is slow to import: import this late."""

import json
import time
from base64 import b64encode
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2

from memory.model import responses
from memory.model.errors import ErrorKind, ErrorResponse, ModelError, Rejection
from memory.model.settings import ModelSettings

_CONNECT_SECONDS = 10.0
_MAX_BYTES = 64 * 2**20


def connect(settings: ModelSettings) -> httpx2.Client:
    """Make a client that goes only where the settings say, whatever is in the environment."""
    url = urlsplit(settings.base_url)
    headers = {"user-agent": "rosemary", "accept": "application/json"}
    if url.username:
        login = f"{unquote(url.username)}:{unquote(url.password or '')}"
        headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    if settings.azure:
        headers["api-key"] = settings.api_key
    elif settings.api_key:
        headers["authorization"] = f"Bearer {settings.api_key}"
    try:
        client = httpx2.Client(
            # The HTTP library logs each address, so the password is taken out of it.
            base_url=f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}",
            params=dict(parse_qsl(url.query)),
            timeout=httpx2.Timeout(
                settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)
            ),
            # Any number of turns may be waiting for their answers.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            trust_env=False,
            proxy=settings.proxy or None,
            # Still honours SSL_CERT_FILE, for a service behind a private authority.
            verify=httpx2.create_ssl_context(),
        )
    except (httpx2.InvalidURL, OSError, ValueError):
        sentence = "Check the model service's address, and SSL_CERT_FILE if it is set."
    else:
        client.headers = httpx2.Headers(headers)  # Not the library's own: they offer compression.
        return client
    raise ModelError(ErrorKind.SETTINGS, sentence)


def exchange(
    client: httpx2.Client, body: Mapping[str, Any], deadline: float, by_responses: bool
) -> Generator[object, None, None]:
    """Yield each chunk of the completion. Closing the generator closes the connection."""
    route = "responses" if by_responses else "chat/completions"
    request = responses.translate_request(body) if by_responses else body
    with _post(client, route, json=request) as response:
        values = _parse_values(_split_lines(_read_blocks(response), deadline))
        yield from responses.translate_events(values) if by_responses else values


def transcribe(client: httpx2.Client, model: str, file_name: str, recording: bytes) -> str:
    form = {"data": {"model": model}, "files": {"file": (file_name, recording)}}
    try:
        with _post(client, "audio/transcriptions", **form) as response:
            answer = _parse(b"".join(_read_blocks(response)))
    except Rejection as rejection:
        failure = rejection.complaint.make_error()
    else:
        if isinstance(answer, dict) and isinstance(text := answer.get("text"), str):
            return text
        failure = ModelError(ErrorKind.MALFORMED)
    raise failure


@contextmanager
def _post(client: httpx2.Client, route: str, **content: Any) -> Iterator[httpx2.Response]:
    """Yield a successful response, with its body still to be read."""
    response = _send(client, client.build_request("POST", route, **content))
    client.cookies.clear()  # Or one person's request would carry what another's was given.
    try:
        if not response.is_success:
            raw = b"".join(_read_blocks(response))
            body = _parse(raw) or raw.decode("utf-8", "replace")
            wait = _read_retry_after(response.headers)
            raise Rejection(ErrorResponse.read(response.status_code, body, wait))
        yield response
    finally:
        response.close()


def _send(client: httpx2.Client, request: httpx2.Request) -> httpx2.Response:
    try:
        return client.send(request, stream=True)
    except httpx2.ConnectTimeout:
        kind = ErrorKind.UNREACHABLE
    except httpx2.TimeoutException:
        kind = ErrorKind.TIMEOUT
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError):
        kind = ErrorKind.UNREACHABLE
    # Raised out here, so that no traceback carries the library's error and the server's words.
    raise ModelError(kind)


def _read_blocks(response: httpx2.Response) -> Iterator[bytes]:
    try:
        yield from response.iter_bytes()
        return
    except httpx2.TimeoutException:
        failure = ModelError(ErrorKind.TIMEOUT)
    except httpx2.HTTPError:
        failure = ModelError(ErrorKind.UNREACHABLE, "The connection to the model service broke.")
    raise failure


def _split_lines(blocks: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    """Yield the lines. The deadline holds even while the server sends only keep-alive comments."""
    pending, size = bytearray(), 0
    for block in blocks:
        size += len(block)
        if time.monotonic() > deadline:
            raise ModelError(ErrorKind.TIMEOUT)
        if size > _MAX_BYTES:
            raise ModelError(
                ErrorKind.MALFORMED, "The model service sent far more than was asked for."
            )
        head, newline, tail = block.rpartition(b"\n")
        if newline:
            yield from (bytes(pending) + head).split(b"\n")
            pending.clear()
        pending += tail
    yield bytes(pending)


def _parse_values(lines: Iterator[bytes]) -> Iterator[object]:
    """Read events or one document, whichever came: servers don't always send what was asked."""
    first = next((line for line in lines if line.strip()), b"").removeprefix(b"\xef\xbb\xbf")
    if not first.startswith((b"data:", b"event:", b"id:", b"retry:", b":")):
        yield _parse(b"\n".join([first, *lines]))
        return
    data: list[bytes] = []
    line: bytes | None = first
    while line is not None:
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:").strip())
        if data == [b"[DONE]"]:
            return
        if not line.strip():
            if any(data):
                yield _parse(b"\n".join(data))
            data = []
        line = next(lines, None)


def _parse(raw: bytes) -> object:
    try:
        return json.loads(raw.decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None


def _read_retry_after(headers: httpx2.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            return max(0.0, float(headers.get(name, "")) * unit)
        except ValueError:
            continue
    return None
