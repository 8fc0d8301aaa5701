import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support import servers

pytest_plugins = [
    "tests.support.archive",
    "tests.support.browser",
    "tests.support.cast",
    "tests.support.certificates",
    "tests.support.mailbox",
    "tests.support.web",
]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"


def uses_database(item):
    return bool({"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    if ON_POSTGRESQL:
        items[:] = [item for item in items if uses_database(item) and not item.get_closest_marker("sqlite_only")]
    items.sort(key=lambda item: item.path.parent.name != "journeys")  # the long ones first, so that none ends alone


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # or every full collection walks through Django and all of the tests
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def postgresql():
    with servers.postgresql() as server:
        yield server


@pytest.fixture
def redis_url():
    with servers.redis() as url:
        yield url


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRESQL:
        from django.conf import settings

        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgresql").port


@pytest.fixture(scope="session", autouse=True)
def flushes_pass_the_guards():
    """The database refuses to empty the audit log. A flush puts the triggers back, by sending `post_migrate`."""
    from django.db.backends.base.operations import BaseDatabaseOperations

    from core.db import triggers

    flush = BaseDatabaseOperations.execute_sql_flush

    def unguarded(operations, statements):
        triggers.remove(plan=True)
        flush(operations, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", unguarded)
        yield


@pytest.fixture(autouse=True)
def own_captures_folder(settings, tmp_path_factory):
    """Ids repeat from test to test, and so would the folders named after them."""
    settings.CAPTURES_DIR = Path(tempfile.mkdtemp(prefix="captures", dir=tmp_path_factory.getbasetemp()))
    settings.SHARED_CACHE_DIR = Path(f"{settings.CAPTURES_DIR}-cache")  # a later test may get the same port
    settings.SESSIONS_DIR = Path(f"{settings.CAPTURES_DIR}-sign-ins")
    default = settings.STORAGES["default"] | {"OPTIONS": {"location": settings.CAPTURES_DIR}}
    settings.STORAGES = settings.STORAGES | {"default": default}


@pytest.fixture(autouse=True)
def no_thread_stores_use(monkeypatch):
    """It could not see the test's transaction."""
    from access import usage_stats

    monkeypatch.setattr(usage_stats, "_start_storing", lambda: None)
    usage_stats._waiting.clear()
