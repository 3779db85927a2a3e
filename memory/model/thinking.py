"""Removes a model's inline reasoning from text that arrives in pieces."""

import re

_NAMES = ("think", "thinking", "thought")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile("|".join(_TAGS))


class ThinkingFilter:
    def __init__(self) -> None:
        self._buffer = ""
        self._closing_tag = ""
        self._first = ""
        self._backticks = 0

    def feed(self, piece: str) -> str:
        """Return the text that is now known to be part of the answer."""
        text, visible, position = self._buffer + piece, "", 0
        for match in _TAG.finditer(text):
            before, tag, position = text[position : match.start()], match[0], match.end()
            if self._closing_tag:
                if tag == self._closing_tag:
                    self._closing_tag = ""
            elif self._is_quoting(visible + before):
                visible += before + tag
            elif tag.startswith("</"):
                # Some chat templates open the block themselves, so only its end arrives.
                visible = visible + before if self._first else ""
            else:
                visible += before
                self._closing_tag = f"</{tag[1:]}"
        rest = text[position:]
        tail = rest[rest.rfind("<") :] if "<" in rest else ""
        self._buffer = tail if any(tag.startswith(tail) for tag in _TAGS) else ""
        if not self._closing_tag:
            visible += rest.removesuffix(self._buffer)
        return self._release(visible)

    def finish(self) -> str:
        """Return what was held back in case it began a tag."""
        buffered, self._buffer = self._buffer, ""
        return "" if self._closing_tag else self._release(buffered)

    def _is_quoting(self, unreleased: str) -> bool:
        """Return whether we are in code or JSON, where a tag is part of the answer."""
        first = self._first or unreleased.lstrip()[:1]
        return first == "{" or (self._backticks + unreleased.count("`")) % 2 == 1

    def _release(self, text: str) -> str:
        if not self._first:
            text = text.lstrip()
            self._first = text[:1]
        self._backticks += text.count("`")
        return text
