"""SQL for what every message or poll asks: the ORM takes far longer to write it than to run it.

Statements must suit both SQLite and PostgreSQL.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from datetime import UTC, date, datetime
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, Model, QuerySet
from django.utils import timezone

M = TypeVar("M", bound=Model)

PLACEHOLDER = datetime(1999, 1, 1, tzinfo=UTC)  # Stands for the present in a prepared query.


def run(statement: str, *values: object) -> int:
    """Run the statement, and return how many rows it changed."""
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(statement, _adapt(database, values))
        return int(cursor.rowcount)


def fetch(statement: str, *values: object) -> list[list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(statement, _adapt(database, values))
        return [list(map(_add_zone, row)) for row in cursor.fetchall()]


def load(model: type[M], clauses: str, *values: object) -> list[M]:
    """Return the model's rows that the clauses after FROM select. It must have no JSON column."""
    columns = _list_columns(model)
    statement = f"SELECT {', '.join(columns.values())} FROM {model._meta.db_table} {clauses}"
    names = list(columns)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in fetch(statement, *values)]


def load_first(model: type[M], clauses: str, *values: object) -> M | None:
    return next(iter(load(model, clauses, *values)), None)


def insert(row: Model, unique: str = "", update: Sequence[str] = ()) -> None:
    """Add the row, unless it conflicts with one. Then `update` that one, named by `unique`."""
    given = {column: getattr(row, name) for name, column in _list_columns(type(row)).items()}
    # The database fills in the rest: its own defaults, and the row's number.
    given = {c: v for c, v in given.items() if not (v is None or isinstance(v, Expression))}
    changes = ", ".join(f"{column} = excluded.{column}" for column in update)
    run(
        f"INSERT INTO {row._meta.db_table} ({', '.join(given)}) VALUES {mark(given)} "
        f"ON CONFLICT {f'({unique}) DO UPDATE SET {changes}' if update else 'DO NOTHING'}",
        *given.values(),
    )


def prepare(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Turn a function that builds a query into one that fetches its raw rows, for a poll.

    Building a query costs many times as much as running it, so that is done once for each set of
    arguments. `build` is given the time before them, and may only put it in the query as it is.
    """

    @cache
    def compile_once(*arguments: object) -> tuple[str, tuple[Any, ...], list[int]]:
        statement, values = build(PLACEHOLDER, *arguments).query.sql_with_params()
        (placeholder,) = _adapt(connections[DEFAULT_DB_ALIAS], [PLACEHOLDER])
        return statement, values, [at for at, value in enumerate(values) if value == placeholder]

    def poll(*arguments: object) -> list[Any]:
        statement, fixed, times = compile_once(*arguments)
        database, values = connections[DEFAULT_DB_ALIAS], list(fixed)
        for at in times:
            values[at] = database.ops.adapt_datetimefield_value(timezone.now())
        database.close_if_health_check_failed()
        database.ensure_connection()
        # Past Django's wrappers, which double the cost, and would fill the metrics with polls.
        with database.wrap_database_errors, closing(database.create_cursor()) as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall())

    return poll


def mark(values: Collection[object]) -> str:
    """Return placeholders for the values, as IN takes them. An empty list matches nothing."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


@cache
def _list_columns(model: type[Model]) -> dict[str, str]:
    return {field.attname: f'"{field.column}"' for field in model._meta.concrete_fields}


def _adapt(database: BaseDatabaseWrapper, values: Sequence[object]) -> list[Any]:
    return [_adapt_time(database, value) if isinstance(value, date) else value for value in values]


def _adapt_time(database: BaseDatabaseWrapper, value: date) -> object:
    if isinstance(value, datetime):
        return database.ops.adapt_datetimefield_value(value)
    return database.ops.adapt_datefield_value(value)


def _add_zone(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo is None:  # As SQLite keeps it.
        return value.replace(tzinfo=UTC)
    return value
