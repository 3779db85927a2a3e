import pytest

from tests.support.harness import Rosemary


@pytest.fixture
def rosemary(tmp_path):
    return Rosemary(tmp_path / "home")
