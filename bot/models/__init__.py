"""What SQL owns: who is who, and bookkeeping. No column holds the text of a message."""

from bot.models.channels import Channel, Feedback, HeardQuestion
from bot.models.history import (
    Backfill,
    BackfillState,
    Import,
    ImportedChannel,
    ImportOverlap,
    ImportState,
)
from bot.models.messages import Conversation, LiveUse, Presence, Receipt, Withdrawal, WithdrawalKind
from bot.models.operations import (
    FailedAnswer,
    Installation,
    ProcessStatus,
    Purge,
    RateLimit,
    Setting,
    TokenPurpose,
    TokenUse,
    Total,
)
from bot.models.people import Code, CodePurpose, Identity, KeptPause, ModelKey, Mute, Person, Token
from bot.models.work import Job, JobKind, RunState, ScheduledItem, ScheduledKind

__all__ = [
    "Backfill",
    "BackfillState",
    "Channel",
    "Code",
    "CodePurpose",
    "Conversation",
    "FailedAnswer",
    "Feedback",
    "HeardQuestion",
    "Identity",
    "Import",
    "ImportOverlap",
    "ImportState",
    "ImportedChannel",
    "Installation",
    "Job",
    "JobKind",
    "KeptPause",
    "LiveUse",
    "ModelKey",
    "Mute",
    "Person",
    "Presence",
    "ProcessStatus",
    "Purge",
    "RateLimit",
    "Receipt",
    "RunState",
    "ScheduledItem",
    "ScheduledKind",
    "Setting",
    "Token",
    "TokenPurpose",
    "TokenUse",
    "Total",
    "Withdrawal",
    "WithdrawalKind",
]
