"""The folder that holds everything Rosemary stores."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

from bot.core import options

# What an operator or a new disk may have put in a folder that was made for Rosemary.
HARMLESS_ENTRIES = {".env", "lost+found"}


def get_path() -> Path:
    return Path(options.get().home).expanduser().absolute()


def prepare() -> Path:
    """Create the home if it is missing, and return its path."""
    home = get_path()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder with other things in it may be shared on purpose, so its mode is left alone.
        if (
            home.stat().st_uid == os.getuid()
            and {p.name for p in home.iterdir()} <= HARMLESS_ENTRIES
        ):
            home.chmod(0o700)
        (home / "setup.lock").touch(mode=0o600)
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise options.SetupError(
            f"Rosemary can't keep its files in {home} ({reason}): "
            "set ROSEMARY_HOME to a folder that you can write to."
        ) from None
    return home


def lock_setup(home: Path) -> FileLock:
    """Return the lock for filling or migrating the home, as commands may start at once."""
    return FileLock(home / "setup.lock")


def load_secret_key(home: Path) -> str:
    """Return the operator's secret key, or else the home's, which is generated once."""
    if given := options.get().secret_key:
        return given
    path = home / "secret_key"
    with lock_setup(home):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            with path.open("w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
