"""The shared vectors, in PostgreSQL: as pgvector's type where that is installed, or as arrays."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import DatabaseError, connection
from django.utils import timezone

from bot.models import Purge
from memory import StoreError
from memory.index.embeddings.vectors import Embedding


def prepare() -> None:
    """Create the table. It is no migration, as it depends on the server and is only a cache."""
    if _execute("SELECT to_regclass('shared_vector')")[0][0]:
        return
    kind = "real[]"
    with suppress(StoreError):  # It is not installed, or only a superuser may switch it on.
        _execute("CREATE EXTENSION IF NOT EXISTS vector")
        kind = "vector"
    _execute(
        "CREATE TABLE shared_vector (tenant text, digest bigint, model text, "
        f"embedding {kind} NOT NULL, tokens bytea NOT NULL, PRIMARY KEY (tenant, digest, model))"
    )


class SharedVectors:
    def __init__(self, model: str) -> None:
        self._model = model
        self._name = ""

    def get_name(self) -> str:
        query = "SELECT current_database() || 'shared_vector'::regclass::oid"
        self._name = self._name or _execute(query)[0][0]
        return self._name

    def get(self, tenant: str, digests: Collection[int]) -> Mapping[int, Embedding]:
        found = _execute(
            "SELECT digest, embedding::real[], tokens FROM shared_vector "
            "WHERE tenant = %s AND digest = ANY(%s::bigint[]) AND model = %s",
            [tenant, _make_signed(digests), self._model],
        )
        return {
            digest % 2**64: Embedding(np.array(vector, np.float32), bytes(tokens))
            for digest, vector, tokens in found
        }

    def put(self, tenant: str, embeddings: Mapping[int, Embedding]) -> None:
        rows = [
            (tenant, digest, self._model, embedding.vector.tolist(), embedding.tokens)
            for digest, embedding in zip(_make_signed(embeddings), embeddings.values(), strict=True)
        ]
        places = ", ".join(["(%s, %s, %s, %s::real[], %s)"] * len(rows))
        values = [value for row in sorted(rows) for value in row]
        _execute(f"INSERT INTO shared_vector VALUES {places} ON CONFLICT DO NOTHING", values)

    def list_digests(self, tenant: str) -> set[int]:
        found = _execute("SELECT digest FROM shared_vector WHERE tenant = %s", [tenant])
        return {digest % 2**64 for (digest,) in found}

    def drop(self, tenant: str, digests: Collection[int]) -> None:
        statement = "DELETE FROM shared_vector WHERE tenant = %s AND digest = ANY(%s::bigint[])"
        _execute(statement, [tenant, _make_signed(digests)])

    def announce_purge(self, tenant: str) -> None:
        Purge.objects.update_or_create({"at": timezone.now()}, tenant=tenant)


def _make_signed(digests: Collection[int]) -> list[int]:
    return [digest - 2**64 if digest >= 2**63 else digest for digest in digests]


def _execute(statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    try:
        with connection.cursor() as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []
    except DatabaseError as error:
        raise StoreError("The database could not be used.") from error
