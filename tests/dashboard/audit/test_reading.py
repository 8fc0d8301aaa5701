"""The audit log's page, API route and command."""

import csv
import io
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from collection.models import AuditEntry
from tests.support import make
from tests.support.archive import Archive


@pytest.fixture
def entries(cast):
    curator = cast.user("curator")
    late = {"by": "person", "user_id": curator.pk, "username": "earlier-name", "collection": "vote"}
    for at, details in (
        (datetime(2020, 5, 1, 23, 59, tzinfo=UTC), {"kind": "backup", "text": "=Alpha <b>", "subjects": "one\ntwo"}),
        (datetime(2020, 5, 2, tzinfo=UTC), {"kind": "access", "text": "Beta", "address": "192.0.2.1", **late}),
    ):
        AuditEntry.objects.create(at=at, **{"by": "gleanery"} | details)


def texts_in(content):
    return [row["What"] for row in csv.DictReader(io.StringIO(content))]


@pytest.mark.both_databases
def test_the_page_the_file_the_api_and_the_command_filter_alike(cast, entries):
    client, api = cast.client("administrator"), cast.api("administrator")
    for asked, wanted in (
        ({"until": "2020-05-01"}, "=Alpha <b>"),
        ({"since": "2020-05-02"}, "Beta"),
        ({"person": "Curator"}, "Beta"),
        ({"person": "earlier-name"}, "Beta"),
        ({"kind": "backup"}, "=Alpha <b>"),
        ({"collection": "vote"}, "Beta"),
        ({"q": "TWO"}, "=Alpha <b>"),
        ({"q": "192.0.2.1"}, "Beta"),
    ):
        asked = {"until": "2020-12-31"} | asked
        in_rows = ["Beta"] if wanted == "Beta" else ["'=Alpha <b>"] * 2
        page = client.get(reverse("audit_log"), asked)
        assert [entry.text for entry in page.context["listing"].page] == [wanted] and "Alpha <b>" not in page.text
        assert texts_in(make.body(client.get(reverse("audit_log"), asked | {"export": "csv"})).decode()) == in_rows
        assert [item["text"] for item in api.get("/api/v1/audit-entries/", asked).json()["results"]] == [wanted]
        call_command("audit", stdout=(out := io.StringIO()), **asked)
        assert texts_in(out.getvalue()) == in_rows
    assert AuditEntry.objects.filter(kind="export").count() == 16


def test_bad_filters_are_named_and_nothing_can_be_sent(cast, tmp_path):
    client, api = cast.client("administrator"), cast.api("administrator")
    assert "Enter a valid date" in client.get(reverse("audit_log"), {"since": "May", "export": "csv"}).text
    assert list(api.get("/api/v1/audit-entries/", {"until": "9999-12-31"}).json()["fields"]) == ["until"]
    with pytest.raises(CommandError, match="--since: Enter a valid date"):
        call_command("audit", since="May")
    assert client.post(reverse("audit_log")).status_code == api.delete("/api/v1/audit-entries/").status_code == 405


@pytest.mark.long
def test_commands_a_backup_and_a_restore_are_logged_and_the_restored_log_is_guarded(archive, tmp_path):
    archive.run("create_collection", "vote")
    archive.run("backup", "--out", tmp_path / "backup")
    assert "Backup made" in archive.run("audit", "--kind", "backup").stdout
    (tmp_path / "restored").mkdir()
    restored = Archive(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup")
    rows = list(csv.DictReader(io.StringIO(restored.run("audit").stdout)))
    assert [(row["By"], row["Through"].split(",")[0], row["Action"]) for row in rows] == [
        ("command", "gleanery create_collection", "collection-added"),
        ("command", "gleanery restore", "restored"),
        ("command", "gleanery audit", "exported"),
    ]
    attempt = "try: AuditEntry.objects.all().delete()\nexcept Exception as error: print(error)"
    assert "cannot be changed" in restored.run("shell", "-c", attempt).stdout
