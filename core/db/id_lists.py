"""Long lists of ids, sent to and from the database as one text: several times quicker than a row for each."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db import connection
from django.db.models import Aggregate, QuerySet, TextField, Value

from core.db.prepared import Unpacked as Unpacked

if TYPE_CHECKING:
    import numpy as np

_JOINED = {"sqlite": "group_concat({})", "postgresql": "btrim(array_agg({})::text, '{{}}')"}


class IdList(Aggregate):
    """Such as "3,1,2"."""

    output_field = TextField()

    def as_sql(self, compiler: Any, connection: Any, **extra: Any) -> Any:  # type: ignore[override]
        return super().as_sql(compiler, connection, template=_JOINED[connection.vendor].format("%(expressions)s"))


class Joined(Aggregate):
    """Texts, end to end. All aggregates of one query take its rows in the same order."""

    function, template = "group_concat", "%(function)s(%(expressions)s, '')"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, function="string_agg", **extra)


def among(ids: Iterable[int]) -> Unpacked:
    return Unpacked(Value(json.dumps(list(ids))))


def ids_of(rows: QuerySet, name: str = "pk") -> list[int]:
    return json.loads(f"[{rows.aggregate(ids=IdList(name))['ids'] or ''}]")


def numbers(id_list: str) -> "np.ndarray":
    import numpy as np

    return np.fromstring(id_list, np.int64, sep=",")


class Lists:
    """Gives an `IdList` of each column, which must hold integers, all in the order of the rows. Compiled once."""

    def __init__(self, rows: QuerySet, *columns: Any) -> None:
        sql, self._params = rows.values_list(*columns).query.sql_with_params()
        names = [f"c{number}" for number in range(len(columns))]
        joined = ", ".join(map(_JOINED[connection.vendor].format, names))
        self._sql = f"WITH listed ({', '.join(names)}) AS ({sql}) SELECT {joined} FROM listed"

    def __call__(self) -> list[str]:
        with connection.cursor() as cursor:
            cursor.execute(self._sql, self._params)
            return [text or "" for text in cursor.fetchone()]
