"""A kill in the middle of a run, for tests that restart a server anyway."""

import signal
import threading
from contextlib import contextmanager

from tests.support.harness import alive, wait_until
from tests.support.standins.model import Use, read_question

STEPS = "1. Write alpha\n2. Write beta\n3. Write gamma"


def kill(server):
    family = [server.process, *server.descendants()]
    for process in family:
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not alive(family))


@contextmanager
def killed_mid_run(server, model, person, command):
    """The block starts the server again. The run must then finish, and a reminder come once."""
    asked, killed, usual = [], threading.Event(), model.reply

    def reply(body):
        words = read_question(body).split()
        if words[-1] == "poem":
            return Use("save_workflow", name="poem", steps=STEPS)
        if words[0] != "Write":
            return usual
        asked.append(words[1])
        if words[1] == "beta":
            killed.wait(60)
        return f"Wrote {words[1]}."

    def shown(words):
        return [text for text in person.shown() if words in text]

    model.reply = reply
    person.say("Save this as my poem")
    wait_until(lambda: shown("Saved the workflow"))
    command("run", "poem in 1 second")
    wait_until(lambda: "beta" in asked)
    command("remind", "in 3 seconds to stretch")
    kill(server)
    killed.set()
    yield
    (result,) = wait_until(lambda: shown("Wrote gamma"))
    assert "Wrote alpha.\n\nWrote beta." in result
    assert asked == ["alpha", "beta", "beta", "gamma"]
    assert len(wait_until(lambda: shown("Reminder:"))) == 1
    model.reply = usual
