"""Who is who, and how they prove it."""

from enum import StrEnum

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from bot.events import Speaker
from memory import Space


class Person(AbstractBaseUser):
    """A human, with one identity or several linked ones."""

    username = models.CharField(max_length=150, unique=True, null=True)
    paused = models.BooleanField(default=False)
    paused_at = models.DateTimeField(null=True)  # With `resumed_at`, the last pause.
    resumed_at = models.DateTimeField(null=True)
    noticed = models.BooleanField(default=False)  # Has been told what is stored.

    USERNAME_FIELD = "username"
    objects = BaseUserManager()

    def __str__(self) -> str:
        return self.main.name

    @property
    def main(self) -> "Identity":
        """The identity that acts for them on the site: the oldest."""
        return self.identities.all()[0]

    @property
    def has_password(self) -> bool:
        return bool(self.username) and self.has_usable_password()

    @property
    def operator(self) -> bool:
        return self.identities.filter(operator=True).exists()


class Identity(models.Model):
    """An account on one platform. Its space and its rights go with it when it is unlinked."""

    id = models.CharField(primary_key=True, max_length=100)  # Names its folder and its words.
    person = models.ForeignKey(Person, models.CASCADE, related_name="identities")
    platform = models.CharField(max_length=20)
    realm = models.CharField(max_length=100, blank=True)
    account = models.CharField(max_length=150)
    name = models.CharField(max_length=150)
    operator = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    timezone = models.CharField(max_length=80, blank=True)

    class Meta:
        ordering = ["created", "id"]

    @property
    def space(self) -> Space:
        return Space.person(self.id)

    @property
    def speaker(self) -> Speaker:
        return Speaker(self.platform, self.account, self.name, self.realm, self.timezone)


class KeptPause(models.Model):
    """The pause of someone who was erased, without which a listened channel would store them."""

    id = models.CharField(primary_key=True, max_length=100)  # The id that their identity had.


class Mute(models.Model):
    """Someone's refusal of another person's reminders."""

    receiver = models.ForeignKey(Identity, models.CASCADE, related_name="mutes")
    sender = models.CharField(max_length=100, blank=True)  # An identity's id, or "" for everyone.

    class Meta:
        constraints = [models.UniqueConstraint("receiver", "sender", name="one_mute")]


class Token(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    identity = models.ForeignKey(Identity, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    created = models.DateTimeField(default=timezone.now)
    shared = models.BooleanField(default=False)  # Any of several linked identities may hold it.


class ModelKey(models.Model):
    identity = models.OneToOneField(Identity, models.CASCADE, primary_key=True)
    sealed = models.TextField()


class CodePurpose(StrEnum):
    SIGN_IN = "sign-in"
    LINK = "link"
    INVITE = "invite"


class Code(models.Model):
    """A secret that works once, to sign in, to link two identities or to join as a new person."""

    digest = models.CharField(primary_key=True, max_length=64)
    purpose = models.CharField(max_length=20)
    person = models.ForeignKey(Person, models.CASCADE, related_name="codes")
    expires = models.DateTimeField()
    invitee = models.CharField(max_length=150, blank=True, db_default="")  # Whom `person` invites.
