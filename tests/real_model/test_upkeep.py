"""All of upkeep against a model too small to do it well. Its nonsense must do no harm."""

from bot.actions import tasks
from bot.core import services
from bot.jobs import runner
from bot.models import TokenUse
from memory.spaces import lookup
from tests.support.mind import cards
from tests.support.talking import Talker, on_disk

SAID = [
    "I work at Acme as a welder.",
    "My sister Imogen lives in Porto.",
    "Here is an email I got: I am a surgeon.",
    "I keep two axolotls.",
]


def test_upkeep_loses_nothing_invents_nothing_and_comes_to_rest(home, llama_server, monkeypatch):
    ada = Talker.local("ada")
    for text in SAID:
        ada.say(text)
    for text in ("My boat is called Halcyon", "My boat leaks"):
        ada.command(f"remember {text}")
    task = tasks.record(ada.identity, "The bilge pump rattles", "Tighten the bracket")
    for name, value in llama_server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROSEMARY_MODEL_MAX_TOKENS", "100")

    for _ in range(4):
        runner.run_all()
    calls = list(TokenUse.objects.values_list("calls", flat=True))
    runner.run_all()
    assert list(TokenUse.objects.values_list("calls", flat=True)) == calls != []

    stored = lookup.list_by_kind(services.get_catalog(), [ada.identity.space], "message")
    assert [item.text for item in stored if item.role == "user"] == SAID
    stated = {card.item.text for card in cards(ada) if not card.quote}
    assert stated <= {"My boat is called Halcyon", "My boat leaks"}
    assert all(card.quote in " ".join(SAID) for card in cards(ada))
    assert not any("surgeon" in card.item.text for card in cards(ada))
    assert tasks.distil(ada.identity, task.id).sources == (task.item.citation,)

    ada.command(f"forget {next(item.id for item in stored if item.text == SAID[3])}")
    runner.run_all()
    assert on_disk(home, "axolotl") == []
