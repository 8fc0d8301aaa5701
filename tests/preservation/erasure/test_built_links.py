"""Links that a browser built from data that is then erased."""

from importlib import import_module

import pytest
from django.apps import apps

from acquisition.content import read_body
from acquisition.links.documents import listed_documents
from acquisition.models import Capture
from appraisal.tasks import appraise
from crawler.capture.recorder import Recorder
from crawler.content.renderings import Rendering
from crawler.frontier import Hop
from crawler.links import Link
from crawler.outlinks import FILE_NAME
from preservation.erasure import orders, replacement
from preservation.erasure.index_removal import hide
from preservation.stores.rounds import look_after_stores
from tests.preservation.erasure.test_adoption import erase_and_go_back
from tests.preservation.erasure.test_execution import erase, models_holding
from tests.preservation.packaging import all_text, exported
from tests.preservation.steps import files_holding, verify
from tests.support import make
from tests.testweb.casebook import page
from tests.testweb.wire import Reply


@pytest.fixture
def capture(collection, web, monkeypatch):
    def fetched(recorder, candidate, exchange, links, notes, plainly=Recorder.fetched):
        if not candidate.is_seed:
            return plainly(recorder, candidate, exchange, links, notes)
        built = Link("http://quagga.example/", Hop.LINK, "Quagga facts")
        entry = plainly(recorder, candidate, exchange, [*links, built], [*notes, "rendered"])
        recorder.rendered(candidate.url, Rendering("Title", "Text"))
        return entry

    monkeypatch.setattr(Recorder, "fetched", fetched)
    front = page("<a href=http://okapi.example/>Okapi facts</a><a href=/a>A</a><script src=/data.js></script>")
    server = web({"/": front, "/a": page("The last page"), "/data.js": Reply(b"build()", "text/javascript")})
    return make.public_capture(collection, server.url(), "Placeholder, Penny")


def assert_only_the_sent_links_are_left(capture, folder):
    assert not models_holding("quagga") and "SiteLinks" in models_holding("okapi")
    assert not files_holding(b"quagga", folder) and not verify()[1]
    assert [link.text for each in listed_documents(capture) for link in each.links] == ["Okapi facts", "A"]
    assert b"The last page" in read_body(capture.resources.get(url__endswith="/a"), 1000)[1]


def test_they_go_at_once_from_what_staff_see_and_then_from_the_disk(capture, settings, tmp_path):
    assert "SiteLinks" in models_holding("quagga")
    hide(orders.order_erasure(orders.draft([capture.site.url + "data.js"], "Case 7"), None))
    assert not models_holding("quagga") and b"Quagga" not in all_text(exported("bagit", tmp_path / "bag"))
    look_after_stores()
    assert_only_the_sent_links_are_left(capture, settings.CAPTURES_DIR)


def test_an_upgrade_clears_what_an_earlier_erasure_left(capture, settings, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(replacement, "quoting_pages", lambda warc: [])
        assert erase(capture.site.url + "data.js").finished_at
    appraise()
    assert "SiteLinks" in models_holding("quagga")
    import_module("preservation.migrations.0006_built_links").clear_again(apps, None)
    look_after_stores()
    assert_only_the_sent_links_are_left(capture, settings.CAPTURES_DIR)
    assert not capture.files.get().awaits_erasure


@pytest.mark.parametrize("engine, waits", [("plain", False), ("browser", True)])
def test_an_upgrade_holds_back_no_file_of_an_old_capture_that_had_no_browser(capture, engine, waits):
    erase(capture.site.url + "data.js")
    Capture.objects.update(has_renderings=None, crawl_settings=capture.crawl_settings | {"engine": engine})
    import_module("preservation.migrations.0006_built_links").clear_again(apps, None)
    name = capture.files.get().name
    assert capture.files.get().awaits_erasure == waits
    look_after_stores()
    assert capture.files.get(awaits_erasure=False).name == name  # since nothing was left to cut


def test_they_go_again_after_a_restore(capture, use_stores, tmp_path, settings):
    use_stores(main=tmp_path / "main")
    look_after_stores()
    lists = {path: path.read_bytes() for path in capture.folder.glob(f"{FILE_NAME}*")}
    erase_and_go_back(capture.site.url + "data.js")
    for path, content in lists.items():
        path.write_bytes(content)
    assert lists and "SiteLinks" in models_holding("quagga")
    look_after_stores()
    assert_only_the_sent_links_are_left(capture, settings.CAPTURES_DIR)
    assert not files_holding(b"quagga", tmp_path / "main")
