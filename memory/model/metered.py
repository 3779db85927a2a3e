"""A model whose every call is first allowed, and afterwards counted."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext

from memory.model.client import Model, OnUsage
from memory.model.errors import ModelError
from memory.model.request import Request
from memory.model.tokens import Usage, estimate_tokens


class MeteredModel(Model):
    """`allow` refuses by raising `ModelError`.

    `observe` is given each chat request's error, or None, and may raise a clearer error.
    The request itself is made inside `wait`.
    """

    def __init__(
        self,
        model: Model,
        observe: Callable[[ModelError | None], None],
        allow: Callable[[], None] = lambda: None,
        count: OnUsage = lambda _: None,
        wait: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        super().__init__(model.settings)
        self._model, self._observe, self._allow, self._count = model, observe, allow, count
        self._wait = wait

    def transcribe(self, file_name: str, recording: bytes) -> str:
        """Transcribe, counting only the transcript's own tokens: services bill by the minute."""
        self._allow()
        with self._wait():
            text = self._model.transcribe(file_name, recording)
        self._count(Usage(0, estimate_tokens(text)))
        return text

    def _ask(self, request: Request, on_usage: OnUsage | None) -> Generator[str, None, None]:
        self._allow()
        try:
            yield from self._ask_and_count(request, on_usage)
        except ModelError as error:
            self._observe(error)
            raise
        self._observe(None)

    def _ask_and_count(
        self, request: Request, on_usage: OnUsage | None
    ) -> Generator[str, None, None]:
        spent: list[Usage] = []
        try:
            with self._wait():
                yield from self._model._ask(request, spent.append)
        finally:
            for usage in spent:
                self._count(usage)
                if on_usage:
                    on_usage(usage)
