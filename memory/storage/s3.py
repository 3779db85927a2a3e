"""Files in an S3-compatible bucket, which must support conditional writes."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from memory.errors import Conflict, StoreError
from memory.storage.backend import Blob, is_content

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

T = TypeVar("T")

ABSENT = {"404", "NoSuchKey", "NotFound"}
UNMET = {"412", "PreconditionFailed"}
# Servers differ in how they refuse a condition, above all when the object is gone.
CONFLICTS = {*UNMET, "409", "ConditionalRequestConflict", *ABSENT}
REFUSED_KEYS = "S3 refused access, so check AWS_ACCESS_KEY_ID, its secret and its rights"
REASONS = {
    "NoSuchBucket": "the bucket does not exist",
    **dict.fromkeys(
        ("403", "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch"), REFUSED_KEYS
    ),
}
CONFIG = Config(
    connect_timeout=3,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=80,  # One for each thread that may be answering.
    # Many compatible servers don't understand the checksums that the SDK sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class S3Backend:
    """A version is the object's ETag. Keys and the endpoint come from the `AWS_*` settings."""

    is_remote = True

    def __init__(self, bucket: str, prefix: str, encryption: str = "") -> None:
        """Use the bucket's files under `prefix`.

        `encryption` is "AES256", "aws:kms" or a KMS key. Empty leaves it to the bucket.
        """
        self._bucket = bucket
        self._prefix = f"{prefix}/" if prefix else ""
        self._encryption: dict[str, Any] = {}
        if encryption in {"AES256", "aws:kms"}:
            self._encryption = {"ServerSideEncryption": encryption}
        elif encryption:
            self._encryption = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": encryption}
        self._opened: tuple[int, S3Client] | None = None
        self._quote: str | None = None  # Around an ETag in a condition, once a write has shown it.

    def __str__(self) -> str:
        return f"s3://{self._bucket}/{self._prefix}".rstrip("/")

    def get_version(self, key: str) -> str | None:
        with _translate_errors("be read"), _ignore_codes(ABSENT):
            return self._client.head_object(**self._locate(key))["ETag"].strip('"')
        return None

    def read(self, key: str) -> Blob | None:
        with _translate_errors("be read"), _ignore_codes(ABSENT):
            found = self._client.get_object(**self._locate(key))
            return Blob(found["Body"].read(), found["ETag"].strip('"'))
        return None

    def write(self, key: str, data: bytes, expect: str | None, *, durable: bool = True) -> str:
        mark = {"write": secrets.token_hex(8)}

        def put(**condition: Any) -> str:
            return self._client.put_object(
                **self._locate(key), **condition, **self._encryption, Body=data, Metadata=mark
            )["ETag"].strip('"')

        with _translate_errors("be written"):
            try:
                if not expect:
                    return put(IfNoneMatch="*")
                version, self._quote = self._send_if_match(put, key, expect)
                return version
            except ClientError as error:
                if _get_code(error) not in CONFLICTS:
                    raise
                if not error.response.get("ResponseMetadata", {}).get("RetryAttempts"):
                    raise Conflict("The file changed while it was being edited.") from None
            # If only the answer to a first try was lost, the second was outraced by the first.
            # Calling that a conflict would make the caller append twice.
            found = self._client.head_object(**self._locate(key))
        if mark["write"] not in found["Metadata"].values():
            raise StoreError("Memory could not be written: S3 did not confirm it.")
        return found["ETag"].strip('"')

    def extend(self, key: str, kept: bytes, added: bytes, expect: str | None) -> str:
        return self.write(key, kept + added, expect)

    def delete(self, key: str, expect: str) -> None:
        # Some servers ignore a condition on deleting, or count a missing object as meeting it.
        if self.get_version(key) == expect:
            with _translate_errors("be written"), _ignore_codes(CONFLICTS):
                remove = partial(self._client.delete_object, **self._locate(key))
                self._send_if_match(remove, key, expect)
                return
        raise Conflict("The file changed while it was being deleted.")

    def list_versions(self, folder: str) -> dict[str, str]:
        listed = (found for page in self._list_pages(folder) for found in page.get("Contents", ()))
        versions = {f["Key"].removeprefix(self._prefix): f["ETag"].strip('"') for f in listed}
        hidden = "." if folder.startswith(".") else ""  # Such a folder is listed when asked for.
        return {k: version for k, version in versions.items() if is_content(k.removeprefix(hidden))}

    def list_folders(self, folder: str) -> list[str]:
        pages = self._list_pages(folder, Delimiter="/")
        prefixes = (found["Prefix"] for page in pages for found in page.get("CommonPrefixes", ()))
        return sorted(prefix.split("/")[-2] for prefix in prefixes)

    def measure_size(self) -> int:
        return sum(
            found["Size"] for page in self._list_pages("") for found in page.get("Contents", ())
        )

    def keeps_history(self) -> bool:
        with (
            _translate_errors("be read"),
            suppress(ClientError),
        ):  # The keys may lack the right to ask.
            return (
                self._client.get_bucket_versioning(Bucket=self._bucket).get("Status") == "Enabled"
            )
        return False

    def discard_unfinished(self) -> None:
        """Do nothing, since an object is written whole or not at all."""

    @property
    def _client(self) -> "S3Client":
        # The job cluster forks, and a child must not share its parent's sockets.
        if self._opened is None or self._opened[0] != os.getpid():
            try:
                client = boto3.session.Session().client("s3", config=CONFIG)
            except (BotoCoreError, ValueError):
                raise StoreError(
                    "S3 can't be used: check AWS_ENDPOINT_URL, AWS_DEFAULT_REGION and the keys."
                ) from None
            self._opened = (os.getpid(), client)
        return self._opened[1]

    def _send_if_match(self, send: Callable[..., T], key: str, expect: str) -> tuple[T, str]:
        """Send a conditional request, and return its result and the quoting that the server took.

        HTTP wants the ETag quoted, but Ceph and DigitalOcean Spaces match only a bare one.
        """
        known = self._quote
        quote = '"' if known is None else known
        try:
            return send(IfMatch=f"{quote}{expect}{quote}"), quote
        except ClientError as error:
            # Only a true condition is sent again: another server may ignore a bare ETag.
            if known is not None or _get_code(error) not in UNMET:
                raise
            if self.get_version(key) != expect:
                raise
        return send(IfMatch=expect), ""

    def _locate(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _list_pages(self, folder: str, **options: Any) -> list[Any]:
        prefix = self._prefix + (f"{folder}/" if folder else "")
        with _translate_errors("be read"):
            listing = self._client.get_paginator("list_objects_v2")
            return list(listing.paginate(Bucket=self._bucket, Prefix=prefix, **options))


def _get_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def _ignore_codes(codes: set[str]) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if _get_code(error) not in codes:
            raise


@contextmanager
def _translate_errors(action: str) -> Iterator[None]:
    try:
        yield
    except (ClientError, BotoCoreError) as error:
        raise StoreError(f"Memory could not {action}: {_describe_error(error)}.") from error


def _describe_error(error: Exception) -> str:
    if isinstance(error, ClientError):
        return REASONS.get(_get_code(error), f"S3 answered {_get_code(error)[:50]}")
    if isinstance(error, NoCredentialsError):
        return "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    return "S3 could not be reached"
