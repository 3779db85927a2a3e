import itertools

import pytest

from bot.access import people
from bot.actions import recall
from bot.actions.imports import run
from bot.core import services
from memory.spaces import lookup
from tests.imports.exports import encoded, zipped


@pytest.fixture
def me(home):
    return people.identify_local("me", operator=True)


@pytest.fixture
def saved(tmp_path):
    """Write files as a ZIP or a folder, and return its path."""
    numbers = itertools.count()

    def save(files, packed=True):
        path = tmp_path / f"download-{next(numbers)}"
        if packed:
            path.write_bytes(zipped(files))
        for name, content in () if packed else files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(encoded(content))
        return path

    return save


@pytest.fixture
def bring(me, saved):
    return lambda files, **options: run.start(me, saved(files), **options)


@pytest.fixture
def found(me):
    return lambda words, who=me: [hit.item for hit in recall.search(who, words)]


@pytest.fixture
def stored(me):
    return lambda kind="message", who=me: lookup.of_kind(services.get_catalog(), [who.space], kind)
