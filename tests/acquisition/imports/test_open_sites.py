"""An import opens nothing unannounced."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from access.policy.decision import PUBLIC, visible_resources
from access.policy.withholding import set_withheld
from acquisition.imports.importer import run_import
from acquisition.models import WarcImport
from catalog.records.publication import publish_collection
from tests.support import make
from tests.support.forms import confirm, question_of
from tests.support.warcs import imported, response, warc

OLD = "http://old.example/"
PAGE = reverse("acquisition:warc_imports", args=["vote"])
RELEASE = reverse("access:release_imported", args=["vote"])


@pytest.fixture
def site(collection):
    site = make.approved_site(collection, OLD)
    imported(collection, warc(response(OLD)))
    publish_collection(collection, None)
    return site


def upload(client, *urls):
    client.post(PAGE, {"files": SimpleUploadedFile("more.warc.gz", warc(*map(response, urls)))})
    run_import(WarcImport.objects.latest("pk"))


def public():
    return sorted(visible_resources(PUBLIC).values_list("url", flat=True))


@pytest.mark.both_databases
def test_an_upload_waits_for_a_yes_even_where_it_would_join_an_open_capture(site, cast):
    curator = cast.client("curator")
    upload(curator, f"{OLD}a", "http://new.example/")
    upload(curator, f"{OLD}b")
    assert public() == [OLD] and site.captures.count() == 2
    assert "1 imported capture waits" in curator.get(reverse("staff_home")).text and RELEASE in curator.get(PAGE).text
    page = curator.post(RELEASE)
    assert "The captures (1) old.example" in question_of(page) and public() == [OLD]
    for _twice in range(2):
        confirm(page)
    assert public() == [OLD, f"{OLD}a", f"{OLD}b"] and RELEASE not in curator.get(PAGE).text


def test_a_capture_that_someone_withholds_for_a_reason_is_not_released_with_the_rest(site, cast):
    curator = cast.client("curator")
    upload(curator, f"{OLD}a")
    page = curator.post(RELEASE)
    set_withheld(site.captures.latest("pk"), True, "Defaced", None)
    confirm(page)
    assert public() == [OLD]


def test_the_command_and_the_api_name_the_open_sites(site, cast, tmp_path, capsys):
    (tmp_path / "a.warc.gz").write_bytes(warc(response(f"{OLD}a"), response("http://new.example/")))
    call_command("import_warcs", tmp_path / "a.warc.gz", collection="vote")
    out = capsys.readouterr().out
    assert f"adds to {OLD}" in out and "new.example" not in out and f"{OLD}a" in public()
    listed = cast.api("curator").get("/api/v1/warc-imports/").json()["results"]
    assert [each["open_sites"] for each in listed] == [[], [site.pk]]
