"""Starting Rosemary in this process, in a scratch home."""

import os


def start(home: str, **settings: str) -> None:
    """Start Django on SQLite and local files, with embeddings off unless the settings differ."""
    # Set though empty, so that a .env file can't point this at real data.
    os.environ |= dict.fromkeys(("DATABASE_URL", "REDIS_URL", "ROSEMARY_STORAGE"), "")
    os.environ |= {"ROSEMARY_HOME": home, "ROSEMARY_EMBEDDINGS": "off"} | settings
    from config import startup  # Late, to keep Django out of what is measured without it.

    startup.start()
