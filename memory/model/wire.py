"""One HTTP exchange through the openai SDK. The SDK is slow to import, so import this late."""

import json
import threading
import time
from base64 import b64encode
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import openai

from memory.model import responses
from memory.model.errors import ErrorKind, ErrorResponse, ModelError, Rejection
from memory.model.settings import ModelSettings

_CONNECT_SECONDS = 10.0
_FAILURES = (openai.APIStatusError, openai.APIConnectionError, httpx2.HTTPError)
_KEPT_CONNECTIONS, _KEPT_SECONDS = 20, 30.0  # A new one costs a turn two round trips.
_MAX_BYTES = 64 * 2**20
# The last of these is a note from the SDK to itself, read back when the response arrives.
_KEPT_HEADERS = ("content-length", "transfer-encoding", "x-stainless-raw-response")

_draining = threading.Semaphore(_KEPT_CONNECTIONS)


def connect(settings: ModelSettings) -> openai.OpenAI:
    """Make a client that goes only where the settings say, whatever is in the environment."""
    url = urlsplit(settings.base_url)
    headers = {"accept": "application/json", "content-type": "application/json"}
    if url.username:
        login = f"{unquote(url.username)}:{unquote(url.password or '')}"
        headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    if settings.azure:
        headers["api-key"] = settings.api_key
    elif settings.api_key:
        headers["authorization"] = f"Bearer {settings.api_key}"

    def set_headers(request: httpx2.Request) -> None:
        # The SDK adds headers from OPENAI_* variables, and others that describe this machine.
        kept = {name: request.headers[name] for name in _KEPT_HEADERS if name in request.headers}
        own = {"host": request.url.netloc.decode(), "user-agent": "rosemary"}
        if (kind := request.headers.get("content-type", "")).startswith("multipart/"):
            kept["content-type"] = kind
        request.headers = httpx2.Headers(own | headers | kept)

    try:
        return openai.OpenAI(
            api_key="set-with-the-headers",
            # The HTTP library logs each address, so the password is taken out of it.
            base_url=f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}",
            default_query=dict(parse_qsl(url.query)),
            max_retries=0,
            timeout=httpx2.Timeout(
                settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)
            ),
            http_client=httpx2.Client(
                # Any number of turns may be waiting for their answers.
                limits=httpx2.Limits(
                    max_connections=None,
                    max_keepalive_connections=_KEPT_CONNECTIONS,
                    keepalive_expiry=_KEPT_SECONDS,
                ),
                trust_env=False,
                proxy=settings.proxy or None,
                # Still honours SSL_CERT_FILE, for a service behind a private authority.
                verify=httpx2.create_ssl_context(),
                event_hooks={"request": [set_headers]},
            ),
        )
    except (httpx2.InvalidURL, OSError, ValueError):
        sentence = "Check the model service's address, and SSL_CERT_FILE if it is set."
    raise ModelError(ErrorKind.SETTINGS, sentence)


def exchange(
    client: openai.OpenAI, body: Mapping[str, Any], deadline: float, by_responses: bool
) -> Generator[object, None, None]:
    """Yield each chunk of the completion. Closing the generator closes the connection."""
    failure: Exception
    try:
        with ExitStack() as stack:
            response = stack.enter_context(closing(_post(client, body, by_responses)))
            lines = _split_lines(response.iter_bytes(), deadline)
            values = _parse_values(lines)
            yield from responses.translate_events(values) if by_responses else values
            if not response.is_closed and _draining.acquire(blocking=False):
                threading.Thread(target=_drain, args=[lines, stack.pop_all()], daemon=True).start()
        return
    except _FAILURES as error:
        failure = _translate_error(error)
    # Raised out here, so that no traceback carries the SDK's error and the server's words in it.
    raise failure


def transcribe(client: openai.OpenAI, model: str, file_name: str, recording: bytes) -> str:
    try:
        create = client.audio.transcriptions.with_raw_response.create
        answer = _parse(create(model=model, file=(file_name, recording)).content)
        if isinstance(answer, dict) and isinstance(text := answer.get("text"), str):
            return text
        failure: Exception = ModelError(ErrorKind.MALFORMED)
    except _FAILURES as error:
        failure = _translate_error(error)
    raise failure.complaint.make_error() if isinstance(failure, Rejection) else failure


def _post(client: openai.OpenAI, body: Mapping[str, Any], by_responses: bool) -> httpx2.Response:
    """Send the request, and return the response unread."""
    # Not by the typed methods, which spend milliseconds on walking the messages.
    path = "/responses" if by_responses else "/chat/completions"
    request = responses.translate_request(body) if by_responses else body
    return client.post(
        path,
        content=json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode(),
        cast_to=object,
        stream=True,
        stream_cls=openai.Stream[object],
    ).response


def _drain(lines: Iterator[bytes], response: ExitStack) -> None:
    """Read what follows a stream's last event, as only then can its connection be used again.

    Some servers leave the stream open, so no answer waits for this.
    """
    try:
        with response, suppress(ModelError, *_FAILURES):
            deque(lines, maxlen=0)
    finally:
        _draining.release()


def _translate_error(error: Exception) -> Exception:
    if isinstance(error, openai.APIStatusError):
        wait = _read_retry_after(error.response.headers)
        return Rejection(ErrorResponse.read(error.status_code, error.body, wait))
    if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
        connecting = isinstance(error.__cause__, httpx2.ConnectTimeout)
        return ModelError(ErrorKind.UNREACHABLE if connecting else ErrorKind.TIMEOUT)
    if isinstance(error, openai.APIConnectionError):
        return ModelError(ErrorKind.UNREACHABLE)
    return ModelError(ErrorKind.UNREACHABLE, "The connection to the model service broke.")


def _split_lines(blocks: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    """Split here, not in the SDK, whose reader hides keep-alive comments from any deadline."""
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
