"""The model's tokens, as an operator sees them."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import F, Sum
from django.utils import timezone

from bot.access import budgets, rights
from bot.models import Identity, TokenUse
from bot.operations import labels

DAYS = 30
TOP_SPENDERS = 3  # Of people, and of teams.


@dataclass(frozen=True)
class Share:
    payer: str
    used: int
    budget: int  # 0 for none.


@dataclass(frozen=True)
class Spending:
    daily: dict[date, int]
    today: list[Share]  # Overall, and then the heaviest teams and people.


def get_spending(identity: Identity) -> Spending:
    rights.require_operator(identity)
    today = timezone.now().date()
    limits = budgets.get_limits()
    used = Sum(F("input") + F("output"))
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    daily = dict(TokenUse.objects.filter(day__gte=days[0]).values_list("day").annotate(used=used))
    rows = TokenUse.objects.filter(day=today)
    teams = rows.exclude(team="").values_list("team").annotate(used=used).order_by("-used")
    speakers = dict(rows.values_list("identity").annotate(used=used))
    people: dict[int, Share] = {}
    for each in Identity.objects.filter(id__in=list(speakers)):
        so_far = people.get(each.person_id, Share(each.name, 0, limits["person"]))
        people[each.person_id] = Share(so_far.payer, so_far.used + speakers[each.id], so_far.budget)
    names = labels.name_teams()
    return Spending(
        {day: daily.get(day, 0) for day in days},
        [
            Share("Overall", daily.get(today, 0), limits["overall"]),
            *(
                Share(names.get(team, "An erased team"), count, limits["team"])
                for team, count in teams[:TOP_SPENDERS]
            ),
            *sorted(people.values(), key=lambda share: -share.used)[:TOP_SPENDERS],
        ],
    )
