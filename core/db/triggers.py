"""The database's triggers, which keep each Tracked model's `changed_at`, and guard each AppendOnly model's rows.

Rows are also written by `update()`, by upserts, by cascades and by plain SQL, and only the database sees them all.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model

from core.db.append_only import AppendOnly
from core.db.tracked import Tracked

_PREFIX = "stamp_"
_SQLITE_NOW = "strftime('%Y-%m-%d %H:%M:%f', 'now') || '999'"  # its clock gives milliseconds: round up
_SINCE = "gleanery.stamped_since"  # a setting of the transaction: see `stamping_once`
_IS_UNSTAMPED = (
    f"changed_at < (SELECT coalesce(nullif(current_setting('{_SINCE}', true), '')::timestamptz, 'infinity'))"
)
_REFUSAL = "'Rows of this table cannot be changed or deleted.'"
_quote = connection.ops.quote_name


class _Hop(NamedTuple):
    """From a row with the column `near`, to those of `table` that have the same value in `far`."""

    near: str
    table: str
    far: str
    is_reverse: bool


def install(**signal: Any) -> None:
    """After migrating. A trigger is named after its text, so one that is outdated is replaced."""
    tracked = [model for model in apps.get_models() if issubclass(model, Tracked)]
    guarded = [model for model in apps.get_models() if issubclass(model, AppendOnly)]
    if {model._meta.db_table for model in (*tracked, *guarded)} <= set(connection.introspection.table_names()):
        texts = [text for model in tracked for text in _triggers_of(model)]
        texts += [text for model in guarded for text in _dialect().guards(_quote(model._meta.db_table))]
        keep_triggers(_PREFIX, texts)


def remove(plan: Any = None, **signal: Any) -> None:
    """Before migrating, since neither database will alter what a trigger names."""
    if plan:
        keep_triggers(_PREFIX, [])


@contextmanager
def stamping_once() -> Iterator[None]:
    """Open a transaction in which a row that is new, or already stamped, is not stamped again for each new part.

    PostgreSQL copies a row and its index entries for every stamp, which costs as much as storing it did.
    """
    with transaction.atomic():
        _set_since("clock_timestamp()::text")
        yield
        _set_since("''")  # an outer transaction may go on; after an error, the rollback does this


def _set_since(expression: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT set_config('{_SINCE}', {expression}, true)")


def row_trigger(event: str, table: str, statement: str, columns: Sequence[str] = ()) -> str:
    """Return a trigger for `keep_triggers`. Given columns, an UPDATE counts only if it changes one of them."""
    is_sqlite = connection.vendor == "sqlite"
    quoted = [_quote(column) for column in columns]
    when = f"AFTER {event}{' OF ' if quoted else ''}{', '.join(quoted)} ON {table} FOR EACH ROW"
    if quoted:
        when += f" WHEN ({_differ(quoted, 'IS NOT' if is_sqlite else 'IS DISTINCT FROM')})"
    return f"CREATE TRIGGER @NAME {when} BEGIN {statement}; END" if is_sqlite else _Postgresql._trigger(when, statement)


def keep_triggers(prefix: str, texts: list[str]) -> bool:
    """Make these the only triggers whose names begin so. Return whether any had to be created."""
    wanted = {prefix + sha256(text.encode()).hexdigest()[:16]: text for text in texts}
    is_sqlite = connection.vendor == "sqlite"
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
            if is_sqlite
            else "SELECT proname FROM pg_proc WHERE pronamespace = current_schema()::regnamespace"
        )
        present = {name for (name,) in cursor.fetchall() if name.startswith(prefix)}
        for name in present - wanted.keys():
            cursor.execute(f"DROP TRIGGER {name}" if is_sqlite else f"DROP FUNCTION {name} CASCADE")
        for name in sorted(wanted.keys() - present):
            cursor.execute(wanted[name].replace("@NAME", name))
    return not present >= wanted.keys()


def _dialect() -> "type[_Sqlite | _Postgresql]":
    return _Sqlite if connection.vendor == "sqlite" else _Postgresql


def _triggers_of(model: type[Tracked]) -> Iterator[str]:
    dialect = _dialect()
    table = _quote(model._meta.db_table)
    if own := [column for column in _columns(model, but=model.QUIET) if column != _quote(str(model._meta.pk.column))]:
        yield dialect.on_itself(table, own)
    for hops, columns in _shown_by(model).items():
        last = hops[-1]
        yield dialect.on_update(table, hops, sorted(columns | {last.far}))
        if last.is_reverse:
            yield dialect.on_rows(table, hops, "INSERT", "NEW")
            yield dialect.on_rows(table, hops, "DELETE", "OLD")


def _columns(model: type[Model], but: tuple[str, ...] = ()) -> list[str]:
    fields = model._meta.concrete_fields
    return [_quote(str(field.column)) for field in fields if field.name not in (*but, "changed_at")]


def _shown_by(model: type[Tracked]) -> dict[tuple[_Hop, ...], set[str]]:
    """Return each way from the model to other rows, and the columns that count in them."""
    shown = defaultdict(set)
    for lookup in model.SHOWS:
        at: Any = model
        hops, (*way, last) = [], lookup.split("__")
        for name in way:
            hop, at = _follow(at._meta.get_field(name))
            hops.append(hop)
        field = at._meta.get_field(last)
        if field.concrete and not field.many_to_many:
            columns = [_quote(field.column)]
        else:
            hop, at = _follow(field)
            hops, columns = [*hops, hop], _columns(at)
        shown[tuple(hops)].update(columns)
    return shown


def _follow(relation: Any) -> tuple[_Hop, type[Model]]:
    """Return a relation's hop and its model. A many-to-many one leads only as far as its table of pairs."""
    step = relation.path_infos[0]
    ((near, far),) = step.join_field.get_joining_fields()
    hop = _Hop(_quote(near.column), _quote(step.to_opts.db_table), _quote(far.column), not step.direct)
    return hop, step.to_opts.model


