"""Functions that a model may ask for, and its requests as they arrive in pieces."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memory.text import make_well_formed

MAX_CALLS = 8
MAX_CHARS = 100_000


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    arguments: Mapping[str, str]  # Each is required text. The value says what it is for.

    def build_declaration(self) -> dict[str, Any]:
        properties = {
            name: {"type": "string"} | ({"description": about} if about else {})
            for name, about in self.arguments.items()
        }
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        function = {"name": self.name, "description": self.purpose, "parameters": schema}
        return {"type": "function", "function": function}


@dataclass(frozen=True, repr=False)
class Call:
    """Nothing in it is checked: the tool may not exist, and arguments may be missing."""

    name: str
    arguments: Mapping[str, str]


class CallBuffer:
    def __init__(self) -> None:
        self._pieces: list[list[str]] = []  # A name, and its arguments so far.
        self._by_index: dict[str, list[str]] = {}

    def take(self, deltas: object) -> None:
        for delta in deltas if isinstance(deltas, list) else ():
            function = delta.get("function") if isinstance(delta, dict) else None
            if not isinstance(function, dict):
                continue
            index, name = str(delta.get("index")), function.get("name")
            call = self._by_index.get(index)
            # Gemini gives every call the same index, and others repeat the name in each piece.
            if call is None or (name and _parse_arguments(call[1]) is not None):
                call = self._by_index[index] = [str(name or ""), ""]
                self._pieces.append(call)
            more = function.get("arguments") or ""
            call[1] = (call[1] + (more if isinstance(more, str) else json.dumps(more)))[:MAX_CHARS]

    @property
    def written(self) -> str:
        return "".join(name + arguments for name, arguments in self._pieces)

    def finish(self) -> list[Call]:
        return [
            Call(
                name,
                {
                    key: _coerce_text(value)
                    for key, value in (_parse_arguments(arguments) or {}).items()
                },
            )
            for name, arguments in self._pieces[:MAX_CALLS]
        ]


def _parse_arguments(arguments: str) -> dict[str, Any] | None:
    try:
        value = json.loads(arguments, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _coerce_text(value: object) -> str:
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return make_well_formed(text).strip()
