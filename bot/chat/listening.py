"""Messages that are not for the bot."""

from bot.access import admission, channels, people
from bot.actions import attachments, conversations
from bot.chat import leases, recording
from bot.events import Incoming, Sender, Trigger
from memory import Item


def overhear(incoming: Incoming) -> Item | None:
    """Store the message if its channel is listened to, and return it if this call did."""
    place, is_person = incoming.place, incoming.sender == Sender.PERSON
    if is_person and incoming.trigger == Trigger.THREAD:
        conversations.close_exchange(place)
    if incoming.empty or incoming.sender == Sender.SELF or not channels.is_listening(place):
        return None
    if people.is_paused(people.make_speaker_id(incoming.speaker)):
        return None  # Before admission, which would give an erased person an account.
    if not admission.serves(place):
        return None
    identity = admission.admit(incoming.speaker, place) if is_person else None
    leases.expect(place.platform, incoming.id, incoming.link, overheard=True)
    if not (incoming.kept and leases.claim(incoming)):
        return None
    space = channels.get_space(place)
    item = None
    if incoming.text.strip() or incoming.quotes:
        item = recording.record_message(incoming, identity, space)
    if identity:
        # Every picture in a busy channel would cost a model call that nobody asked for.
        attachments.read(incoming, identity, space, to_answer=False)
    return item
