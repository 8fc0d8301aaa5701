"""Django's backend, changed so that `bulk_create` gives new objects their ids although SQLite lacks RETURNING."""

from typing import Any

from django.db.backends.sqlite3 import base, features, operations
from django.db.models.sql.compiler import SQLInsertCompiler


class InsertCompiler(SQLInsertCompiler):
    def execute_sql(self, returning_fields: Any = None) -> Any:  # type: ignore[override]
        query: Any = self.query
        count = len(query.objs)
        if not returning_fields or (count == 1 and not query.on_conflict):
            return super().execute_sql(returning_fields)
        super().execute_sql()
        if query.on_conflict or query.get_meta().pk in query.fields:
            return [()] * count
        # One statement numbers its rows one after another.
        (last,) = self.connection.connection.execute("SELECT last_insert_rowid()").fetchone()
        return [(pk,) for pk in range(last - count + 1, last + 1)]


class DatabaseOperations(operations.DatabaseOperations):
    def compiler(self, compiler_name: str) -> Any:
        return InsertCompiler if compiler_name == "SQLInsertCompiler" else super().compiler(compiler_name)


class DatabaseFeatures(features.DatabaseFeatures):
    can_return_columns_from_insert = False
    can_return_rows_from_bulk_insert = True


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures
    ops_class = DatabaseOperations
