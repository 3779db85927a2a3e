"""Real PostgreSQL, Redis and S3 servers on loopback, from the folder that `.ci/servers` fills.

Each starts on first use, and stops when this process ends.
"""

import atexit
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

PROGRAMS = os.environ.get("TEST_SERVERS", "")
# With TEST_SETUP=cluster, the rest of the suite runs on these servers too.
EVERYWHERE = os.environ.get("TEST_SETUP") == "cluster"


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class Server:
    user = None
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="rosemary-server-"))
        (self.port,) = free_ports(1)
        self.process = None
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        atexit.register(self.stop)
        if self.user:
            shutil.chown(self.folder, self.user)

    def spawn(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            command = [Path(PROGRAMS) / program, *map(str, arguments)]
            return subprocess.Popen(
                command, stdout=log, stderr=log, user=self.user, cwd=self.folder
            )

    def start(self):
        self.process = self.spawn(*self.command())
        deadline = time.monotonic() + 120
        while True:
            try:
                self.probe()
                return self
            except Exception:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()[-3000:]) from None
                time.sleep(0.2)

    def stop(self):
        """Without warning, as in a power cut."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class PostgreSQL(Server):
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    stop_signal = signal.SIGQUIT

    def command(self):
        if not (self.folder / "data").exists():
            self.spawn("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8").wait()
        return "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def probe(self):
        self.execute("SELECT 1")

    def url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def env(self):
        self.execute(f"CREATE DATABASE {(name := f'r{secrets.token_hex(6)}')}")
        return {"DATABASE_URL": self.url(name)}


class Redis(Server):
    def command(self):
        return "redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""

    def client(self):
        import redis

        return redis.Redis("127.0.0.1", self.port)

    def probe(self):
        self.client().ping()

    def env(self):
        self.client().flushall()
        return {"REDIS_URL": f"redis://127.0.0.1:{self.port}"}


class S3(Server):
    KEY, SECRET = "test-key", "test-secret-0123456789"

    def command(self):
        identity = {"name": "test", "actions": ["Admin", "Read", "Write", "List"]}
        identity["credentials"] = [{"accessKey": self.KEY, "secretKey": self.SECRET}]
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = [
            f"{part}.port{end}" for part in ("master", "volume", "filer") for end in ("", ".grpc")
        ]
        ports = zip([*parts, "s3.port.grpc"], free_ports(7), strict=True)
        return (
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.electionTimeout=1s", "-volume.max=40"),
            *("-master.volumeSizeLimitMB=256", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", f"-s3.port={self.port}"),
            *(f"-{name}={port}" for name, port in ports),
        )

    def client(self):
        import boto3

        return boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{self.port}",
            aws_access_key_id=self.KEY,
            aws_secret_access_key=self.SECRET,
        )

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port), 1).close()
        client = self.client()
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="memory")
        # It answers before it can store, and then stalls.
        for number in range(20):
            client.put_object(Bucket="memory", Key=f"probe/{number}", Body=bytes(2000))

    def markdown(self, location):
        client, prefix = self.client(), location.removeprefix("s3://memory/")
        pages = client.get_paginator("list_objects_v2").paginate(Bucket="memory", Prefix=prefix)
        listed = [found for page in pages for found in page.get("Contents", ())]
        text = ""
        for key in (found["Key"] for found in listed if found["Key"].endswith(".md")):
            with suppress(client.exceptions.NoSuchKey):
                text += client.get_object(Bucket="memory", Key=key)["Body"].read().decode()
        return text

    def env(self):
        return {
            "ROSEMARY_STORAGE": f"s3://memory/{secrets.token_hex(6)}",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@cache
def running(kind):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    return kind().start()


def cluster():
    """The settings of a new, empty installation that several machines can share."""
    env = {"ROSEMARY_SECRET_KEY": secrets.token_hex(24)}
    return env | running(PostgreSQL).env() | running(Redis).env() | running(S3).env()
