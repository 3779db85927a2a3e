"""Runs the real `rosemary` command, in a home of its own.

rosemary = Rosemary(tmp_path / "home", {"DISCORD_BOT_TOKEN": ...})
token = rosemary.run("token", "ada").stdout.strip()
with rosemary.serve() as server:
    server.wait_for("Discord")
"""

import atexit
import functools
import http.client
import json
import os
import shutil
import signal
import subprocess
import sysconfig
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.settings import OURS
from tests.support import servers

COMMAND = str(Path(sysconfig.get_path("scripts")) / "rosemary")
PATIENCE = int(os.environ.get("TEST_PATIENCE", 90))  # Seconds. Only a failing test waits this long.


def wait_until(condition, timeout=PATIENCE, explain=lambda: ""):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {timeout} s. {explain()}"
        time.sleep(0.05)
    return value


def free_port():
    return servers.free_ports(1)[0]


def alive(processes):
    """Those that still run. A container may have nothing that reaps the dead."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@functools.cache
def migrated_database():
    folder = Path(tempfile.mkdtemp(prefix="rosemary-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    Rosemary(folder / "home", {"DATABASE_URL": None}, migrated=False).run("reindex")
    return folder / "home" / "db.sqlite3"


class Rosemary:
    """An installation. `env` may be changed between runs, and None in it unsets a variable."""

    def __init__(self, home, env=None, migrated=True, command=(COMMAND,)):
        self.command = [*map(str, command)]
        self.home = Path(home)
        self.env = dict(env or {})
        if servers.EVERYWHERE and "DATABASE_URL" not in self.env:
            self.env = servers.cluster() | self.env
        # An empty working directory, so that a developer's .env is never read.
        self.cwd = self.home.with_name(f"{self.home.name}-cwd")
        self.cwd.mkdir(parents=True, exist_ok=True)
        if migrated and not (self.env.get("DATABASE_URL") or (self.home / "db.sqlite3").exists()):
            self.home.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(migrated_database(), self.home)

    def environment(self):
        theirs = (*OURS, "DJANGO_", "PYTEST_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        direct = ["127.0.0.1", "localhost", "::1", env.get("no_proxy") or env.get("NO_PROXY")]
        env["no_proxy"] = env["NO_PROXY"] = ",".join(filter(None, direct))
        env["AWS_EC2_METADATA_DISABLED"] = "true"
        env |= {"ROSEMARY_HOME": self.home, "ROSEMARY_EMBEDDINGS": "off", **self.env}
        return {name: str(value) for name, value in env.items() if value is not None}

    def stored(self, folder=""):
        """All the Markdown in its memory, or in one folder of that."""
        if location := self.env.get("ROSEMARY_STORAGE"):
            return servers.running(servers.S3).markdown(f"{location}/{folder}")
        while True:
            with suppress(FileNotFoundError):  # Something is being deleted just now.
                paths = (self.home / "memory" / folder).rglob("*.md")
                return "".join(path.read_text() for path in sorted(paths))

    def run(self, *args, input=None, check=True):
        """Run a subcommand to its end. Unless `check` is false, it must succeed."""
        done = subprocess.run(
            [*self.command, *map(str, args)],
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            env=self.environment(),
            cwd=self.cwd,
            timeout=PATIENCE * 2,
        )
        assert not (check and done.returncode), f"{args} failed:\n{done.stdout}{done.stderr}"
        return done

    def serve(self, *args, role="serve"):
        """A `Server`, which starts when its `with` block is entered."""
        return Server(self, role, args)


class Server:
    """A long-running role. After `stop()`, `start()` runs it again on the same port."""

    def __init__(self, rosemary, role, args):
        self.rosemary = rosemary
        self.port = free_port() if role in {"serve", "web"} else None
        self.url = f"http://127.0.0.1:{self.port}"
        listening = ["--port", str(self.port)] if self.port else []
        self.command = [*rosemary.command, role, *args, *listening]
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        print(self.output)  # pytest shows it if the test fails.

    def start(self):
        descriptor, self._log = tempfile.mkstemp(dir=self.rosemary.cwd, suffix=".log")
        with os.fdopen(descriptor, "ab") as log:
            self.process = psutil.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.rosemary.environment(),
                cwd=self.rosemary.cwd,
            )
        try:
            if self.port:
                self._wait(self.healthy)
        except BaseException:
            self.stop()
            raise
        return self

    def restart(self):
        self.stop()
        return self.start()

    @property
    def output(self):
        """All of stdout and stderr since the last start."""
        return Path(self._log).read_text(encoding="utf-8", errors="replace")

    def wait_for(self, text, count=1):
        """Wait until `text` has been printed `count` times, and return the last line with it."""
        self._wait(lambda: self.output.count(text) >= count)
        return [line for line in self.output.splitlines() if text in line][-1]

    def healthy(self):
        try:
            return self.request("/healthz").status == 200
        except (OSError, http.client.HTTPException):
            return False

    def request(self, path, token=None, body=None, headers=None):
        """GET a path, or POST `body` to it as JSON. Returns the response, with `.text` set."""
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as site:
            if body is None:
                site.request("GET", path, headers=headers)
            else:
                headers["Content-Type"] = "application/json"
                site.request("POST", path, json.dumps(body), headers)
            response = site.getresponse()
            response.text = response.read().decode(errors="replace")
            return response

    def descendants(self):
        return self.process.children(recursive=True)

    def part(self, name):
        """The process of "site", "jobs", "discord" or "slack", if it is running."""
        for child in self.process.children():
            with suppress(psutil.NoSuchProcess):
                if name in child.cmdline()[3:]:
                    return child
        return None

    def stop(self, how=signal.SIGTERM):
        """Signal the command and return its exit status. Nothing may outlive it for long."""
        if self.process.poll() is not None:
            return self.process.returncode
        family = [self.process, *self.descendants()]
        self.process.send_signal(how)
        try:
            wait_until(lambda: not alive(family), explain=lambda: f"{alive(family)}\n{self.output}")
        finally:
            for process in alive(family):
                process.kill()
        return self.process.wait()

    def _wait(self, condition):
        def met():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"It ended with {self.process.returncode}:\n{self.output}"
            return value

        wait_until(met, explain=lambda: self.output)
