"""The site's socket. The supervisor holds it, so requests wait while the site restarts."""

import errno
import socket

from bot.core.options import SetupError


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        # IPv4 first: "localhost" usually has both kinds of address, and more clients try that one.
        family, _, _, _, address = min(found, key=lambda choice: choice[0] != socket.AF_INET)
        dual_stack = address[0] == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=1024, dualstack_ipv6=dual_stack)
    except (OSError, UnicodeError) as error:
        raise SetupError(_explain(getattr(error, "errno", None), host, port)) from None


def _explain(code: int | None, host: str, port: int) -> str:
    if code == errno.EADDRINUSE:
        return f"Port {port} is in use: stop what is using it, or choose another with --port."
    if code == errno.EACCES:
        return f"This user may not listen on port {port}: choose one above 1023 with --port."
    return f"{host!r} is not an address of this machine: try --host 127.0.0.1 or --host 0.0.0.0."
