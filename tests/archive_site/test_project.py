from django.core.management import call_command

from tests.support.archive import Archive, query

DATA_MIGRATION = """
from django.db import migrations

def add(apps, editor):
    apps.get_model("auth", "Group").objects.create(name="by code")

class Migration(migrations.Migration):
    operations = [
        migrations.RunPython(add),
        migrations.RunSQL("INSERT INTO auth_group (name) VALUES ('by sql')"),
        migrations.RunSQL("UPDATE a_table_that_is_gone SET old = 1", elidable=True),
    ]
"""


def shape_of(folder):
    """Each table's columns, references and indexes, and the migrations that count as applied."""
    columns = "SELECT t.name, c.name, c.type, c.[notnull], c.pk FROM sqlite_master t, pragma_table_info(t.name) c"
    references = "SELECT t.name, r.[from], r.[table] FROM sqlite_master t, pragma_foreign_key_list(t.name) r"
    indexes = """SELECT t.name, i.[unique], i.partial, (SELECT group_concat(name) FROM pragma_index_info(i.name))
        FROM sqlite_master t, pragma_index_list(t.name) i"""
    queries = columns, references, indexes, "SELECT app, name FROM django_migrations"
    return [set(query(folder / "gleanery.sqlite3", sql)) for sql in queries]


def test_the_migrations_match_the_models_and_a_new_archives_tables(tmp_path, empty_sqlite):
    migrated = Archive(tmp_path)
    migrated.run("migrate", "--skip-checks")
    assert "No changes" in migrated.run("makemigrations", "--check", "--dry-run", "--skip-checks").stdout
    assert shape_of(migrated.data) == shape_of(empty_sqlite)


def test_djangos_checks_pass(capsys):
    call_command("check", "--fail-level", "WARNING")
    assert "no issues" in capsys.readouterr().out


def test_a_new_archive_runs_the_data_migrations_that_are_not_elidable(tmp_path):
    package = tmp_path / "later_migrations"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "0001_rows.py").write_text(DATA_MIGRATION)
    (tmp_path / "later_settings.py").write_text(
        "from archive_site.settings import *\nMIGRATION_MODULES['project'] = 'later_migrations'\n"
    )
    new = Archive(tmp_path, DJANGO_SETTINGS_MODULE="later_settings", PYTHONPATH=str(tmp_path))
    assert new.evaluate("sorted(Group.objects.values_list('name', flat=True))") == ["by code", "by sql"]
