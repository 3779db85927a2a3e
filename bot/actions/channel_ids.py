"""Following a channel to a new id, which Slack gives a private one when it is first shared."""

import logging

from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Replace

from bot.events import Place
from bot.models import Channel, LiveUse, Receipt, ScheduledItem, Withdrawal

log = logging.getLogger(__name__)

# Each holds a message's id, which is "CHANNEL:TS".
_MESSAGE_IDS = ((Receipt, "message"), (LiveUse, "message"), (Withdrawal, "subject"))


@transaction.atomic
def follow_change(place: Place, new: str) -> None:
    """Point the channel's space, its schedule and its messages' receipts at the new id."""
    team = {"platform": place.platform, "team": place.team}
    if Channel.objects.filter(**team, channel=new).exists():
        if Channel.objects.filter(**team, channel=place.channel).exists():
            log.warning("Channel %s is now %s, which has a memory of its own.", place.channel, new)
        return
    for table in (Channel, ScheduledItem):
        table.objects.filter(**team, channel=place.channel).update(channel=new)
    before, after = f"{place.channel}:", f"{new}:"
    for model, column in _MESSAGE_IDS:
        rows = model.objects.filter(platform=place.platform, **{f"{column}__startswith": before})
        rows.update(**{column: Replace(column, Value(before), Value(after))})
