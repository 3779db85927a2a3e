"""Files that one machine receives and another works on. They travel through the shared storage."""

from contextlib import suppress
from pathlib import Path

from bot.core import cluster, services
from memory.errors import Conflict

FOLDER = ".parcels"  # Hidden, so that no backup or move takes it along.
PIECE = 8 * 2**20


def send(path: Path) -> None:
    if cluster.is_shared():
        with path.open("rb") as file:
            pieces = iter(lambda: file.read(PIECE), b"")
            for number, piece in enumerate(pieces if path.stat().st_size else [b""]):
                key = f"{FOLDER}/{path.name}/{number:06}"
                services.get_catalog().files.backend.write(key, piece, None)


def fetch(path: Path) -> bool:
    """Make sure that the file is on this machine. False if it is nowhere."""
    if not path.exists() and (keys := sorted(_list_pieces(path.name))):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished = path.with_name(f"{path.name}.part")
        with unfinished.open("wb") as file:
            for key in keys:
                if (piece := services.get_catalog().files.backend.read(key)) is None:
                    return False
                file.write(piece.data)
        unfinished.replace(path)
    return path.exists()


def discard(path: Path) -> None:
    path.unlink(missing_ok=True)
    for key, version in _list_pieces(path.name).items():
        with suppress(Conflict):  # Another machine was quicker.
            services.get_catalog().files.backend.delete(key, version)


def list_names() -> list[str]:
    return services.get_catalog().files.backend.list_folders(FOLDER) if cluster.is_shared() else []


def _list_pieces(name: str) -> dict[str, str]:
    backend = services.get_catalog().files.backend
    return backend.list_versions(f"{FOLDER}/{name}") if cluster.is_shared() else {}
