"""Scripting the model, and pressing a reply's buttons."""

import re

from bot.actions import pages


def in_turn(*replies):
    """For `model_server.reply`. The last is repeated."""
    left = list(replies)

    def reply(body):
        next_one = left.pop(0) if left[1:] else left[0]
        return next_one(body) if callable(next_one) else next_one

    return reply


def last_message(body):
    return body["messages"][-1]["content"]


def citing(words, text):
    """For `model_server.reply`: the text, with {} as the number of the record with those words."""

    def reply(body):
        number = re.search(rf"^\[(\d+)\] .*{words}", last_message(body), re.MULTILINE)[1]
        return text.replace("{}", number)

    return reply


def program(code):
    return f"```python\n{code}\n```"


def press(talker, reply, label, place=None):
    (command,) = [button.command for button in reply.buttons if button.label == label]
    return talker.command(command, place)


def save(talker, name, *steps, space=None):
    body = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    pages.save_workflow(talker.identity, name, body, space)


def run_id(reply):
    return reply.buttons[-1].command.split()[-1]
