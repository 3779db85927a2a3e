"""Reads a server's answer, whole or in chunks. Any field may be missing, null or mistyped."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from memory.model.errors import CAP_TOO_SMALL, ErrorKind, ErrorResponse, ModelError, Rejection
from memory.model.request import repair_surrogates
from memory.model.thinking import ThinkingFilter
from memory.model.tokens import Usage, estimate_tokens
from memory.model.tools import CallBuffer

# Several times what a token holds on average, so only a server that ignores the cap gets there.
_CHARACTERS_PER_TOKEN = 16
_TOKENS_PER_MESSAGE = 4
_JSON_TYPES: dict[str, type | tuple[type, ...]] = {
    "array": list,
    "boolean": bool,
    "integer": (int, float),
    "number": (int, float),
    "object": dict,
    "string": str,
}


class Answer:
    """What has arrived so far in reply to one request."""

    def __init__(self, body: Mapping[str, Any], max_tokens: int) -> None:
        self.begun = False
        self.shown = False
        self.finish_reason = ""
        self.calls = CallBuffer()
        self._tools = body.get("tools")
        self._messages = body["messages"]
        self._room = max_tokens * _CHARACTERS_PER_TOKEN
        self._generated: list[str] = []
        self._reported: Mapping[str, Any] = {}
        self._declined = False
        self._filter = ThinkingFilter()

    @property
    def has_overflowed(self) -> bool:
        return self._room < 0

    def take(self, chunk: object) -> str:
        """Take in a chunk or a whole completion, and return its visible text."""
        if isinstance(chunk, list) and chunk:
            chunk = chunk[0]
        if not isinstance(chunk, dict):
            raise ModelError(ErrorKind.MALFORMED)
        self._reported = coerce_mapping(chunk.get("usage")) or self._reported
        choices = chunk.get("choices")
        choice = coerce_mapping(choices[0]) if isinstance(choices, list) and choices else {}
        error = chunk.get("error") or choice.get("error")
        # OpenRouter follows a "length" finish with an error that only repeats it.
        if error and self.finish_reason != "length":
            raise Rejection(ErrorResponse.read(200, error))
        self.begun = True
        self.finish_reason = _extract_text(choice.get("finish_reason")) or self.finish_reason
        message = coerce_mapping(choice.get("delta") or choice.get("message"))
        self._declined |= bool(message.get("refusal"))
        if self._tools:
            self.calls.take(message.get("tool_calls"))
        content = _extract_text(message.get("content"))
        reasoning = _extract_text(message.get("reasoning") or message.get("reasoning_content"))
        self._generated += (reasoning, content)
        allowed = content[: max(self._room, 0)]
        self._room -= len(content)
        if self.has_overflowed:
            self.finish_reason = "length"
        return self._show(self._filter.feed(allowed))

    def flush(self) -> str:
        return self._show(self._filter.finish())

    def verify(self) -> None:
        """Raise unless the answer is whole. A stream that ends early looks like any other."""
        if self._declined or self.finish_reason.startswith("content_filter"):
            raise ModelError(ErrorKind.REFUSED)
        if self.finish_reason in ("", "error", "abort"):
            raise ModelError(
                ErrorKind.SERVER, "The model service stopped before the answer was finished."
            )
        if self.finish_reason == "length" and self.shown:
            raise ModelError(ErrorKind.CUT_OFF)
        if self.finish_reason == "length":
            raise ModelError(ErrorKind.EMPTY, CAP_TOO_SMALL)
        if not (self.shown or self.calls.written):
            raise ModelError(ErrorKind.EMPTY)

    def count_usage(self) -> Usage:
        read = _coerce_count(self._reported.get("prompt_tokens"))
        written = _coerce_count(self._reported.get("completion_tokens"))
        if read:  # Gemini counts thinking in the total only.
            written = max(written, _coerce_count(self._reported.get("total_tokens")) - read)
        return Usage(
            read
            or sum(
                estimate_tokens(_extract_text(m["content"])) + _TOKENS_PER_MESSAGE
                for m in self._messages
            ),
            written or estimate_tokens("".join(self._generated) + self.calls.written),
        )

    def _show(self, text: str) -> str:
        self.shown |= bool(text)
        return repair_surrogates(text)


def find_object(text: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Find the JSON object in an answer, which may be fenced or set amid prose.

    Only the top level is checked, so a caller can keep the good items of a list.
    """
    decoder = json.JSONDecoder(strict=False)
    found: list[dict[str, Any]] = []
    end = 0
    for start in islice(re.finditer(r'\{\s*["}]', text), 2000):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                end = error.pos  # An object inside a broken one is a fragment, not the answer.
                continue
            except (ValueError, RecursionError):
                break
            if _fits(value, schema):
                found.append(value)
    if not found:
        raise ModelError(
            ErrorKind.MALFORMED, "The model did not answer in the form that was asked for."
        )
    known = coerce_mapping(schema.get("properties")).keys()
    # Of equally good objects the last wins, as a model's examples come before its answer.
    found.sort(key=lambda value: len(known & value.keys()))
    return found[-1]


def _fits(value: Mapping[str, Any], schema: Mapping[str, Any]) -> bool:
    rules = coerce_mapping(schema.get("properties"))
    if value and rules and rules.keys().isdisjoint(value):  # Weak models repeat the schema itself.
        return False
    return all(name in value for name in schema.get("required", ())) and all(
        isinstance(value[name], _JSON_TYPES.get(str(coerce_mapping(rule).get("type")), object))
        for name, rule in rules.items()
        if name in value
    )


def coerce_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _coerce_count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def _extract_text(value: object) -> str:
    if isinstance(value, list):  # Content in typed parts, of which only text is for showing.
        parts = map(coerce_mapping, value)
        return "".join(
            _extract_text(part.get("text")) for part in parts if part.get("type") == "text"
        )
    return value if isinstance(value, str) else ""
