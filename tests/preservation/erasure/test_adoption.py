"""A backup without the store's files is restored after an erasure has replaced some of them."""

import pytest
from django.core.management import call_command
from django.db import transaction

from acquisition.models import Resource, WarcFile
from preservation.models import Erasure
from preservation.stores.rounds import look_after_stores
from tests.preservation.erasure.test_coverage import TWINS
from tests.preservation.erasure.test_execution import OLD, RECORDS, SECRET, bodies, erase, package
from tests.preservation.steps import files_holding, flip, verify
from tests.preservation.stores.test_audit import body_of
from tests.support import make
from tests.support.warcs import imported, warc


def erase_and_go_back(*addresses):
    """The database goes back to where it was, and the stores do not."""
    with transaction.atomic():
        for address in addresses:
            erase(address)
            look_after_stores()
        names = list(WarcFile.objects.values_list("name", flat=True))
        transaction.set_rollback(True)
    return names


def assert_in_order():
    look_after_stores()
    assert Erasure.objects.exists() and not Erasure.objects.filter(finished_at=None).exists()
    assert not verify()[1]


@pytest.mark.parametrize("named", [["a"], ["a", ""]], ids=["one erasure", "two"])
@pytest.mark.parametrize("content", [warc(*RECORDS), package(data=b"".join(RECORDS))], ids=["warc", "wacz"])
def test_what_nobody_named_comes_back(content, named, collection, use_stores, tmp_path):
    _disk, main, _replica = use_stores(tmp_path / "replica", main=tmp_path / "main")
    imported(collection, content)
    look_after_stores()
    spared = {path: body for path, body in bodies().items() if path not in named}
    (replacement,) = erase_and_go_back(*(OLD + path for path in named))
    flip(main, replacement, -30)
    look_after_stores()
    assert bodies() == spared
    assert_in_order()
    call_command("rebuild_index", collection=collection.slug)
    assert bodies() == spared and not files_holding(SECRET, tmp_path)


@pytest.mark.parametrize(("named", "other"), [("/a", "/b"), ("/b", "/a")])
@pytest.mark.parametrize("has_moved", [True, False], ids=["all in the store", "the later capture in the backup"])
def test_a_twin_comes_back_in_every_capture(has_moved, named, other, collection, web, use_stores, tmp_path, settings):
    use_stores(main=tmp_path / "main")
    server = web(TWINS)
    site = make.approved_site(collection, server.url())
    twin = body_of(make.capture(site).resources.get(url=server.url(other)))
    look_after_stores()
    later = settings.CAPTURES_DIR / make.capture(site).files.get().name
    backed_up = later.read_bytes()
    if has_moved:
        look_after_stores()
    erase_and_go_back(server.url(named))
    if not has_moved:
        later.write_bytes(backed_up)
    look_after_stores()
    assert [body_of(row) for row in Resource.objects.filter(url=server.url(other))] == [twin] * 2
    assert not Resource.objects.filter(url=server.url(named)).exists()
    assert all(body_of(row) for row in Resource.objects.filter(url=server.url()))
    assert_in_order()
