"""Following edits and deletions made on a platform."""

from bot.actions import attachments, forgetting, receipts
from bot.chat import commands
from bot.models import Person
from memory.formats.secrets import redact
from memory.kinds import ItemKind, Role


def apply_edit(platform: str, message: str, text: str) -> None:
    item = receipts.find_item(platform, message)
    if item is None or item.role != Role.USER:
        return
    if item.kind == ItemKind.FACT:
        name, _, fact = (commands.parse_spoken(text) or "").partition(" ")
        text = fact.strip() if name == "remember" else ""
    if redact(text) == item.text:
        return
    # The old words were withdrawn, even if the new ones may not be stored.
    paused = Person.objects.filter(identities=item.speaker, paused=True).exists()
    if paused or not text.strip():
        forgetting.remove([item])
    else:
        forgetting.rewrite(item, text)


def apply_deletion(platform: str, message: str) -> None:
    attachments.forget(platform, message)
    if item := receipts.find_item(platform, message):
        forgetting.remove([item])
