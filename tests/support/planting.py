"""Two collections with everything in them that the API's route tables can make. SQLite only.

Every table numbers the first collection's rows from 1, the second's from THEIRS and later ones from LATER. So one
number names something of the second's on any route, and its rows can be marked and watched without knowing the models.
"""

from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

from django.apps import apps
from django.core.exceptions import MultipleObjectsReturned, ObjectDoesNotExist, ValidationError
from django.db import IntegrityError, connection, models, transaction
from django.db.models.functions import Concat
from django.urls import reverse

from collection.models import Seed
from core.db.append_only import AppendOnly
from research.models import Dataset
from tests.support.cast import Cast
from tests.support.routes import World

THEIRS, LATER, OTHER, MARKER = 1001, 2001, "elsewhere-too", "Zebedee"
# Words that programs read, and that a marker would spoil.
_TECHNICAL = {
    *("slug", "key", "url", "digest", "token", "time_zone", "method", "mime", "language", "password"),
    *("worker", "rule", "facts", "sha256"),
}
_MODELS = [each for each in apps.get_models(include_auto_created=True) if not each._meta.proxy and each._meta.managed]


class Furnished(NamedTuple):
    addresses: dict  # by a route's name
    data: dict  # by its name and method
    lacking: dict  # why, for each route that has no address with anything of the second collection's in it


def furnish(collection, lines, servers, web):
    """Makes what the lines of the route tables point at."""
    served = count()

    def shared_server():
        """Both collections capture the same addresses, so that each could be told of the other's."""
        if (place := next(served)) == len(servers):
            servers.append(web())
        return servers[place]

    world, made = World(collection, Cast(collection), shared_server), Furnished(defaultdict(list), {}, {})
    reached = set()

    @cache
    def called(function):
        # Many lines nominate the same made-up address, which the collection would refuse a second time.
        made_up = Seed.objects.filter(site__collection=collection, url="http://site.example/")
        made_up.update(key=Concat(models.Value("used "), "pk", output_field=models.TextField()))
        with transaction.atomic(), _as_if_alone(collection.pk):
            return function(world)

    for line in lines:
        try:
            args, given = called(line.args), called(line.data)
        except (ValidationError, ObjectDoesNotExist, IntegrityError) as error:  # it cannot follow the lines before it
            made.lacking[line.name] = repr(error)
            continue
        made.addresses[line.name].append(reverse(line.name, args=args))
        if given and isinstance(given, dict):
            made.data.setdefault((line.name, line.method), given)
        if not args or any(map(_is_theirs, args)):
            reached.add(line.name)
        else:
            made.lacking[line.name] = f"it gives {args}"
    return made._replace(lacking={name: why for name, why in made.lacking.items() if name not in reached})


def _is_theirs(arg):
    if isinstance(arg, int):
        return arg >= THEIRS
    return arg == OTHER or Dataset.objects.filter(key=arg, pk__gte=THEIRS).exists()


def _as_if_alone(start):
    """Lines are written for an empty archive, and ask for the only row or the first. They get one from `start`."""

    def get(rows, *args, **kwargs):
        try:
            return rows.all().get(*args, **kwargs)
        except MultipleObjectsReturned:
            return rows.filter(*args, pk__gte=start, **kwargs).latest("pk")

    return patch.multiple(
        models.Manager,
        get=get,
        first=lambda rows: rows.filter(pk__gte=start).first(),
        exists=lambda rows: rows.filter(pk__gte=start).exists(),
    )


def number_from(start):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence")
        for model in _MODELS:
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, start - 1])


def _numbered():
    for model in _MODELS:
        key = model._meta.pk
        if isinstance(key.target_field if key.is_relation else key, models.IntegerField):
            yield model


def mark_theirs():
    """Adds MARKER to all the free text in the second collection's rows."""
    for model in _numbered():
        texts = [
            field.name
            for field in model._meta.concrete_fields
            if type(field) in (models.CharField, models.TextField, models.EmailField)
            and not (field.choices or field.unique or field.name in _TECHNICAL)
        ]
        marked = {name: Concat(name, models.Value(MARKER), output_field=models.TextField()) for name in texts}
        if marked and not issubclass(model, AppendOnly):
            model._base_manager.filter(pk__gte=THEIRS).update(**marked)


@contextmanager
def watching_theirs():
    """Gives a list, to which a table's name is added when one of their rows is changed, deleted or referred to.

    Enter it outside any transaction. In one that has made a trigger, SQLite reads its whole schema at each rollback.
    """
    touched, triggers = [], {}
    for model in _numbered():
        table, key = model._meta.db_table, model._meta.pk.column
        links = [field.column for field in model._meta.concrete_fields if field.is_relation]
        for event, columns in (
            ("INSERT", [f'NEW."{link}"' for link in links]),
            ("UPDATE", [f'NEW."{column}"' for column in (key, *links)]),
            ("DELETE", [f'OLD."{key}"']),
        ):
            if test := " OR ".join(f"{column} BETWEEN {THEIRS} AND {LATER - 1}" for column in columns):
                triggers[f"watch_{event}_{table}"] = (
                    f"{event} ON {table} WHEN {test} BEGIN SELECT touched('{table}'); END"
                )
    database = connection.connection
    database.create_function("touched", 1, touched.append)
    for name, trigger in triggers.items():
        database.execute(f"CREATE TEMP TRIGGER {name} AFTER {trigger}")
    try:
        yield touched
    finally:
        for name in triggers:
            database.execute(f"DROP TRIGGER {name}")
