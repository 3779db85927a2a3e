"""The body of a request, and how it changes for a server that refuses part of it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypedDict

from memory.formats.secrets import redact
from memory.model.errors import ErrorKind, ErrorResponse
from memory.model.families import charges_for_cache_writes
from memory.model.settings import CAP_FIELDS, ModelSettings
from memory.model.tools import Call, Tool


class ChatMessage(TypedDict):
    role: str
    content: str


class Quirk(Enum):
    OTHER_CAP_FIELD = auto()
    NO_CAP = auto()
    NO_ROOM_FOR_CAP = auto()
    FULL_CAP = auto()
    NO_TEMPERATURE = auto()
    NO_STREAM = auto()
    NO_STREAM_OPTIONS = auto()
    NO_SCHEMA = auto()
    NO_JSON_MODE = auto()
    PLAIN_TURNS = auto()
    NO_CACHE_OPTIONS = auto()
    TOOLS_WITHOUT_REASONING = auto()
    TOOLS_BY_RESPONSES = auto()
    NO_TOOLS = auto()
    NO_TOOLS_THIS_TIME = auto()


WITHOUT_TOOLS = frozenset({Quirk.NO_TOOLS, Quirk.NO_TOOLS_THIS_TIME})

_ROLES = re.compile(
    r"messages\[\d+\]\.role|system (role|message|prompt)|roles must alternate|developer instruction"
)
# Servers such as llama.cpp tokenise the filled chat template whole, so these work in any message.
_CONTROL_TOKEN = re.compile(
    r"<[|｜][\w▁/:-]{1,40}[|｜]?>|<\w{1,20}\|>|<</?SYS>>"
    r"|</?(?:s|bos|eos|(?:start|end)_of_turn|think|tool_call|tool_response)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\]"
)
_JSON = re.compile(r"response_format|schema|json[ _]?(mode|object)|structured.output|grammar")


@dataclass(frozen=True, repr=False)
class Request:
    messages: Sequence[ChatMessage]
    max_tokens: int | None = None
    stream: bool = False
    schema: Mapping[str, Any] | None = None
    tools: Sequence[Tool] = ()
    on_call: Callable[[Call], object] = lambda _: None
    on_tools_refused: Callable[[], object] = lambda: None
    images: Sequence[str] = ()  # Data URLs, shown with the last message.

    def build_body(self, settings: ModelSettings, quirks: frozenset[Quirk]) -> dict[str, Any]:
        messages = [
            ChatMessage(role=message["role"], content=_make_safe(message["content"]))
            for message in self.messages
            if message["content"].strip()  # Gemini refuses the whole request over an empty one.
        ]
        if self.schema is not None:
            messages = _add_json_instruction(messages, self.schema)
        if Quirk.PLAIN_TURNS in quirks:
            messages = _flatten_roles(messages)
        body: dict[str, Any] = {"model": settings.name, "messages": messages}
        if self.images:
            words = {"type": "text", "text": messages[-1]["content"]}
            pictures = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
            body["messages"] = [*messages[:-1], {"role": "user", "content": [words, *pictures]}]
        charged = settings.is_openai and charges_for_cache_writes(settings.name)
        if charged and Quirk.NO_CACHE_OPTIONS not in quirks:
            body["prompt_cache_options"] = {"mode": "explicit"}
            body["messages"] = _mark_breakpoints(body["messages"])
        if not quirks & {Quirk.NO_CAP, Quirk.NO_ROOM_FOR_CAP}:
            body[_choose_cap_field(settings, quirks)] = self.get_cap(settings, quirks)
        if settings.temperature is not None and Quirk.NO_TEMPERATURE not in quirks:
            body["temperature"] = settings.temperature
        if self.stream and Quirk.NO_STREAM not in quirks:
            body["stream"] = True
            if Quirk.NO_STREAM_OPTIONS not in quirks:
                body["stream_options"] = {"include_usage": True}
        if self.schema is not None and Quirk.NO_SCHEMA not in quirks:
            named = {"name": "answer", "schema": dict(self.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        elif self.schema is not None and Quirk.NO_JSON_MODE not in quirks:
            body["response_format"] = {"type": "json_object"}
        if self.tools and not quirks & WITHOUT_TOOLS:
            body["tools"] = [tool.build_declaration() for tool in self.tools]
            if Quirk.TOOLS_WITHOUT_REASONING in quirks and not needs_responses(body, quirks):
                body["reasoning_effort"] = "none"
        return body

    def get_cap(self, settings: ModelSettings, quirks: frozenset[Quirk]) -> int:
        if self.max_tokens is None or Quirk.FULL_CAP in quirks:
            return settings.max_tokens
        return min(self.max_tokens, settings.max_tokens)


def needs_responses(body: Mapping[str, Any], quirks: frozenset[Quirk]) -> bool:
    """Return whether the body must go to the Responses API."""
    return "tools" in body and Quirk.TOOLS_BY_RESPONSES in quirks


def find_remedy(
    complaint: ErrorResponse, body: Mapping[str, Any], quirks: frozenset[Quirk]
) -> Quirk | None:
    """Return the change to the body that may satisfy the server, if there is one left to try."""
    quirk = _find_parameter_remedy(complaint, body, quirks)
    if quirk or "tools" not in body or "content_" in complaint.labels:
        return quirk
    return _find_tools_remedy(complaint, body, quirks)


def _find_tools_remedy(
    complaint: ErrorResponse, body: Mapping[str, Any], quirks: frozenset[Quirk]
) -> Quirk | None:
    """Return another way to offer the tools, or failing that, for how long to leave them out."""
    kind, words = complaint.make_error().kind, f"{complaint.param} {complaint.message}"
    if needs_responses(body, quirks):
        # A gateway may lack that route, and a restricted key the right to use it.
        if kind in {ErrorKind.NOT_FOUND, ErrorKind.AUTH}:
            return Quirk.NO_TOOLS
    elif kind == ErrorKind.REFUSED and "reasoning_effort" in words:
        if "reasoning_effort" in body:  # The model can't stop reasoning.
            return Quirk.TOOLS_BY_RESPONSES
        return Quirk.TOOLS_WITHOUT_REASONING
    # llama.cpp objects with a 500, and OpenRouter with a 404.
    if kind in {ErrorKind.REFUSED, ErrorKind.SERVER, ErrorKind.NOT_FOUND} and re.search(
        "tool|function", words
    ):
        botched = re.search("parse|parsing|failed", words)  # It takes tools, and the model erred.
        return Quirk.NO_TOOLS_THIS_TIME if botched else Quirk.NO_TOOLS
    return Quirk.NO_TOOLS_THIS_TIME if kind == ErrorKind.REFUSED else None


def _find_parameter_remedy(
    complaint: ErrorResponse, body: Mapping[str, Any], quirks: frozenset[Quirk]
) -> Quirk | None:
    kind = complaint.make_error().kind
    words = complaint.param if complaint.param in body else f"{complaint.param} {complaint.message}"
    names_cap = any(name in body and name in words for name in CAP_FIELDS)
    if kind == ErrorKind.TOO_LONG:
        # vLLM counts the cap against the context, and works out what fits when given none.
        counted = names_cap or "in the completion" in complaint.message
        return Quirk.NO_ROOM_FOR_CAP if counted and Quirk.NO_ROOM_FOR_CAP not in quirks else None
    bad_request = kind == ErrorKind.REFUSED and "content_" not in complaint.labels
    if bad_request and "prompt_cache_options" in body and "prompt_cache" in words:
        return Quirk.NO_CACHE_OPTIONS
    if bad_request and names_cap:
        return Quirk.NO_CAP if Quirk.OTHER_CAP_FIELD in quirks else Quirk.OTHER_CAP_FIELD
    if bad_request:
        for name, quirk in (
            ("temperature", Quirk.NO_TEMPERATURE),
            ("stream_options", Quirk.NO_STREAM_OPTIONS),
            ("stream", Quirk.NO_STREAM),
        ):
            if name in body and re.search(rf"\b{name}(ing)?\b", words):
                return quirk
    # llama.cpp reports a chat template's or a grammar's objection as its own error.
    if not bad_request and kind != ErrorKind.SERVER:
        return None
    if Quirk.PLAIN_TURNS not in quirks and _ROLES.search(f"{words} {complaint.message}"):
        return Quirk.PLAIN_TURNS
    # Servers word a refused schema in too many ways to match, so any bad request counts.
    if "response_format" in body and (bad_request or _JSON.search(words)):
        return Quirk.NO_JSON_MODE if Quirk.NO_SCHEMA in quirks else Quirk.NO_SCHEMA
    return None


def repair_surrogates(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _make_safe(text: str) -> str:
    """Return the text without secrets, and with a space in whatever could end or begin a turn."""
    return _CONTROL_TOKEN.sub(lambda m: f"{m[0][:-1]} {m[0][-1]}", redact(repair_surrogates(text)))


def _choose_cap_field(settings: ModelSettings, quirks: frozenset[Quirk]) -> str:
    old, new = CAP_FIELDS
    # OpenAI's reasoning models refuse the old name; Ollama silently ignores the new one.
    usual = settings.cap_field or (new if settings.is_openai else old)
    if Quirk.OTHER_CAP_FIELD in quirks:
        return new if usual == old else old
    return usual


def _mark_breakpoints(messages: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Mark where the prefixes end that a later request may repeat.

    Unasked, the service caches the whole prompt at a higher price, and reads it back only for a
    prompt that repeats all of it. Ours never do, as the last message holds what was recalled.
    """
    # A request may write four prefixes, and none may end in a message of the assistant's.
    eligible = [at for at, message in enumerate(messages[:-1]) if message["role"] != "assistant"]
    marked = list(messages)
    for at in {*eligible[:1], *eligible[-3:]}:
        text = {"type": "text", "text": messages[at]["content"]}
        part = text | {"prompt_cache_breakpoint": {"mode": "explicit"}}
        marked[at] = {"role": messages[at]["role"], "content": [part]}
    return marked


def _add_json_instruction(
    messages: list[ChatMessage], schema: Mapping[str, Any]
) -> list[ChatMessage]:
    """Put the schema in the prompt too: some servers ignore it, or hide it from the model."""
    ask = f"Answer with only a JSON object that fits this JSON Schema: {json.dumps(dict(schema))}"
    if messages and messages[0]["role"] == "system":
        ask, messages = f"{messages[0]['content']}\n\n{ask}", messages[1:]
    return [ChatMessage(role="system", content=ask), *messages]


def _flatten_roles(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Reduce the roles to user and assistant in turn, as strict chat templates demand."""
    turns: list[ChatMessage] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{message['content']}"
        else:
            turns.append(ChatMessage(role=role, content=message["content"]))
    return turns
