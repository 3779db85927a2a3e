"""The address at which people reach the site."""

from urllib.parse import urlsplit

from bot.core import options


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def public() -> tuple[str, str] | None:
    """The host and the origin of ROSEMARY_URL, spelled as a browser sends them."""
    given = options.text("ROSEMARY_URL")
    if not given:
        return None
    mistake = options.SetupError(
        "ROSEMARY_URL must be the site's address with no path, such as https://memory.example.com."
    )
    try:
        url = urlsplit(given)
        port, host = url.port, bracketed((url.hostname or "").encode("idna").decode())
    except ValueError:
        raise mistake from None
    extras = url.path.strip("/") or url.query or url.fragment or url.username or " " in given
    if url.scheme not in {"http", "https"} or not host or extras:
        raise mistake
    usual = port in {None, 443 if url.scheme == "https" else 80}
    return host, f"{url.scheme}://{host}" + ("" if usual else f":{port}")
