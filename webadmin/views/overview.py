"""What is known, at a glance."""

from datetime import datetime, time, timedelta

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from bot.actions import facts, recall, sessions
from bot.operations import setup
from webadmin import charts
from webadmin.views.sessions import build_rows
from webadmin.visitor import PageRequest, require_sign_in

DAYS = 30
RECENT = 5
TIERS = {
    "short": "Short term: messages in open sessions",
    "medium": "Medium term: facts that can fade",
    "long": "Long term: facts that last",
}


@require_sign_in()
def show_overview(request: PageRequest) -> HttpResponse:
    reach = request.visitor.reach
    stats = recall.get_stats(reach)
    today = datetime.combine(timezone.localdate(), time(), timezone.get_current_timezone())
    edges = [today + timedelta(days=step) for step in range(1 - DAYS, 2)]
    daily = recall.count_activity(reach, edges)
    recent, total = sessions.list_sessions(reach, sessions.Filter(), 0, RECENT)
    known = facts.list_current(reach)
    tiers = facts.count_tiers(reach)
    context = {
        "stats": stats,
        "empty": not any(stats.kinds.values()),
        "unconfigured": setup.is_unconfigured(),
        "days": charts.build_daily_bars(dict(zip(edges, daily, strict=False))),
        "lately": sum(daily),
        "tiers": charts.build_bars({name: tiers[tier] for tier, name in TIERS.items()}),
        "sessions": build_rows(reach, recent),
        "total": total,
        "cards": facts.make_cards(reach, known[:RECENT]),
        "memories": len(known),
    }
    template = "overview/live.html" if request.htmx else "overview/page.html"
    return render(request, template, context)
