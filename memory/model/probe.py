"""Finding out whether a model calls tools, by asking it to call one."""

from enum import Enum, auto

from memory.model.client import Model
from memory.model.errors import ErrorKind, ModelError
from memory.model.settings import ModelSettings
from memory.model.tools import Call, Tool

_TOOL = Tool("ping", "Test the connection.", {"word": "Any word"})
_PROMPT = "Call the ping tool with the word hello."


class ToolUse(Enum):
    CALLED = auto()
    REFUSED = auto()  # The service refused the request, and answered it without the tool.
    IGNORED = auto()  # The model declined, or the server hid the tool from it.


def probe_tools(settings: ModelSettings) -> ToolUse:
    """Return what came of offering a tool. Raise `ModelError` if no answer came."""
    calls: list[Call] = []
    refusals: list[ToolUse] = []
    # A new client, since one that has met a refusal no longer offers tools.
    pieces = Model(settings).stream(
        [{"role": "user", "content": _PROMPT}],
        max_tokens=100,
        tools=[_TOOL],
        on_call=calls.append,
        on_tools_refused=lambda: refusals.append(ToolUse.REFUSED),
    )
    try:
        list(pieces)
    except ModelError as error:
        if error.kind != ErrorKind.CUT_OFF:
            raise
    if refusals:
        return ToolUse.REFUSED
    return ToolUse.CALLED if any(call.name == _TOOL.name for call in calls) else ToolUse.IGNORED
