"""Asks a model, and decides when to ask again."""

import logging
import os
import random
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from memory import meter
from memory.model.answer import Answer, find_object
from memory.model.errors import ErrorKind, ModelError, Rejection
from memory.model.request import (
    WITHOUT_TOOLS,
    ChatMessage,
    Quirk,
    Request,
    find_remedy,
    needs_responses,
    repair_surrogates,
)
from memory.model.settings import ModelSettings
from memory.model.tokens import Usage
from memory.model.tools import Call, Tool

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

OnUsage = Callable[[Usage], object]

_TIMEOUTS_PER_CALL = 5
_LONGEST_PAUSE = 20.0


class Model:
    """Safe to share between threads and across a fork. Keep it: it learns its server's quirks."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        # Both are replaced whole and never locked, since a fork could inherit a held lock.
        # Losing a race costs one more connection or one more refusal.
        self._quirks: frozenset[Quirk] = frozenset()
        self._connection: tuple[int, openai.OpenAI] | None = None

    @property
    def name(self) -> str:
        return self.settings.name

    def stream(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int | None = None,
        on_usage: OnUsage | None = None,
        tools: Sequence[Tool] = (),
        on_call: Callable[[Call], object] = lambda _: None,
        on_tools_refused: Callable[[], object] = lambda: None,
        images: Sequence[str] = (),
    ) -> Generator[str, None, None]:
        """Yield the answer's visible text. ModelError can follow some of it.

        Calls of `tools` are reported once the answer is whole. A server may never make any.
        `on_tools_refused` is told when the server refuses them, and answers without.
        """
        request = Request(
            messages,
            max_tokens,
            stream=True,
            tools=tools,
            on_call=on_call,
            on_tools_refused=on_tools_refused,
            images=images,
        )
        return self._ask(request, on_usage)

    def complete(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int | None = None,
        on_usage: OnUsage | None = None,
    ) -> str:
        return "".join(self._ask(Request(messages, max_tokens), on_usage)).strip()

    def complete_json(
        self,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any],
        *,
        max_tokens: int | None = None,
        on_usage: OnUsage | None = None,
    ) -> dict[str, Any]:
        """Return an object with the schema's top-level keys and types. Check what is inside."""
        request = Request(messages, max_tokens, schema=schema)
        return find_object("".join(self._ask(request, on_usage)), schema)

    def look(self, question: str, image_url: str) -> str:
        request = Request([{"role": "user", "content": question}], images=[image_url])
        return "".join(self._ask(request, None)).strip()

    def transcribe(self, file_name: str, recording: bytes) -> str:
        from memory.model.wire import connect, transcribe

        with connect(self.settings.route_audio()) as client:
            return repair_surrogates(transcribe(client, self.name, file_name, recording))

    def check(self) -> None:
        """Raise ModelError unless the model answers a tiny request."""
        try:
            self.complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
        except ModelError as error:
            if error.kind != ErrorKind.CUT_OFF:
                raise

    def _ask(self, request: Request, on_usage: OnUsage | None) -> Generator[str, None, None]:
        answers: list[Answer] = []
        try:
            yield from self._ask_with_retries(request, answers)
        finally:
            spent = [answer.count_usage() for answer in answers if answer.begun]
            meter.count("tokens", "input", by=sum(usage.input_tokens for usage in spent))
            meter.count("tokens", "output", by=sum(usage.output_tokens for usage in spent))
            if on_usage and spent:
                on_usage(Usage(*map(sum, zip(*spent, strict=True))))

    def _ask_with_retries(
        self, request: Request, answers: list[Answer]
    ) -> Generator[str, None, None]:
        settings, quirks, retries = self.settings, self._quirks, 0
        client, known = self._get_client(), quirks
        deadline = time.monotonic() + settings.timeout * _TIMEOUTS_PER_CALL
        while True:
            body = request.build_body(settings, quirks)
            answer = Answer(body, settings.max_tokens)
            answers.append(answer)
            quirk, pause, spent_on_thinking = None, None, False
            try:
                yield from _read(client, body, answer, deadline, needs_responses(body, quirks))
                for call in answer.calls.finish():
                    request.on_call(call)
                return
            except Rejection as rejection:
                error, pause = rejection.complaint.make_error(), rejection.complaint.retry_after
                quirk = find_remedy(rejection.complaint, body, quirks)
                spent_on_thinking = rejection.complaint.has_reached_cap
            except ModelError as failure:
                error = failure
                spent_on_thinking = (
                    error.kind == ErrorKind.EMPTY and answer.finish_reason == "length"
                )
            finally:
                if answer.shown or answer.calls.written:
                    self._learn(quirks - known, request)

            if spent_on_thinking and request.get_cap(settings, quirks) < settings.max_tokens:
                quirk = Quirk.FULL_CAP
            if pause is None:
                pause = 0.5 * 2**retries * random.uniform(0.75, 1)
            time_left = deadline - time.monotonic()
            if answer.shown or time_left <= 0:
                raise error
            if quirk:
                quirks |= {quirk}
                continue
            # After a time-out the person has waited long enough.
            worth_it = error.is_retryable and error.kind != ErrorKind.TIMEOUT
            if (
                not worth_it
                or retries >= settings.retries
                or pause > min(time_left, _LONGEST_PAUSE)
            ):
                raise error
            retries += 1
            time.sleep(pause)

    def _learn(self, changes: frozenset[Quirk], request: Request) -> None:
        """Keep those of the changes that worked which are general, and report a loss of tools."""
        self._quirks |= changes - {Quirk.NO_ROOM_FOR_CAP, Quirk.NO_TOOLS_THIS_TIME}
        if changes & WITHOUT_TOOLS:
            span = "until a restart" if Quirk.NO_TOOLS in changes else "for one answer"
            log.warning("The model %s refused tools, so it goes without them %s.", self.name, span)
            request.on_tools_refused()

    def _get_client(self) -> "openai.OpenAI":
        from memory.model.wire import connect

        connection = self._connection
        # A forked child must not share its parent's sockets.
        if connection is None or connection[0] != os.getpid():
            connection = self._connection = (os.getpid(), connect(self.settings))
        return connection[1]


def _read(
    client: "openai.OpenAI",
    body: Mapping[str, Any],
    answer: Answer,
    deadline: float,
    by_responses: bool,
) -> Generator[str, None, None]:
    from memory.model.wire import exchange

    try:
        with closing(exchange(client, body, deadline, by_responses)) as chunks:
            for chunk in chunks:
                if text := answer.take(chunk):
                    yield text
                if answer.has_overflowed:
                    break
    except ModelError:
        if not answer.finish_reason:  # Otherwise only the token counts were lost.
            raise
    if text := answer.flush():
        yield text
    answer.verify()
