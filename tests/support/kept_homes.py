"""The homes that releases wrote, as they are kept in `tests/formats`."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.support.api import Api
from tests.support.harness import Rosemary

KEPT = Path(__file__).parents[1] / "formats"


@contextmanager
def serve_kept_home(name, home, env=None):
    """Serve the site from a copy. `call` sends its owner's requests to the API."""
    access = json.loads((KEPT / name / "access.json").read_text())
    shutil.copytree(KEPT / name / "memory", home / "memory")
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        database.executescript((KEPT / name / "database.sql").read_text())
    settings = {"ROSEMARY_SECRET_KEY": access["secret_key"], "DATABASE_URL": None}
    rosemary = Rosemary(home, settings | (env or {}))
    with rosemary.serve(role="web") as server:
        call = Api(server, access["token"]).call
        yield SimpleNamespace(rosemary=rosemary, call=call, access=access)
