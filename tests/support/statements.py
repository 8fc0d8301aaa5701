"""Chooses the tests that `make test` repeats on PostgreSQL, since repeating all would double its time.

A run on SQLite notes the SQL statements that each test sends. With --most-statements, a run keeps the tests marked
`both_databases`, and those others that send the most different statements in SHARE of the time.
"""

import heapq
import re
import zlib

import pytest
from django.db import connection

SHARE = 0.1  # enough for about 70% of the statements
_KEY = "gleanery/statements"
# Lists and batches differ only in length, and savepoints and limits only in their numbers.
_REPEATS = re.compile(
    r"\((?:%s|NULL)(?:, (?:%s|NULL))*\)(?:, \((?:%s|NULL)(?:, (?:%s|NULL))*\))*|(?:WHEN \(\S+ = %s\) THEN \S+ )+|\d+"
)
_noted = {}


def uses_database(item):
    return bool({"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"))


def pytest_addoption(parser):
    parser.addoption("--most-statements", action="store_true", help="see tests/support/statements.py")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """The run on PostgreSQL repeats only the tests that use the tests' own database, and not the longest."""
    if connection.vendor == "postgresql":
        items[:] = [item for item in items if uses_database(item) and not item.get_closest_marker("sqlite_only")]
        if config.getoption("most_statements"):
            items[:] = covering(config, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    sent = set()

    def note(execute, sql, *more):
        sent.add(sql)
        return execute(sql, *more)

    with connection.execute_wrapper(note):
        result = yield
    shapes = {zlib.crc32(_REPEATS.sub("", sql).encode()) for sql in sent}
    item.user_properties.append(("statements", sorted(shapes)))
    return result


def pytest_runtest_logreport(report):
    if report.when == "call":
        _noted[report.nodeid] = report.duration + 0.3, dict(report.user_properties).get("statements", [])


def pytest_sessionfinish(session):
    config = session.config
    if connection.vendor == "sqlite" and hasattr(config, "cache") and not hasattr(config, "workerinput"):
        config.cache.set(_KEY, config.cache.get(_KEY, {}) | _noted)


def covering(config, items):
    noted = config.cache.get(_KEY, {})
    kept = {item.nodeid for item in items if item.get_closest_marker("both_databases") or item.nodeid not in noted}
    covered = {shape for name in kept & noted.keys() for shape in noted[name][1]}
    queue = sorted((0, item.nodeid) for item in items)  # by seconds for each new statement, as last worked out
    left = SHARE * sum(noted[item.nodeid][0] for item in items if item.nodeid in noted)
    while queue and left > 0:
        cost, name = heapq.heappop(queue)
        seconds, shapes = noted.get(name, (0, []))
        if new := set(shapes) - covered:
            if seconds / len(new) > cost:
                heapq.heappush(queue, (seconds / len(new), name))
            else:
                kept.add(name)
                covered |= new
                left -= seconds
    return [item for item in items if item.nodeid in kept]
