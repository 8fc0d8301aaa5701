from django.core.management import call_command

from tests.support.archive import Archive, query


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
