"""The files on a Slack message."""

from functools import partial
from urllib.parse import urlsplit

from bot.errors import ErrorCode, Refused
from bot.events import Attachment
from bot.platforms import downloads
from bot.platforms.slack import api
from memory.formats import slack_quotes

OWN_HOSTS = (".slack.com", ".slack-gov.com")


def list_attachments(message: api.Json) -> tuple[Attachment, ...]:
    accounts = slack_quotes.map_forwarded_files(message)
    return tuple(
        Attachment(
            file.get("name") or "A file",
            file.get("size") or 0,
            partial(_fetch, dict(file)),
            file.get("id") or "",
            accounts.get(file.get("id") or "", ""),
        )
        for file in slack_quotes.list_files(message)
        if file.get("mode") != "tombstone"
    )


def _fetch(file: api.Json) -> bytes:
    if file.get("file_access") == "check_file_info":  # Shared channels leave out the details.
        try:
            file = api.make_web_client().files_info(file=file["id"])["file"]
        except api.FAILURES as error:
            raise Refused(
                ErrorCode.UNREACHABLE, f"Slack withheld it ({api.get_reason(error)})."
            ) from None
    url = file.get("url_private_download") or file.get("url_private") or ""
    # A file in Drive or Dropbox has that service's address, which must never see our token.
    if file.get("is_external") or not _is_slacks(url):
        raise Refused(ErrorCode.INVALID, "It is kept outside Slack: upload the file itself.")
    return downloads.fetch(
        url, _authorize, page="html" in f"{file.get('mimetype')} {file.get('name')}".lower()
    )


def _authorize(url: str) -> dict[str, str]:
    token = api.get_token("SLACK_BOT_TOKEN")
    return {"Authorization": f"Bearer {token}"} if _is_slacks(url) else {}


def _is_slacks(url: str) -> bool:
    address, own = urlsplit(url), urlsplit(api.get_base_url())
    if address.scheme == "https" and (address.hostname or "").endswith(OWN_HOSTS):
        return True
    return (address.scheme, address.hostname) == (own.scheme, own.hostname)
