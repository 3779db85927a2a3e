"""Jobs, reminders and runs that are waiting."""

from enum import StrEnum

from django.db import models
from django.utils import timezone

from bot.events import Place
from bot.models.people import Identity


class JobKind(StrEnum):
    """The values are stored, and label the metrics."""

    VISIT = "visit"
    ERASE = "erase"
    DEPART = "depart"
    IMPORT = "import"
    BACKFILL = "backfill"
    INBOX = "inbox"
    DESCRIBE = "describe"
    LEARN_IMPORT = "study"
    EXPIRE = "expire"
    RECORD = "record"
    REFLECT = "reflect"
    DISTIL = "distil"
    CONSOLIDATE = "consolidate"
    COMPACT = "compact"
    EMBED = "embed"
    SCRUB = "scrub"


class Job(models.Model):
    """Work that a space is waiting for. However often it is requested, there is one row."""

    kind = models.CharField(max_length=40, db_column="chore")
    space = models.CharField(max_length=220)
    due = models.DateTimeField(null=True, db_index=True)  # None once it has been set aside.
    requests = models.PositiveBigIntegerField(default=0)
    leased_until = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        db_table = "bot_work"
        constraints = [models.UniqueConstraint("kind", "space", name="one_chore")]


class ScheduledKind(StrEnum):
    """Each value names the folder of its files."""

    REMINDER = "reminders"
    RUN = "checkpoints"
    CONFIRMATION = "offers"
    POST = "posts"
    RETRACTION = "retractions"  # It has only ids, and so no file.


class RunState(StrEnum):
    """Only a run has a state."""

    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    FAILED = "failed"
    DONE = "done"
    CANCELLED = "cancelled"


class ScheduledItem(models.Model):
    """When and for whom the assistant has something to do. Its words are in a file of the space."""

    id = models.CharField(primary_key=True, max_length=40)
    kind = models.CharField(max_length=20)
    identity = models.ForeignKey(Identity, models.CASCADE, related_name="scheduled_items")
    space = models.CharField(max_length=220)
    platform = models.CharField(max_length=20)
    team = models.CharField(max_length=100, blank=True)
    channel = models.CharField(max_length=100, blank=True)
    thread = models.CharField(max_length=150, blank=True)
    state = models.CharField(max_length=20, blank=True)
    due = models.DateTimeField(null=True, db_index=True)
    leased_until = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    # Its words went with something that was forgotten, and its owner has yet to be told.
    lost = models.BooleanField(default=False, db_index=True)
    awaiting = models.DateTimeField(null=True)  # Until then, their next message here answers it.
    data = models.JSONField(default=dict)  # Its kind's payload: ids and times.
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "bot_errand"

    @property
    def place(self) -> Place:
        """Where what comes of it is said."""
        return Place(self.platform, self.team, self.channel, self.thread)
