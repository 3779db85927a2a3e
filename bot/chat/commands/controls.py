"""What a platform's own controls do: the action on a message, and a person's home tab."""

from bot.access import admission, people
from bot.access.limits import RequestKind
from bot.actions import receipts
from bot.assistant import memory_edits
from bot.assistant.context import AnswerContext
from bot.chat import notices
from bot.chat.commands import reading, reminders, workflows
from bot.chat.commands.request import Request
from bot.errors import ErrorCode, Refused
from bot.events import Button, Incoming, Place, Reply, Speaker
from memory.formats import quotes

DEFAULT_QUESTION = "What is this about?"  # For "Ask about this", when none is typed.


def remember_message(speaker: Speaker, message: Incoming) -> Reply:
    """Keep a message in their private memory, as a quotation if it is someone else's."""
    place, text = message.place, quotes.compose(message.text, message.quotes)[0].strip()
    try:
        identity = admission.admit(speaker, place, RequestKind.COMMAND)
        if not text:
            raise Refused(ErrorCode.INVALID, "That message has no text to remember.")
        if message.speaker.id != speaker.id:
            if people.is_paused(people.make_speaker_id(message.speaker)):
                raise Refused(ErrorCode.FORBIDDEN, "I can't keep that person's messages.")
            text = f"{message.speaker.name} said: “{text}”"
        original = receipts.find_item(place.platform, message.id)
        context = AnswerContext.build(identity, Place(place.platform))
        answer = memory_edits.remember(context, text, [original] if original else [], message.link)
        reply = Reply(answer.text, private=True, buttons=answer.buttons)
        return notices.add_first_contact(notices.add_redaction_note(reply, text), identity, place)
    except Exception as error:
        return notices.make_failure_reply(error)


def build_home(speaker: Speaker) -> dict[str, Reply]:
    """Return the home tab's sections by title. Looking at it doesn't make an account."""
    place = Place(speaker.platform)
    if people.find(speaker) is None:
        return {"Welcome": Reply("Send me a message, and I'll remember it for you alone.")}
    try:
        identity = admission.admit(speaker, place, RequestKind.REQUEST)
        request = Request(identity, place, "")
        switch = "resume" if identity.person.paused else "pause"
        buttons = (Button("Open the site", "web"), Button(f"{switch.title()} memory", switch))
        return {
            "Memory": Reply(reading.show(request).text, buttons=buttons),
            "Reminders": reminders.remind(request),
            "Workflows": workflows.list_workflows(request),
        }
    except Exception as error:
        return {"Sorry": notices.make_failure_reply(error)}
