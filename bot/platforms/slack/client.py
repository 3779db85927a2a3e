"""The Socket Mode connection."""

import asyncio
import logging
import re
import time
import traceback
from contextlib import suppress
from typing import Any

from django.db import DatabaseError
from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.socket_mode.request import SocketModeRequest

from bot.access import platforms
from bot.access.directory import Unreachable
from bot.chat import dispatch, recovery, resync, scheduler
from bot.core import status
from bot.core.states import ProcessState
from bot.platforms.slack import api, setup
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.controls import Controls
from bot.platforms.slack.directory import SlackDirectory
from bot.platforms.slack.history import SlackHistory
from bot.platforms.slack.inbound import Inbound
from bot.platforms.slack.outlet import Chat
from bot.platforms.slack.shortcuts import Shortcuts
from bot.platforms.slack.translation import Translator
from bot.platforms.slack.workspace import Workspace

log = logging.getLogger(__name__)

ACK_SECONDS = 2
WATCH_SECONDS = 5
PATIENCE_SECONDS = 60  # How long the SDK may try to connect before we check the tokens again.
LONGEST_PAUSE = 60
RECHECK_SECONDS = 0.2  # `Inbound.recheck` keeps to the rate itself.

# Bolt warns of settings that we chose on purpose, and at debug level logs whole messages.
_bolt_log = logging.getLogger(f"{__name__}.bolt")
_bolt_log.setLevel(logging.ERROR)


async def run() -> None:
    pause = 1
    while True:
        try:
            await _serve()
            pause = 1
        except Unreachable as error:
            await dispatch.call(
                status.report, PLATFORM, ProcessState.CONNECTING, f"{error}; trying again."
            )
            pause = min(pause * 2, LONGEST_PAUSE)
        await asyncio.sleep(pause)


async def _serve() -> None:
    """Check both tokens, then serve until the connection or a token is in doubt."""
    setup.check_command_name()
    client = api.make_web_client()
    api.get_token("SLACK_APP_TOKEN")  # That it is missing can be said with no network.
    installation = await api.threads.call(api.identify, client)
    url = await api.threads.call(api.fetch_socket_url)
    workspace = Workspace(client)
    workspace.installation = installation
    chat = Chat(api.get_token("SLACK_BOT_TOKEN"))
    revoked = asyncio.Event()
    translator = Translator(workspace)
    inbound, history = Inbound(translator, chat), SlackHistory(translator)
    app, controls = _build_app(chat, installation, inbound, revoked), Controls(inbound, chat)
    controls.listen(app)
    Shortcuts(inbound, chat).listen(app)
    handler = _Handler(app, inbound)
    handler.client.wss_uri = url  # Slack issues about one a minute.
    platforms.set_directory(PLATFORM, SlackDirectory(workspace))
    platforms.set_history(PLATFORM, history)
    try:
        try:
            opening = handler.client.connect()  # type: ignore[no-untyped-call]
            await asyncio.wait_for(opening, PATIENCE_SECONDS)
        except TimeoutError:
            raise Unreachable("Slack's socket did not open") from None
        async with (
            recovery.run_in_background(PLATFORM, inbound.replay),
            resync.run_in_background(PLATFORM, inbound.recheck, RECHECK_SECONDS),
        ):
            with scheduler.run_in_background(PLATFORM, scheduler.make_blocking(controls.post)):
                await _watch(handler, installation, revoked)
    finally:
        platforms.set_directory(PLATFORM, None)
        platforms.set_history(PLATFORM, None)
        history.close()
        await handler.client.close()  # type: ignore[no-untyped-call]


class _Handler(AsyncSocketModeHandler):
    """Holds each ack back until the message has a receipt, for as long as Slack will wait."""

    def __init__(self, app: AsyncApp, inbound: Inbound) -> None:
        super().__init__(app, api.get_token("SLACK_APP_TOKEN"))
        self._inbound = inbound

    async def handle(self, client: Any, req: SocketModeRequest) -> None:
        started = time.time()
        response = await run_async_bolt_app(self.app, req)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._inbound.expect(req.payload.get("event", {})), ACK_SECONDS)
        await send_async_response(client, req, response, started)


async def _watch(
    handler: AsyncSocketModeHandler, installation: api.Installation, revoked: asyncio.Event
) -> None:
    """Keep the status true while the SDK reconnects by itself."""
    ready = f"@{installation.name} in {installation.team_name}"
    if problem := setup.describe_missing_scopes(installation) or setup.describe_limits(
        installation
    ):
        ready += f". {problem}"
    with suppress(DatabaseError):  # Only a notice on the site depends on it.
        await dispatch.call(status.note_overhearing, PLATFORM, setup.can_overhear(installation))
    reported, offline = None, 0
    while not revoked.is_set() and offline < PATIENCE_SECONDS:
        connected = await handler.client.is_connected()
        offline = 0 if connected else offline + WATCH_SECONDS
        state = (
            (ProcessState.READY, ready)
            if connected
            else (ProcessState.CONNECTING, "The connection dropped.")
        )
        if state != reported:
            await dispatch.call(status.report, PLATFORM, *state)
            reported = state
        with suppress(TimeoutError):
            await asyncio.wait_for(revoked.wait(), WATCH_SECONDS)


def _build_app(
    chat: Chat, installation: api.Installation, inbound: Inbound, revoked: asyncio.Event
) -> AsyncApp:
    # Left to itself, Bolt asks Slack who we are while the first events wait for their acks.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=None,
            team_id=installation.team,
            bot_user_id=installation.user,
            bot_token=chat.client.token,
        )

    app = AsyncApp(
        client=chat.client,
        authorize=authorize,
        logger=_bolt_log,
        request_verification_enabled=False,  # Only HTTP requests are signed.
        ignoring_self_events_enabled=False,  # We follow the deletion of our own replies.
        raise_error_for_unhandled_request=True,
    )

    async def on_message(event: Json) -> None:
        await inbound.handle_message(event)
        await dispatch.call(status.touch, PLATFORM)

    async def on_change(event: Json) -> None:
        inbound.invalidate(event)
        await inbound.handle_removal(event)

    async def on_file_deleted(event: Json) -> None:
        await dispatch.handle_file_deletion(PLATFORM, event["file_id"])

    async def on_new_id(event: Json) -> None:
        await inbound.handle_new_id(event)

    async def on_stop(event: Json) -> None:
        await inbound.handle_stop(event)

    async def on_revoked(event: Json) -> None:
        await inbound.handle_removal(event)
        revoked.set()

    async def on_command(ack: AsyncAck, command: Json) -> None:
        await ack()
        await inbound.handle_command(command)
        await dispatch.call(status.touch, PLATFORM)

    app.event("message")(on_message)
    app.event("app_mention")(on_message)
    app.event(setup.FILE_EVENT)(on_file_deleted)
    app.event(setup.NEW_ID_EVENT)(on_new_id)
    app.event(setup.STOP_EVENT)(on_stop)
    for name in setup.DIRECTORY_EVENTS:
        app.event(name)(on_change)
    for name in setup.TOKEN_EVENTS:
        app.event(name)(on_revoked)
    app.command(re.compile(".*"))(on_command)  # The app has one, whatever it was renamed to.
    app.error(_on_error)
    return app


async def _on_error(error: Exception) -> BoltResponse:
    """Ack what no listener took, or Slack sends it again. An error's text may quote a message."""
    if not isinstance(error, BoltUnhandledRequestError):
        where = "".join(traceback.format_tb(error.__traceback__))
        log.error("Could not handle a Slack event: %s\n%s", api.get_reason(error), where)
    return BoltResponse(status=200, body="")
