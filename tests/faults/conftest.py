import pytest

from tests.support.talking import Talker


@pytest.fixture
def ada(home):
    return Talker.local("Ada")
