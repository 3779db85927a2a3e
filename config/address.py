"""The address at which people reach the site."""

from urllib.parse import urlsplit

from bot.core import options


def bracket_host(host: str) -> str:
    """Put an IPv6 address in brackets, as a URL needs."""
    return f"[{host}]" if ":" in host else host


def parse_public_url() -> tuple[str, str] | None:
    """Return the host and the origin of ROSEMARY_URL, spelled as a browser sends them."""
    given = options.get().url
    if not given:
        return None
    invalid = options.SetupError(
        "ROSEMARY_URL must be the site's address with no path, such as https://memory.example.com."
    )
    try:
        url = urlsplit(given)
        port, host = url.port, bracket_host((url.hostname or "").encode("idna").decode())
    except ValueError:
        raise invalid from None
    extras = url.path.strip("/") or url.query or url.fragment or url.username or " " in given
    if url.scheme not in {"http", "https"} or not host or extras:
        raise invalid
    default_port = 443 if url.scheme == "https" else 80
    if port in {None, default_port}:
        return host, f"{url.scheme}://{host}"
    return host, f"{url.scheme}://{host}:{port}"
