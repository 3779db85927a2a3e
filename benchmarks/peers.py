"""Other memory systems, given the same messages and the same embedding model."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from memory.index.embeddings.embedder import DEFAULT_MODEL
from memory.search.scope import Floats

WORKER = Path(__file__).with_name("peer_worker.py")
PACKAGES = {"chroma": "chromadb", "mem0": "mem0"}

Search = Callable[[str], tuple[list[str], float]]  # The ids found, and the CPU seconds taken.


def list_installed(python: Path | None) -> list[str]:
    """Return the systems that this Python has."""

    def has(package: str) -> bool:
        code = f"import importlib.util as u; exit(not u.find_spec({package!r}))"
        return bool(python and not subprocess.run([python, "-P", "-c", code]).returncode)

    return [system for system, package in PACKAGES.items() if has(package)]


@contextmanager
def start(
    python: Path, system: str, ids: Sequence[str], texts: Sequence[str], vectors: Floats
) -> Iterator[Search]:
    """Start a system in a process of its own, fill it, and yield its search."""
    with tempfile.TemporaryDirectory() as data:
        Path(data, "texts.json").write_text(json.dumps([ids, texts]))
        np.save(Path(data, "vectors.npy"), vectors)
        # -P keeps this folder's modules from hiding the peers' own.
        command = [python, "-P", WORKER, system, DEFAULT_MODEL, data]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as worker:

            def search(text: str) -> tuple[list[str], float]:
                print(json.dumps(text), file=worker.stdin, flush=True)
                if not (answer := worker.stdout.readline()):
                    raise SystemExit(f"{system} stopped. Its error is above.")
                found, seconds = json.loads(answer)
                return found, seconds

            yield search
