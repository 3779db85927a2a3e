import pytest

from memory.model import ModelError

HELLO = [{"role": "user", "content": "Hello"}]
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def failure(model, messages=HELLO, **options):
    """The text that a stream gave before it failed, and the error."""
    pieces = []
    with pytest.raises(ModelError) as caught:
        pieces.extend(model.stream(messages, **options))
    return "".join(pieces), caught.value
