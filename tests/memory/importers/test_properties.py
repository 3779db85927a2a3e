"""The parsers, on generated input."""

import io
import json
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.documents import splitting
from memory.errors import InvalidInput
from memory.importers import detection, json_stream
from memory.importers.bundle import Bundle, DamagedFile, Entry
from memory.model import estimate_tokens
from tests.support.exports import SAMPLES, encoded

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=30)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


def entry(path, data):
    return Entry(path, len(data), lambda: io.BytesIO(data))


@SEEDED
@given(st.lists(VALUES, max_size=5), st.integers(1, 40), st.booleans(), st.data())
def test_streamed_json_is_the_same_wherever_the_chunks_fall(values, chunk, ascii, data):
    written = json.dumps(values, ensure_ascii=ascii).encode()

    def read(content):
        with json_stream.open_scanner(entry("a.json", content)) as scanner:
            return list(scanner.read_elements())

    with mock.patch.object(json_stream, "CHUNK_CHARS", chunk):
        assert read(written) == values
        with pytest.raises(DamagedFile):
            read(written[: data.draw(st.integers(0, len(written) - 1))])


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.mark.parametrize("format", SAMPLES)
@SEEDED
@given(data=st.data())
def test_any_field_may_hold_anything(format, data):
    files = deepcopy(SAMPLES[format])
    for _ in range(2):
        parent, key = data.draw(st.sampled_from(list(slots(files))))
        parent[key] = data.draw(VALUES)
    bundle = Bundle([entry(name, encoded(content)) for name, content in files.items()])
    with suppress(InvalidInput):
        for record in detection.detect(bundle).read(bundle, Counter()):
            for said in getattr(record, "messages", ()):
                assert said.text.strip()
                assert all(isinstance(field, str) for field in (said.id, said.author, said.link))


PIECES = st.sampled_from(
    ["# Title\n", "```\n", "\n\n", "word " * 90, "京都" * 200, "x" * 900, ". "]
)


@pytest.mark.parametrize("split", [splitting.split_by_heading, splitting.split_by_line])
@SEEDED
@given(st.lists(PIECES | st.text(max_size=20), max_size=12).map("".join))
def test_splitting_loses_only_space_and_every_part_fits(split, text):
    parts = [part.text for part in split(text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(0 < estimate_tokens(part) <= splitting.PART_TOKENS for part in parts)
