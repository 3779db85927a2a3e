from datetime import timedelta

import pytest
from django.utils import timezone

from bot.chat import scheduler
from tests.chat.conftest import ada, bo, general  # noqa: F401


@pytest.fixture
def later(monkeypatch):
    """Move the errands' clock on, do what is then due on Slack, and return what was sent."""
    now, ahead = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: now() + ahead[0])

    def later(send=None, **span):
        ahead[0] += timedelta(**span)
        sent = []
        scheduler.tick("slack", send or (lambda place, _, reply, __: sent.append((place, reply))))
        return sent

    return later
