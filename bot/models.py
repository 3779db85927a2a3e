"""What SQL owns: who is who, and bookkeeping. No column holds the text of a message."""

from enum import StrEnum

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from bot.events import Place, Speaker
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


class Token(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    identity = models.ForeignKey(Identity, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    created = models.DateTimeField(default=timezone.now)
    shared = models.BooleanField(default=False)  # Any of several linked identities may hold it.


class ModelKey(models.Model):
    identity = models.OneToOneField(Identity, models.CASCADE, primary_key=True)
    sealed = models.TextField()


class Setting(models.Model):
    """A group of the operator's settings, encrypted."""

    group = models.CharField(primary_key=True, max_length=40)
    sealed = models.TextField()
    saved = models.DateTimeField()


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
