"""The installation's settings, limits, use and health."""

from enum import StrEnum

from django.db import models
from django.utils import timezone


class Setting(models.Model):
    """A group of the operator's settings, encrypted."""

    group = models.CharField(primary_key=True, max_length=40)
    sealed = models.TextField()
    saved = models.DateTimeField()


class RateLimit(models.Model):
    """A rate limit, as the time by which the requests made so far will have been paid off."""

    key = models.CharField(primary_key=True, max_length=200)
    paid_at = models.FloatField(default=0)

    class Meta:
        db_table = "bot_allowance"


class ProcessStatus(models.Model):
    """The last word from the site, the jobs or a bot."""

    name = models.CharField(primary_key=True, max_length=40)
    state = models.CharField(max_length=20)
    detail = models.TextField(blank=True)
    since = models.DateTimeField(default=timezone.now)
    last_event = models.DateTimeField(null=True)
    overhears = models.BooleanField(null=True)  # A bot is shown what isn't addressed to it.
    heartbeat = models.DateTimeField(null=True)

    class Meta:
        db_table = "bot_part"


class FailedAnswer(models.Model):
    """That someone got an error in place of a whole answer. It is kept for a day or two."""

    at = models.DateTimeField(default=timezone.now, db_index=True)


class TokenPurpose(StrEnum):
    CHAT = "chat"
    UPKEEP = "upkeep"


class TokenUse(models.Model):
    """The model's tokens on one day, in UTC."""

    day = models.DateField()
    identity = models.CharField(max_length=100, blank=True)
    team = models.CharField(max_length=100, blank=True)  # Its folder's name.
    purpose = models.CharField(max_length=20)
    calls = models.PositiveBigIntegerField(default=0)
    input = models.PositiveBigIntegerField(default=0)
    output = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint("day", "identity", "team", "purpose", name="one_token_use")
        ]


class Installation(models.Model):
    """The one row by which machines that share a database know that they share a key."""

    key_mark = models.CharField(max_length=64)


class Purge(models.Model):
    """The last time that a person or team forgot something, for the other machines' caches."""

    tenant = models.CharField(primary_key=True, max_length=110)
    at = models.DateTimeField(db_index=True)


class Total(models.Model):
    """One series of a metric, summed over every process that has ever run."""

    series = models.CharField(primary_key=True, max_length=150)
    value = models.FloatField(default=0)
