"""Imports and backfills."""

from enum import StrEnum

from django.db import models
from django.utils import timezone

from bot.models.channels import Channel
from bot.models.people import Identity


class ImportedChannel(models.Model):
    """What an export or the operator said of a channel. It holds until the platform says."""

    channel = models.OneToOneField(Channel, models.CASCADE, primary_key=True)
    importer = models.ForeignKey(Identity, models.SET_NULL, null=True)
    open = models.BooleanField(default=False)
    members = models.JSONField(default=list)  # Accounts.
    superseded = models.BooleanField(default=False)  # The platform has described it since.


class ImportState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNDONE = "undone"


class Import(models.Model):
    """One import of history, however many sittings it took."""

    id = models.CharField(primary_key=True, max_length=20)
    identity = models.ForeignKey(Identity, models.CASCADE, related_name="imports")
    source = models.CharField(max_length=64)  # A hash of the path and the team.
    state = models.CharField(max_length=20, default=ImportState.RUNNING.value)
    progress = models.FloatField(default=0)
    report = models.JSONField(default=dict)  # Counts.
    error = models.TextField(blank=True)
    trail = models.JSONField(default=dict)  # The spaces and ids that an undo needs.
    started = models.DateTimeField(default=timezone.now)
    sealed = models.TextField(blank=True, db_default="")  # The file's name, encrypted.
    learning = models.BooleanField(db_default=False)  # Its owner has asked to learn from it.

    class Meta:
        ordering = ["-started"]


class ImportOverlap(models.Model):
    """What an import found stored already, and inherits if what brought that is undone."""

    record = models.ForeignKey(Import, models.CASCADE, related_name="overlaps")
    space = models.CharField(max_length=220, db_index=True)
    hashes = models.BinaryField()  # Of ids, eight bytes each.

    class Meta:
        constraints = [models.UniqueConstraint("record", "space", name="one_overlap")]


class BackfillState(StrEnum):
    READING = "reading"
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"
    UNDOING = "undoing"
    UNDONE = "undone"


class Backfill(models.Model):
    """The reading of a channel's past, or of a gap that downtime left."""

    id = models.CharField(primary_key=True, max_length=20)  # It marks the messages, for an undo.
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="backfills")
    identity = models.ForeignKey(Identity, models.SET_NULL, null=True)  # Who asked for it.
    gap = models.BooleanField(default=False)
    since = models.DateTimeField(null=True)
    until = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=20, default=BackfillState.READING.value)
    cursor = models.TextField(blank=True)
    read = models.PositiveBigIntegerField(default=0)  # After an undo, how many that removed.
    read_to_cursor = models.PositiveBigIntegerField(default=0)
    added = models.PositiveBigIntegerField(default=0)
    failures = models.PositiveSmallIntegerField(default=0)  # In a row.
    problem = models.TextField(blank=True)
    untold = models.BooleanField(default=False)  # Its end is still to be announced.
    learning = models.BooleanField(default=False, db_default=False)  # A moderator agreed to it.
