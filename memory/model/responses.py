"""OpenAI's Responses API, translated from and to chat completions.

Some of OpenAI's models take tools only there.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memory.model.answer import coerce_mapping
from memory.model.settings import CAP_FIELDS

_UNCHANGED = ("model", "temperature", "stream", "prompt_cache_options")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}


def translate_request(body: Mapping[str, Any]) -> dict[str, Any]:
    """Return the body of a chat completion request with tools, as the Responses API takes it."""
    request = {name: body[name] for name in _UNCHANGED if name in body}
    request["store"] = False  # By default the service keeps the conversation for 30 days.
    request["input"] = [_translate_message(message) for message in body["messages"]]
    request["tools"] = [
        {"type": "function", **tool["function"], "strict": False} for tool in body["tools"]
    ]
    for name in CAP_FIELDS:
        if name in body:
            request["max_output_tokens"] = body[name]
    return request


def translate_events(events: Iterable[object]) -> Iterator[object]:
    """Yield a stream of events, or one whole response, as chunks of a chat completion."""
    for event in events:
        if not isinstance(event, dict):
            yield event
        elif event.get("type") == "response.output_text.delta":
            yield _make_chunk({"content": event.get("delta")})
        elif event.get("type") == "response.refusal.delta":
            yield _make_chunk({"refusal": event.get("delta")})
        elif event.get("type") in _LAST_EVENTS:
            yield _translate_ending(coerce_mapping(event.get("response")))
        elif event.get("type") == "error":
            yield {"error": event.get("error") or event}
        elif "type" not in event:
            for item in _list_objects(event.get("output")):
                if item.get("type") == "message":
                    for part in _list_objects(item.get("content")):
                        yield _make_chunk(
                            {"content": part.get("text"), "refusal": part.get("refusal")}
                        )
            yield _translate_ending(event)


def _translate_message(message: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(message["content"], str):
        return message
    return {**message, "content": [part | {"type": "input_text"} for part in message["content"]]}


def _translate_ending(response: Mapping[str, Any]) -> dict[str, Any]:
    """Return the last chunk: the calls of tools, why the answer ended, and its cost."""
    calls = [
        {"index": index, "function": item}
        for index, item in enumerate(_list_objects(response.get("output")))
        if item.get("type") == "function_call"
    ]
    reason = str(coerce_mapping(response.get("incomplete_details")).get("reason"))
    finish_reason = _FINISH_REASONS.get(reason, "error")
    if response.get("status") == "completed":
        finish_reason = "stop"
    usage = coerce_mapping(response.get("usage"))
    return {
        **_make_chunk({"tool_calls": calls}, finish_reason),
        "error": response.get("error"),
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
        },
    }


def _make_chunk(delta: Mapping[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


def _list_objects(value: object) -> list[Mapping[str, Any]]:
    return [coerce_mapping(each) for each in value] if isinstance(value, list) else []
