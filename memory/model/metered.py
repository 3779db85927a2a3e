"""A model whose every call is first allowed, and afterwards counted."""

from collections.abc import Callable, Generator

from memory.model.client import Model, OnUsage
from memory.model.errors import ModelError
from memory.model.request import Request
from memory.model.tokens import Usage, estimate_tokens


class MeteredModel(Model):
    """`allow` refuses by raising `ModelError`.

    `observe` is given each chat request's error, or None, and may raise a clearer error.
    """

    def __init__(
        self,
        model: Model,
        observe: Callable[[ModelError | None], None],
        allow: Callable[[], None] = lambda: None,
        count: OnUsage = lambda _: None,
    ) -> None:
        super().__init__(model.settings)
        self._model, self._observe, self._allow, self._count = model, observe, allow, count

    def transcribe(self, file_name: str, recording: bytes) -> str:
        """Transcribe, counting only the transcript's own tokens: services bill by the minute."""
        self._allow()
        text = self._model.transcribe(file_name, recording)
        self._count(Usage(0, estimate_tokens(text)))
        return text

    def _ask(self, request: Request, on_usage: OnUsage | None) -> Generator[str, None, None]:
        def count_usage(usage: Usage) -> None:
            self._count(usage)
            if on_usage:
                on_usage(usage)

        self._allow()
        try:
            yield from self._model._ask(request, count_usage)
        except ModelError as error:
            self._observe(error)
            raise
        self._observe(None)
