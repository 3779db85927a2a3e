"""When each kind of job runs, and what follows it. `bot.jobs.handlers` says what it does."""

from dataclasses import dataclass
from datetime import timedelta

from bot.core import options
from bot.models import JobKind

# Discord doesn't say whether a server was deleted or the bot kicked.
DEPARTURE_GRACE = timedelta(days=7)


@dataclass(frozen=True)
class Policy:
    delay_seconds: float = 0  # Lets a burst of changes share one run.
    routine: bool = True  # Safe to do for any space at any time.
    leads_to: tuple[JobKind, ...] = ()  # Requested whenever it has done something.
    lease_seconds: float = 360  # Longer than it runs. After a kill, it is resumed this much later.


# In this order when all are run at once, as each may leave work for the next.
POLICIES = {
    JobKind.VISIT: Policy(routine=False),
    JobKind.ERASE: Policy(routine=False),
    JobKind.DEPART: Policy(DEPARTURE_GRACE.total_seconds(), routine=False),
    JobKind.IMPORT: Policy(),
    JobKind.BACKFILL: Policy(routine=False, lease_seconds=20),
    JobKind.INBOX: Policy(leads_to=(JobKind.DESCRIBE, JobKind.EMBED)),
    JobKind.DESCRIBE: Policy(5, leads_to=(JobKind.CONSOLIDATE, JobKind.EMBED)),
    JobKind.LEARN_IMPORT: Policy(leads_to=(JobKind.CONSOLIDATE, JobKind.EMBED)),
    JobKind.EXPIRE: Policy(60, leads_to=(JobKind.SCRUB,)),
    JobKind.RECORD: Policy(20, leads_to=(JobKind.EMBED,)),
    JobKind.REFLECT: Policy(20, leads_to=(JobKind.CONSOLIDATE, JobKind.EMBED)),
    JobKind.DISTIL: Policy(60, leads_to=(JobKind.EMBED,)),
    JobKind.CONSOLIDATE: Policy(leads_to=(JobKind.EMBED,)),
    JobKind.COMPACT: Policy(60, leads_to=(JobKind.EMBED, JobKind.EXPIRE)),
    JobKind.EMBED: Policy(),
    JobKind.SCRUB: Policy(20),
}
ROUTINE = [kind for kind, policy in POLICIES.items() if policy.routine]


def get_delay(kind: JobKind) -> timedelta:
    if kind == JobKind.CONSOLIDATE:
        return timedelta(minutes=options.get().consolidate_minutes)
    return timedelta(seconds=POLICIES[kind].delay_seconds)
