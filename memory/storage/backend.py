"""What the store needs from a place to keep bytes: no more than an object store offers."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Blob:
    data: bytes
    version: str


def is_content(key: str) -> bool:
    """Return False for a folder's marker, a path out of the store, or a hidden top folder."""
    return not key.startswith(".") and not {"", ".", ".."} & set(key.split("/"))


class Backend(Protocol):
    """Keys are paths with forward slashes, and `str()` says where. Failures raise `StoreError`."""

    is_remote: bool  # Asking for a version then costs about as much as reading the file.

    def get_version(self, key: str) -> str | None:
        """Return a value that changes whenever the contents do, or None for no such file."""

    def read(self, key: str) -> Blob | None: ...

    def write(self, key: str, data: bytes, expect: str | None, *, durable: bool = True) -> str:
        """Replace the file whole, if it is at `expect` (None: absent), or raise `Conflict`."""

    def extend(self, key: str, kept: bytes, added: bytes, expect: str | None) -> str:
        """Write `kept`, which the file holds, and then `added`, if the file is at `expect`.

        It is not durable, and a reader or a crash may find only the start of `added`.
        """

    def delete(self, key: str, expect: str) -> None:
        """Remove the file if it is at `expect`, or raise `Conflict`."""

    def list_versions(self, folder: str) -> dict[str, str]:
        """Return the version of every file under the folder, at any depth.

        "" is the whole store.
        """

    def list_folders(self, folder: str) -> list[str]:
        """Return the names of the folders directly inside."""

    def measure_size(self) -> int:
        """Return the bytes in all the files."""

    def keeps_history(self) -> bool:
        """Return whether it is known to keep what was overwritten or deleted."""

    def discard_unfinished(self) -> None:
        """Remove whatever interrupted writes left behind."""
