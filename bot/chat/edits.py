"""Following edits and deletions made on a platform."""

from bot.actions import attachments, forgetting, receipts
from bot.chat import commands
from bot.events import Incoming
from bot.models import Person
from memory.formats import quotes
from memory.formats.secrets import redact
from memory.kinds import ItemKind, Role


def apply_edit(platform: str, message: str, incoming: Incoming) -> None:
    attachments.withdraw(attachments.list_removed(platform, message, incoming.attachments))
    item = receipts.find_item(platform, message)
    if item is None or item.role not in {Role.USER, Role.TOOL}:
        return
    text, details = quotes.compose(incoming.text, incoming.quotes)
    if item.kind == ItemKind.FACT:
        name, _, fact = (commands.parse_spoken(incoming.text) or "").partition(" ")
        text, details = fact.strip() if name == "remember" else "", {}
    if redact(text) == item.text:
        return
    paused = Person.objects.filter(identities=item.speaker, paused=True).exists()
    if paused and redact(incoming.text).strip() == item.text:
        return  # It only gained a link's preview.
    # The old words were withdrawn, even if the new ones may not be stored.
    if paused or not text.strip():
        forgetting.remove([item])
    else:
        forgetting.rewrite(item, text, details)


def apply_deletion(platform: str, message: str) -> None:
    attachments.withdraw(attachments.list_posted(platform, message))
    if item := receipts.find_item(platform, message):
        forgetting.remove([item])


def apply_file_deletion(platform: str, file: str) -> None:
    attachments.withdraw(attachments.list_by_file(platform, file))
