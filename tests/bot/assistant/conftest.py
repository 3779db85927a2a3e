import pytest


@pytest.fixture
def eng(team, ada, bo):
    place = team.channel("eng", ada, bo)
    ada.command("listen on", place)
    return place
