"""The site and the API, under uvicorn."""

import asyncio
import ipaddress
import socket
import threading

import uvicorn
from django.conf import settings
from django.core.signals import request_finished
from django.db import connection
from django.urls import get_resolver

from bot.access import people, tokens
from bot.chat import scheduler
from bot.core import polling, status
from bot.core.options import OPERATOR
from bot.core.states import ProcessState
from bot.events import LOCAL
from bot.operations import readiness
from config import address
from config.asgi import application
from config.serving import parent_watch, refresh


class QuietServer(uvicorn.Server):
    """Sets the Date header and looks for a stop signal once a second, and not ten times."""

    async def main_loop(self) -> None:
        while not await self.on_tick(0):
            await asyncio.sleep(polling.compute_wait(1))


def run(lifeline: int, descriptor: int) -> None:
    parent_watch.start(lifeline)
    refresh.start()
    # A request's thread ends with it, and its connection would stay open until garbage collection.
    request_finished.connect(lambda **_: connection.close(), weak=False)
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    get_resolver().check()  # Imports every view now, so that "ready" is true.
    _announce(*listener.getsockname()[:2])
    status.keep_alive("site")
    threading.Thread(target=_warm, name="warm", daemon=True).start()
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,  # Addresses hold search queries and sign-in links.
        server_header=False,
        ws_max_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        timeout_graceful_shutdown=parent_watch.GRACE_SECONDS - 3,
    )
    with scheduler.run_in_background(LOCAL):
        QuietServer(config).run([listener])


def _announce(host: str, port: int) -> None:
    """Allow the site's host, report it as ready, and print the operator's sign-in link."""
    bound, public = ipaddress.ip_address(host), address.parse_public_url()
    local_host = "127.0.0.1" if bound.is_unspecified else address.bracket_host(host)
    # Told to listen to the network but not by what name, the site answers to any. No link is
    # built from the Host header, so a forged one gains nothing.
    settings.ALLOWED_HOSTS = [
        *settings.ALLOWED_HOSTS,
        local_host if public or bound.is_loopback else "*",
    ]
    status.report(
        "site", ProcessState.READY, public[1] if public else f"http://{local_host}:{port}"
    )
    if bound.is_unspecified and not public:
        print("Links work only on this machine until ROSEMARY_URL gives the site's address.")
    operator = people.identify_local(OPERATOR, operator=True).person
    print(f"Sign in (works once): {tokens.issue_sign_in_link(operator)}")
    connection.close()


def _warm() -> None:
    readiness.warm_up(announce=True)
    connection.close()
