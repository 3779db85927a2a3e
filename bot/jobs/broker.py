"""django-q's queue in SQL, made cheap to poll while it is empty."""

import time
from typing import Any

from django.db import close_old_connections
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

from bot.core import polling, sql

_fetch_waiting = sql.prepare(
    lambda now: OrmQ.objects.filter(key=Conf.CLUSTER_NAME, lock__lt=now).values("pk")[:1]
)


class Broker(ORM):  # type: ignore[misc]
    def dequeue(self) -> Any:
        close_old_connections()
        if _fetch_waiting():
            return super().dequeue()
        time.sleep(polling.compute_wait(Conf.POLL))
        return None
