"""The soak's team on each platform: what its people say, and a count of what came of it.

A message that must arrive somewhere holds a word of its own, such as `heard7slack`.
"""

import itertools
import re
from collections import Counter

from benchmarks.running import scenery
from tests.support.harness import wait_until

ROOMS = 5
LISTENED = 2  # Of those rooms.
PAST_THREADS = 10
PAST_MESSAGES = 2000


class Team:
    """Each scene is a generator that posts one message a step."""

    def __init__(self, people, dice):
        self.dice, self.numbers, self.due = dice, itertools.count(), Counter()
        self.people = itertools.cycle(dice.sample(people, len(people)))
        self.rooms = [self.add_channel(f"room-{number}") for number in range(ROOMS)]
        self.help, self.archive = self.add_channel("help"), self.add_channel("archive")
        self.scenes = {
            self.talk_by_dm(): 30,
            self.mention_in_rooms(): 15,
            self.mention_in_threads(): 24,
            self.chat_while_heard(): 19,
            self.repeat_questions(itertools.cycle(people)): 12,
        }
        self.write_past()

    def make_word(self, kind):
        return f"{kind}{next(self.numbers)}{self.name}"

    def say_something(self):
        next(self.dice.choices(list(self.scenes), self.scenes.values())[0])

    def run_command(self, channel, line):
        before = len(self.list_replies())
        self.post(self.moderator, channel, f"{self.tag} memory {line}")
        wait_until(lambda: len(self.list_replies()) > before)

    def set_up(self):
        for channel in [*self.rooms[:LISTENED], self.help, self.archive]:
            self.run_command(channel, "listen on")
        self.run_command(self.help, "answers on")

    def write_past(self):
        thread = None
        for number in range(PAST_MESSAGES):
            text = f"{scenery.make_remark(self.dice)} {self.make_word('past')}"
            message = self.post(next(self.people), self.archive, text, thread)
            step = number % (PAST_MESSAGES // PAST_THREADS)
            if step in (0, 20):
                thread = None if step else self.open_thread(message)

    def start_backfill(self):
        self.post(self.moderator, self.archive, f"{self.tag} memory backfill all")
        self.due["backfilled"] = PAST_MESSAGES

    def talk_by_dm(self):
        while True:
            self.due["answers"] += 1
            yield self.send_dm(next(self.people), scenery.make_remark(self.dice))

    def mention_in_rooms(self):
        while True:
            self.due["answers"] += 1
            text = f"{self.tag} {scenery.make_remark(self.dice)}"
            yield self.post(next(self.people), self.dice.choice(self.rooms), text)

    def mention_in_threads(self):
        """Ask in threads of rooms where the bot doesn't listen, so that it must read them live."""
        while True:
            room = self.dice.choice(self.rooms[LISTENED:])
            word = self.make_word("live")
            yield (opening := self.post(next(self.people), room, f"The door's code is {word}."))
            thread = self.open_thread(opening)
            self.due.update(["answers", "threads read live"])
            question = f"{self.tag} Is that right for {word.replace('live', 'door')}?"
            yield self.post(next(self.people), room, question, thread)

    def chat_while_heard(self):
        while True:
            text = f"{scenery.make_remark(self.dice)} {self.make_word('heard')}"
            if self.dice.random() < 0.2:
                text = f"Decision: use {self.make_word('chosen')} for {self.make_word('heard')}"
                self.due["decisions"] += 1
            self.due["overheard"] += 1
            yield self.post(next(self.people), self.dice.choice(self.rooms[:LISTENED]), text)

    def repeat_questions(self, people):
        """Have one person ask, another answer, and a third repeat the question before that one."""
        earlier = None
        while True:
            question = f"Where is the {self.make_word('topic')} handbook?"
            yield (asked := self.post(next(people), self.help, question))
            answer = f"It is in {self.make_word('shelf')}."
            yield self.post(next(people), self.help, answer, self.open_thread(asked))
            if earlier:
                self.due["automatic answers"] += 1
                yield self.post(next(people), self.help, earlier)
            earlier = question

    def count(self, stored, prompts):
        """Count what `due` does. A doubled message or answer counts twice."""

        def find(kind, text):
            return re.findall(rf"{kind}\d+{self.name}", text)

        replies = self.list_replies()
        said = "\n".join(item.text for item in stored if item.role == "user" and item.source_id)
        decided = "\n".join(item.text for item in stored if item.details.get("entry"))
        # A mention in the room shows a code too, so it counts only beside its thread's question.
        read_live = {
            word
            for prompt in prompts
            for word in find("live", prompt)
            if word.replace("live", "door") in prompt
        }
        return Counter(
            {
                "answers": sum(scenery.ANSWER.strip() in r and r[-1] != "…" for r in replies),
                "automatic answers": sum("Automatic answer." in reply for reply in replies),
                "threads read live": len(read_live),
                "overheard": len(find("heard", said)),
                "backfilled": len(find("past", said)),
                "decisions": len(find("chosen", decided)),
            }
        )


class DiscordTeam(Team):
    name = "discord"

    def __init__(self, discord, size, dice):
        self.discord, self.guild, self.tag = discord, discord.guild(), discord.bot.tag
        self.moderator = self.guild.owner
        super().__init__([self.guild.join(f"Person{number}") for number in range(size)], dice)

    def add_channel(self, name):
        return self.guild.channel(name)

    def send_dm(self, person, text):
        return person.dm(text)

    def post(self, person, channel, text, thread=None):
        return person.say(thread or channel, text)

    def open_thread(self, message):
        return message.start_thread("A thread")

    def list_replies(self):
        return [m.content for each in list(self.discord.channels.values()) for m in each.replies]


class SlackTeam(Team):
    name = "slack"

    def __init__(self, slack, size, dice):
        self.slack, self.tag, self.moderator = slack, f"<@{slack.bot}>", slack.user("Owner")
        self.members = [slack.user(f"Person{number}") for number in range(size)]
        super().__init__(self.members, dice)

    def add_channel(self, name):
        return self.slack.channel(name, [self.moderator, *self.members])

    def send_dm(self, person, text):
        return self.slack.dm(person, text)

    def post(self, person, channel, text, thread=None):
        return self.slack.say(person, channel, text, thread or "")

    def open_thread(self, message):
        return message.ts

    def list_replies(self):
        posts = list(self.slack.posts)
        return [post.text for post in posts if post.user == self.slack.bot and not post.deleted]
