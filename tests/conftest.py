from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.fixtures.home",
    "tests.support.fixtures.imports",
    "tests.support.fixtures.people",
    "tests.support.fixtures.servers",
    "tests.support.fixtures.speed",
]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets that are not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
