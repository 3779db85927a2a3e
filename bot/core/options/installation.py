"""The settings of the installation and its servers."""

from typing import Annotated

from pydantic import BeforeValidator

from bot.core.options import fields
from bot.core.options.choices import LogFormat, LogLevel
from bot.core.options.fields import Number, Topic, declare, raise_to


class Installation(Topic, title="The installation"):
    home: str = declare("~/.rosemary", "Holds memory, the database, the cache and the secret key")
    url: str = declare(
        "", "The site's address as people type it, such as `https://memory.example.com`"
    )
    secret_key: str = declare(
        "",
        "Kept in the home's `secret_key` unless you set it",
        default_text="generated",
        secret=True,
    )
    cache_mb: Number = declare(
        512, "Each process's limit for cached files and indexes", checked_on_use=True
    )
    log_level: Annotated[LogLevel, BeforeValidator(fields.parse_log_level)] = declare(
        LogLevel.WARNING, "`error`, `warning`, `info` or `debug`"
    )
    log_format: Annotated[LogFormat | None, BeforeValidator(fields.parse_log_format)] = declare(
        None,
        "How [logs](deployment.md#logs) are written",
        default_text="`text` on a terminal, else `json`",
    )
    workers: Annotated[Number, raise_to(1)] = declare(
        2, "Processes for background jobs, in each `serve` or `worker`"
    )
    privacy_url: str = declare("", "Your privacy policy, which `/memory help` then links to")

    @property
    def logs_as_json(self) -> bool:
        return (self.log_format or fields.list_log_formats()[0]) == LogFormat.JSON


class Servers(Topic, title="Servers"):
    """For [several machines](deployment.md#several-machines). Each can also be used without the
    others. boto3 reads the `AWS_` variables, and its profiles and roles work too.
    """

    database_url: str = declare(
        "",
        "`postgresql://user:password@host/name`, with any of libpq's options, such as "
        "`?sslmode=require`",
        default_text="SQLite in the home",
        secret=True,
    )
    storage: str = declare("local", "`s3://bucket/prefix` keeps the memory files there")
    aws_access_key_id: str = declare("", "The id of the bucket's access key", secret=True)
    aws_secret_access_key: str = declare("", "That key's secret", secret=True)
    aws_default_region: str = declare("", "The bucket's region")
    aws_endpoint_url: str = declare(
        "", "The address of another S3-compatible server", default_text="Amazon's", secret=True
    )
    s3_encryption: str = declare(
        "",
        "Server-side encryption: `AES256`, `aws:kms`, or a KMS key's id",
        default_text="the bucket's",
    )
    redis_url: str = declare("", "`redis://host:6379/0`, or `rediss://` for TLS", secret=True)
