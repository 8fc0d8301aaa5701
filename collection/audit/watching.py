"""Logging changes to watched rows, with their old and new values.

Saving or deleting a watched row is logged by itself. A bulk write goes inside `changing`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import reduce, wraps
from typing import Any

from django.db import transaction
from django.db.models import F, Model, QuerySet
from django.db.models.signals import pre_delete
from django.utils.translation import gettext as _

from collection.audit.labels import label_of
from collection.audit.log import Change, Deed, Kind, record_all, shortened
from collection.profiles import Profile
from collection.profiles.descriptions import describe


@dataclass(frozen=True)
class Watch:
    """What the log says of a model's rows."""

    kind: Kind
    name: str  # begins its actions' codes
    label: Any
    shown: str  # the fields or properties whose values are logged, with spaces between
    hidden: str = ""  # those of which the log says only that they changed
    subject: Callable[[Any], object] = str
    collection: str | None = "collection"  # the way to it; "" is the row itself
    related: tuple[str, ...] = ()  # what `subject` and `shown` read of other rows
    has_defaults: bool = False  # if so, adding a row only changes those, and its removal is not logged
    added: Any = ""  # words of its own
    removed: Any = ""
    ignores: Callable[[Any, Any], bool] = lambda row, update_fields: False  # a save

    @property
    def fields(self) -> list[str]:
        return [*self.shown.split(), *self.hidden.split()]


watches: dict[type[Model], list[Watch]] = defaultdict(list)
_muted: ContextVar[frozenset[object]] = ContextVar("muted", default=frozenset())  # models and kinds


def watch(model: type[Model], *wanted: Watch) -> None:
    watches[model] += wanted
    model.save_base = _logging_saves(model, model.save_base)  # type: ignore[method-assign]
    if not all(each.has_defaults for each in wanted):
        pre_delete.connect(_log_deletion, model)


@contextmanager
def muted(what: type[Model] | Kind) -> Iterator[None]:
    """Leave a model's or a kind's rows unlogged, where another entry tells of them."""
    before = _muted.set(_muted.get() | {what})
    try:
        yield
    finally:
        _muted.reset(before)


@contextmanager
def changing(rows: QuerySet, fields: Collection[str] | None = None) -> Iterator[None]:
    """Log how these rows differ afterwards, in one transaction. The queryset must find them before and after.

    Name the `fields` that will be written, if they may be ones that are not watched.
    """
    wanted = _watching(rows.model, fields)
    if not wanted:
        yield
        return
    with transaction.atomic(savepoint=False):
        before = _read(rows, wanted)
        with muted(rows.model):
            yield
        after = _read(rows, wanted)
        _log(wanted, [(before.get(pk), after.get(pk)) for pk in before | after])


def _watching(model: type[Model], fields: Collection[str] | None = None) -> list[Watch]:
    quiet = _muted.get()
    active = [each for each in watches.get(model, ()) if model not in quiet and each.kind not in quiet]
    if fields is None:
        return active
    names = {name.removesuffix("_id") for name in fields}
    return [each for each in active if names.intersection(each.fields)]


def _logging_saves(model: type[Model], save_base: Callable[..., None]) -> Callable[..., None]:
    """Wrap a model's saving. Django sends `post_save` after the commit, where a crash could lose the entry."""

    @wraps(save_base)
    def wrapper(row: Model, **options: Any) -> None:
        fields = options.get("update_fields")
        wanted = _watching(model, fields)
        if not wanted or any(each.ignores(row, fields) for each in wanted):
            save_base(row, **options)
            return
        with transaction.atomic(savepoint=False):
            stored = model._base_manager.filter(pk=row.pk)
            locked = stored.select_for_update(of=["self"], no_key=True)
            old = _read(locked, wanted).get(row.pk) if row.pk else None
            save_base(row, **options)
            _log(wanted, [(old, _read(stored, wanted)[row.pk] if old else row)])

    return wrapper


def _log_deletion(sender: type[Model], instance: Model, **signal: Any) -> None:
    _log(_watching(sender), [(instance, None)])


def _read(rows: QuerySet, wanted: list[Watch]) -> dict[Any, Model]:
    if related := [name for each in wanted for name in each.related]:
        rows = rows.select_related(*related)
    if way := wanted[0].collection:
        rows = rows.annotate(audited_slug=F(f"{way}__slug"))
    return {row.pk: row for row in rows.order_by("pk")}


def _log(wanted: list[Watch], pairs: list[tuple[Any, Any]]) -> None:
    deeds = ((_deed(each, old, new), each, new or old) for each in wanted for old, new in pairs)
    record_all((deed, str(each.subject(row))) for deed, each, row in deeds if deed)


def _deed(watched: Watch, old: Any, new: Any) -> Deed | None:
    if watched.has_defaults and not new:
        return None
    if watched.has_defaults and not old:
        old = type(new)()
    if old and new:
        verb = "changed"
        text = _("%s changed") % watched.label
        changes = _differences(watched, old, new)
        if not changes:
            return None
    elif new:
        verb = "added"
        text = watched.added or _("%s added") % watched.label
        changes = [Change(name, None, value, label_of(new, name)) for name, value in _values(watched, new)]
    else:
        verb = "removed"
        text = watched.removed or _("%s removed") % watched.label
        changes = [Change(name, value, None, label_of(old, name)) for name, value in _values(watched, old)]
    return Deed(watched.kind, f"{watched.name}-{verb}", str(text), _slug(watched, new or old), tuple(changes))


def _differences(watched: Watch, old: Model, new: Model) -> list[Change]:
    differing = [name for name in watched.fields if getattr(old, name) != getattr(new, name)]
    hidden = watched.hidden.split()
    return [
        Change(name, label=label_of(new, name))
        if name in hidden
        else Change(name, _in_words(old, name), _in_words(new, name), label_of(new, name))
        for name in differing
    ]


def _values(watched: Watch, row: Model) -> list[tuple[str, str]]:
    """Return the values of a row that comes or goes, but not those that are empty or off."""
    return [(name, _in_words(row, name)) for name in watched.shown.split() if getattr(row, name)]


def _in_words(row: Model, name: str) -> str:
    value = getattr(row, name)
    if value is None:
        return ""
    if display := getattr(row, f"get_{name}_display", None):
        value = display()
    elif isinstance(value, bool):
        value = _("yes") if value else _("no")
    elif isinstance(value, Profile):
        value = describe(value)
    elif isinstance(value, datetime):
        value = value.isoformat(" ", "seconds")
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    return shortened(str(value))


def _slug(watched: Watch, row: Any) -> str:
    if watched.collection is None:
        return ""
    if hasattr(row, "audited_slug"):
        return row.audited_slug or ""
    collection = reduce(getattr, filter(None, watched.collection.split("__")), row)
    return collection.slug if collection else ""
