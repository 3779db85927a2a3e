"""A session that someone has reopened."""

from datetime import timedelta

from django.utils import timezone

from bot.core import services
from memory.upkeep import compaction


def test_it_stays_open_until_it_is_archived_or_goes_idle_after_a_new_message(ada):
    def add(at):
        ada("POST", f"/sessions/{id}/messages", {"role": "user", "content": "Hi", "at": str(at)})

    def is_archived_by_upkeep():
        compaction.compact(services.get_catalog(), ada.identity.space, None, idle=timedelta(-1))
        return ada("GET", f"/sessions/{id}")["archived"]

    id = ada("POST", "/sessions", {"title": "Boats"})["id"]
    add(timezone.now() - timedelta(days=9))
    assert is_archived_by_upkeep()
    ada.submit(f"/sessions/{id}/archive/", archived="no")
    ada.submit(f"/sessions/{id}/compact/")
    assert not is_archived_by_upkeep()
    assert ada("POST", f"/sessions/{id}/archive")["archived"]
    assert ada("PATCH", f"/sessions/{id}", {"archived": False})["title"] == "Boats"
    assert not is_archived_by_upkeep()
    add(timezone.now() + timedelta(minutes=1))
    assert is_archived_by_upkeep()
