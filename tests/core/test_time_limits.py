import pytest
from django.contrib.auth.models import User
from django.db import connection

from core.db.time_limits import TooSlowError, shared_work, time_limit

pytestmark = pytest.mark.both_databases

COUNTING = "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < %s) "


def rows_of(sql, last):
    with connection.cursor() as cursor:
        cursor.execute(COUNTING + sql, [last])
        return cursor.fetchall()


@pytest.mark.parametrize("sql", ["SELECT max(n) FROM up", "SELECT n FROM up WHERE n < 5"], ids=["at once", "by row"])
def test_a_long_statement_is_cancelled_and_the_next_has_no_limit(transactional_db, sql):
    with pytest.raises(TooSlowError), time_limit(0.02):
        rows_of(sql, 2_000_000_000)
    assert rows_of("SELECT max(n) FROM up", 300_000) == [(300_000,)]


def test_short_statements_add_up_and_writes_are_not_refused(transactional_db):
    with time_limit(0.02):
        with pytest.raises(TooSlowError):
            for _ in range(100_000):
                User.objects.exists()
        User.objects.create(username="late")
    assert User.objects.count() == 1


def test_shared_work_is_cancelled_too(transactional_db):
    with pytest.raises(TooSlowError), time_limit(0.01), shared_work():
        rows_of("SELECT max(n) FROM up", 2_000_000_000)
