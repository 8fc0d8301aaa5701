"""A record that no copy has whole is one error, and costs only itself."""

import pytest
from django.conf import settings

from acquisition import content
from catalog.models import Record
from catalog.records.publication import publish_collection
from crawler.warc.checksums import checksums_of
from notification.contacts import discovery
from tests.support import make
from tests.support.stored import stored_capture

DAMAGE = {
    "flipped": lambda record: record[:40] + bytes([record[40] ^ 255]) + record[41:],
    "zeroed": lambda record: bytes(len(record)),
    "overwritten": lambda record: b"x" * len(record),
}


@pytest.fixture(params=[(how, when) for how in DAMAGE for when in ("before", "after")], ids=" ".join)
def sites(request, collection, monkeypatch):
    """The first one's front page was damaged, before or after its file's checksum was taken."""
    monkeypatch.setattr(content, "_faulty_records", set())  # other tests use the same file names
    monkeypatch.setattr(content, "_files_with_wrong_digests", set())
    how, when = request.param
    sites = [make.approved_site(collection, f"http://{name}.example/") for name in ("damaged", "whole")]
    for site in sites:
        stored_capture(site, {site.url: "<title>Penny</title>", f"{site.url}contact": f"info@{site.short_url}"})
    row = sites[0].captures.get().resources.get(url=sites[0].url)
    path = settings.CAPTURES_DIR / row.file.name
    stored = path.read_bytes()
    path.write_bytes(DAMAGE[how](stored[: row.length]) + stored[row.length :])
    if when == "before":
        with path.open("rb") as file:
            row.capture.files.update(**checksums_of(file)._asdict())
    return sites


def test_a_damaged_record_does_not_stop_publication(sites, collection):
    Record.objects.update(stale=True)
    publish_collection(collection, None)
    record = Record.objects.get(site=sites[1])
    assert (record.state, record.title) == ("published", "Penny")


def test_a_damaged_record_does_not_stop_the_contact_search(sites):
    discovery.search(sites)
    assert {found.address for found in discovery.suggested()} == {"info@damaged.example", "info@whole.example"}