def _touch(table: str, hops: tuple[_Hop, ...], keys: str, now: str) -> str:
    """Stamps the rows from which `hops` lead to those with these keys."""
    where = f"{hops[-1].near} IN ({keys})"
    for hop in reversed(hops[:-1]):
        where = f"{hop.near} IN (SELECT {hop.far} FROM {hop.table} WHERE {where})"
    return f"UPDATE {table} SET changed_at = {now} WHERE {where}"


def _differ(columns: list[str], operator: str) -> str:
    return " OR ".join(f"OLD.{column} {operator} NEW.{column}" for column in columns)


class _Sqlite:
    @staticmethod
    def guards(table: str) -> list[str]:
        replacing = f"INSERT ON {table} WHEN EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id)"  # fires no DELETE
        events = (f"UPDATE ON {table}", f"DELETE ON {table}", replacing)
        return [f"CREATE TRIGGER @NAME BEFORE {event} BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END" for event in events]

    @staticmethod
    def on_itself(table: str, columns: list[str]) -> str:
        return (
            f"CREATE TRIGGER @NAME AFTER UPDATE OF {', '.join(columns)} ON {table} WHEN {_differ(columns, 'IS NOT')} "
            f"BEGIN UPDATE {table} SET changed_at = {_SQLITE_NOW} WHERE rowid = NEW.rowid; END"
        )

    @staticmethod
    def on_update(table: str, hops: tuple[_Hop, ...], columns: list[str]) -> str:
        touch = _touch(table, hops, f"OLD.{hops[-1].far}, NEW.{hops[-1].far}", _SQLITE_NOW)
        return (
            f"CREATE TRIGGER @NAME AFTER UPDATE OF {', '.join(columns)} ON {hops[-1].table} "
            f"WHEN {_differ(columns, 'IS NOT')} BEGIN {touch}; END"
        )

    @staticmethod
    def on_rows(table: str, hops: tuple[_Hop, ...], event: str, row: str) -> str:
        key = f"{row}.{hops[-1].far}"
        return (
            f"CREATE TRIGGER @NAME AFTER {event} ON {hops[-1].table} WHEN {key} IS NOT NULL "
            f"BEGIN {_touch(table, hops, key, _SQLITE_NOW)}; END"
        )


class _Postgresql:
    @staticmethod
    def guards(table: str) -> list[str]:
        when = f"BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} FOR EACH STATEMENT"
        return [_Postgresql._trigger(when, f"RAISE integrity_constraint_violation USING MESSAGE = {_REFUSAL}")]

    @staticmethod
    def on_itself(table: str, columns: list[str]) -> str:
        when = f"BEFORE UPDATE ON {table} FOR EACH ROW WHEN ({_differ(columns, 'IS DISTINCT FROM')})"
        return _Postgresql._trigger(when, "NEW.changed_at = clock_timestamp()")

    @staticmethod
    def on_update(table: str, hops: tuple[_Hop, ...], columns: list[str]) -> str:
        when = f"AFTER UPDATE ON {hops[-1].table} FOR EACH ROW WHEN ({_differ(columns, 'IS DISTINCT FROM')})"
        keys = f"OLD.{hops[-1].far}, NEW.{hops[-1].far}"
        return _Postgresql._trigger(when, _touch(table, hops, keys, "clock_timestamp()"))

    @staticmethod
    def on_rows(table: str, hops: tuple[_Hop, ...], event: str, row: str) -> str:
        """Once for a whole statement, and planned afresh: an import's tables outgrow a plan that is kept."""
        when = f"AFTER {event} ON {hops[-1].table} REFERENCING {row} TABLE AS batch FOR EACH STATEMENT"
        touch = _touch(table, hops, f"SELECT {hops[-1].far} FROM batch", "clock_timestamp()")
        return _Postgresql._trigger(when, f"EXECUTE $touch${touch} AND {_IS_UNSTAMPED}$touch$")

    @staticmethod
    def _trigger(when: str, statement: str) -> str:
        return (
            f"CREATE FUNCTION @NAME() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {statement}; RETURN NEW; END$$; "
            f"CREATE TRIGGER @NAME {when} EXECUTE FUNCTION @NAME()"
        )
