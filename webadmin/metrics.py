"""What Prometheus scrapes, with an operator's token."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bot.operations import metrics
from webadmin.api.auth import Bearer


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    return HttpResponse(metrics.render(Bearer()(request)), CONTENT_TYPE_PLAIN_0_0_4)
