"""What became of the platforms' messages."""

from enum import StrEnum

from django.db import models
from django.utils import timezone


class Presence(models.Model):
    """When a platform's bot was connected, from which it knows what it has missed."""

    platform = models.CharField(primary_key=True, max_length=20)
    first = models.DateTimeField(default=timezone.now)
    seen = models.DateTimeField(default=timezone.now)
    returned = models.DateTimeField(default=timezone.now)
    unanswered = models.DateTimeField(null=True)  # Calls since then are still to be looked for.


class Conversation(models.Model):
    """Which session a DM, a channel or a thread is in."""

    space = models.CharField(max_length=220)
    thread = models.CharField(max_length=150)
    session = models.CharField(max_length=100, blank=True)
    answer = models.CharField(max_length=100, blank=True)  # The id of the last reply.
    updated = models.DateTimeField(default=timezone.now, db_index=True)
    # Whom the bot last answered, until someone else speaks, and whether others had spoken before.
    partner = models.CharField(max_length=100, blank=True, db_default="")
    shared = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint("space", "thread", name="one_conversation")]


class Receipt(models.Model):
    """A platform's message that was handled, and the item that it became, if any."""

    platform = models.CharField(max_length=20)
    message = models.CharField(max_length=150)
    space = models.CharField(max_length=220, blank=True)
    item = models.CharField(max_length=100, blank=True)
    answer = models.CharField(max_length=100, blank=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    # While it is unfinished: when another process may take it over, and what that one needs.
    due = models.DateTimeField(null=True, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    link = models.CharField(max_length=300, blank=True)
    draft = models.CharField(max_length=150, blank=True)
    late = models.BooleanField(default=False, db_default=False)  # It came while the bot was away.
    # A file's receipt is named "MESSAGE#NUMBER", keeps its link, and has the platform's id for it.
    file = models.CharField(max_length=100, blank=True, db_default="", db_index=True)
    overheard = models.BooleanField(db_default=False)  # So an edit may yet call on the bot.

    class Meta:
        constraints = [models.UniqueConstraint("platform", "message", name="one_receipt")]


class LiveUse(models.Model):
    """A message, or a part of its file, that a reply used and that was not stored."""

    item = models.CharField(max_length=100, primary_key=True)  # The id by which replies cite it.
    space = models.CharField(max_length=220, db_index=True)
    platform = models.CharField(max_length=20)
    message = models.CharField(max_length=150, db_index=True)
    file = models.CharField(max_length=100, blank=True, db_index=True)
    speaker = models.CharField(max_length=100, db_index=True)
    link = models.CharField(max_length=300, blank=True)
    digest = models.CharField(max_length=16)  # Of its words, to tell an edit that changes them.
    at = models.DateTimeField(default=timezone.now, db_index=True)


class WithdrawalKind(StrEnum):
    MESSAGE = "message"
    FILE = "file"
    EDIT = "edit"


class Withdrawal(models.Model):
    """A deletion or an edit on a platform. It is kept for a while after it is done."""

    platform = models.CharField(max_length=20)
    kind = models.CharField(max_length=20)
    subject = models.CharField(max_length=150)  # The platform's id of the message or the file.
    done = models.BooleanField(default=False, db_index=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("platform", "subject", "kind", name="one_withdrawal")
        ]
