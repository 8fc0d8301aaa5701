"""What happens before any command: the data folder, the secret key and the database."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

import django
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command, execute_from_command_line
from django.core.management.sql import emit_post_migrate_signal
from django.db import OperationalError, connection, transaction
from django.db.migrations import RunPython, RunSQL, SeparateDatabaseAndState
from django.db.migrations.state import ProjectState

from archive_site import environment, services, stores
from archive_site.runtime import SERVICES
from archive_site.runtime.supervisor import SUPERVISED
from core.locks import locked
from preservation.backups.restore_lock import hold_off_restores

_NEED_NO_ARCHIVE = {"help", "--help", "-h", "doctor", "makemessages", "compilemessages"}
_NEED_NO_TABLES = {
    *("check", "makemigrations", "migrate", "showmigrations", "spectacular", "sqlmigrate"),
    *("install_browser", "restore"),
}
_NO_DATA_TO_ADD = {"auth", "axes", "contenttypes", "sessions"}  # libraries, whose data migrations convert old rows


def start_django(*, with_data: bool = True) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "archive_site.settings")
    if with_data:
        environment.prepare_data_folder()
    django.setup()


def run_command(argv: list[str]) -> None:
    name = argv[1] if argv[1:] else "help"
    needs_no_archive = name in _NEED_NO_ARCHIVE or "--help" in argv or "-h" in argv
    gc.disable()  # nearly all that loading makes stays in use, so searching it for garbage only slows each start
    try:
        if name == "demo":
            use_demo_folder()
        start_django(with_data=not needs_no_archive)
        if not needs_no_archive and name != "restore":
            hold_off_restores()
        if not needs_no_archive and name not in _NEED_NO_TABLES and SUPERVISED not in os.environ:
            bring_database_up_to_date()
    except environment.SetupError as error:
        sys.exit(str(error))
    except ValidationError as error:
        sys.exit(error.messages[0])
    gc.freeze()
    gc.enable()
    if not argv[1:] or argv[1:] in (["help"], ["--help"], ["-h"]):
        from core.commands import command_overview

        print(command_overview())
    else:
        _execute_audited(argv, needs_no_archive)


def _execute_audited(argv: list[str], needs_no_archive: bool) -> None:
    from collection.audit.origins import in_command  # these need the models
    from dashboard.audit.environment import record_environment

    name = argv[1]
    if name in SERVICES and not needs_no_archive and SUPERVISED not in os.environ:
        queues = [word for word in argv[2:] if name == "worker" and word in ("crawl", "work")]
        with in_command(name):
            record_environment(" ".join([name, *queues]), os.environ)
    with nullcontext() if name in SERVICES else in_command(name):  # what a service does, Gleanery does
        execute_from_command_line(argv)


def bring_database_up_to_date() -> None:
    from django.db.migrations.executor import MigrationExecutor  # slow to load, and a supervisor's children do without

    if connection.vendor == "sqlite":
        services.require_usable_sqlite()
    try:
        with locked("migrate"):  # several processes may start at once
            executor = MigrationExecutor(connection)
            if not executor.loader.applied_migrations:
                _create_tables(executor)
            elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", interactive=False, verbosity=0)
    except CommandError as error:  # there was no room for the backup that comes first
        raise environment.SetupError(str(error)) from None
    except (OperationalError, OSError) as error:
        advice = "the data folder's permissions" if connection.vendor == "sqlite" else "DATABASE_URL and the server"
        cause = " ".join(str(error).split())
        raise environment.SetupError(f"The database cannot be opened ({cause}). Check {advice}.") from None


def _create_tables(executor: Any) -> None:
    """Make a new archive's tables straight from the models, and then run the data migrations.

    Migrating gives the same tables, as a test shows, but takes fifteen times as long.
    """
    with connection.constraint_checks_disabled(), transaction.atomic():
        with connection.schema_editor() as editor:
            for model in apps.get_models():
                if model._meta.can_migrate(connection):
                    editor.create_model(model)
        state = ProjectState.from_apps(apps)
        for migration, _backwards in executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if migration.app_label not in _NO_DATA_TO_ADD:
                for operation in _data_operations(migration.operations):
                    with connection.schema_editor() as editor:
                        operation.database_forwards(migration.app_label, editor, state, state)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)
        emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def _data_operations(operations: Iterable[Any]) -> Iterator[Any]:
    """Yield those that run code or SQL. One that only converts old rows is marked `elidable`, and is left out."""
    for operation in operations:
        if isinstance(operation, SeparateDatabaseAndState):
            yield from _data_operations(operation.database_operations)
        elif isinstance(operation, RunPython | RunSQL) and not operation.elidable:
            yield operation


DEMO_FOLDER = "gleanery-demo"


def use_demo_folder() -> None:
    """Before Django starts: keep the demo apart from any real archive that the environment names."""
    for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "IMAP_URL", "GLEANERY_URL", "GLEANERY_REPLAY_URL"):
        os.environ.pop(name, None)
    for name in [name for name in os.environ if name.startswith("GLEANERY_OIDC_")]:
        del os.environ[name]
    os.environ["GLEANERY_DATA"] = os.environ.get("GLEANERY_DEMO_DATA") or DEMO_FOLDER
    os.environ.pop(stores.MAIN, None)
    os.environ.pop("GLEANERY_PROXY", None)  # its sites are on this machine
    os.environ[stores.REPLICAS] = str(environment.data_folder() / "replica")
    os.environ["GLEANERY_ALLOW_NETWORKS"] = "127.0.0.1/32"
    os.environ.setdefault("GLEANERY_NAME", "Exampleton Library")
