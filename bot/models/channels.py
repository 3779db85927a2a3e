"""Channels, and the questions and feedback that were heard in them."""

from django.db import models
from django.utils import timezone

from bot.events import Place
from bot.models.people import Identity
from memory import Space


class Channel(models.Model):
    """A channel with a space. Who can read it is asked of the platform each time."""

    path = models.CharField(primary_key=True, max_length=220)
    platform = models.CharField(max_length=20)
    team = models.CharField(max_length=100, db_index=True)
    channel = models.CharField(max_length=100)
    name = models.CharField(max_length=150, blank=True)
    listening = models.BooleanField(default=False)
    listening_since = models.DateTimeField(null=True)
    answering = models.BooleanField(default=False, db_default=False)  # Repeated questions, unasked.
    # It may hold messages that have no receipt.
    backfilled = models.BooleanField(default=False, db_default=False)
    team_name = models.CharField(max_length=150, blank=True, db_default="")

    @property
    def place(self) -> Place:
        return Place(self.platform, self.team, self.channel, name=self.name)

    @property
    def space(self) -> Space:
        return Space(self.path)


class HeardQuestion(models.Model):
    """A thread's question, heard where automatic answers are on. Its columns name items by id."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="questions")
    identity = models.ForeignKey(Identity, models.CASCADE)  # Who asked.
    thread = models.CharField(max_length=150)  # The platform's id of the message that opens it.
    item = models.CharField(max_length=100)
    earlier = models.JSONField(default=list)  # The same question's earlier askings in the channel.
    answer = models.CharField(max_length=100, blank=True)  # The earlier answer that was given.
    reply = models.CharField(max_length=100, blank=True, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("channel", "thread", name="one_question")]


class Feedback(models.Model):
    """What someone thought of a reply in a channel. Its columns name items by id."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="feedback")
    identity = models.ForeignKey(Identity, models.CASCADE)
    reply = models.CharField(max_length=100)
    question = models.CharField(max_length=100, blank=True)
    answer = models.CharField(max_length=100, blank=True, db_index=True)  # If it was automatic.
    helpful = models.BooleanField()
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("reply", "identity", name="one_feedback")]
