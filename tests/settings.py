"""The real settings, in a throwaway home and with none of the developer's own tokens."""

import atexit
import os
import shutil
import sys
import tempfile

from tests.support import servers

OURS = ("ROSEMARY_", "OPENAI_", "AZURE_OPENAI_", "DISCORD_", "SLACK_", "AWS_")
OURS += ("DATABASE_URL", "REDIS_URL")

for name in [name for name in os.environ if name.startswith(OURS)]:
    del os.environ[name]
os.environ["ROSEMARY_HOME"] = tempfile.mkdtemp(prefix="rosemary-")
atexit.register(shutil.rmtree, os.environ["ROSEMARY_HOME"], ignore_errors=True)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Containers often set this, and then every process that a test starts compiles the SDKs anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
if servers.EVERYWHERE:
    os.environ.update(servers.running(servers.PostgreSQL).env())

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, HOME  # noqa: E402

if not servers.EVERYWHERE:
    # Threads can't share an in-memory database.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
