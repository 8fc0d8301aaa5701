import gzip
import io
import zipfile
from datetime import date

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from acquisition.content import rendering_of
from acquisition.models import Resource, WarcFile
from acquisition.signals import content_erased
from appraisal.tasks import appraise
from catalog.fulltext.tasks import index_text
from catalog.tasks import refresh_records
from crawler.capture.recorder import Recorder
from crawler.content.renderings import Rendering
from crawler.warc.reader import Found
from crawler.warc.scanner import read_records
from notification.tasks import find_contacts
from preservation.erasure import orders
from preservation.erasure.index_removal import hide
from preservation.erasure.warc_rewrite import Cuts, RecordPosition
from preservation.models import Erasure, Store
from preservation.stores.rounds import look_after_stores
from qa.tasks import check_captures
from tests.preservation.packaging import all_text, exported, indexed_records
from tests.preservation.steps import files_holding, flip, verify
from tests.preservation.stores.test_audit import body_of
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of
from tests.support.warcs import imported, record, request, response, revisit, warc
from tests.support.web import small_site
from tests.testweb.casebook import page

SECRET = b"Wednesday's libel"
OLD, LATER = "http://old.example/", "2003-01-01T12:00:00Z"
RECORDS = [response(OLD), request(f"{OLD}a", OLD), response(f"{OLD}a", SECRET), response(f"{OLD}b", b"B")]


def erase(*addresses, **details):
    erasure = orders.order_erasure(orders.draft(addresses, "Case 7", **details), None)
    look_after_stores()
    erasure.refresh_from_db()
    return erasure


def bodies():
    return {row.url.removeprefix(OLD): body_of(row) for row in Resource.objects.all()}


def package(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for name, member in members.items():
            zipped.writestr(f"archive/{name}.warc", member)
    return content.getvalue()


@pytest.mark.both_databases
def test_content_leaves_every_store_and_never_comes_back(collection, cast, web, use_stores, settings, tmp_path):
    use_stores(near := tmp_path / "near", far := tmp_path / "far")
    server = web(small_site() | {"/news": page(f"<a href='/'>{SECRET.decode()}</a>")})
    site, url, heard = make.approved_site(collection, server.url()), server.url("/news"), []
    first, second = make.capture(site), make.capture(site)
    look_after_stores()
    staying = {row.pk: body_of(row) for row in Resource.objects.exclude(url=url)}
    assert len(files_holding(SECRET, settings.CAPTURES_DIR)) > 1  # in the list of links too
    far.rename(away := tmp_path / "away")

    def listen(resources, **kwargs):
        heard.extend(row.capture_id for row in resources)

    content_erased.connect(listen)
    client, form = cast.client("administrator"), {"addresses": url, "reason": "Case 7"}
    shown = client.post(reverse("preservation:new_erasure"), form)
    assert shown.context["preview"][:4] == (2, 2, 1, 2)
    form = as_shown(shown, "understood")
    assert not Erasure.objects.exists()
    for _click in range(2):
        address = client.post(reverse("preservation:new_erasure"), form | {"understood": "on"})["Location"]
    look_after_stores()

    assert sorted(heard) == [first.pk, second.pk] and not files_holding(SECRET, settings.CAPTURES_DIR, near)
    assert {row.pk: body_of(row) for row in Resource.objects.all()} == staying
    assert not Erasure.objects.get().finished_at and "Is the disk mounted" in client.get(address).text
    assert url not in site.events.get(kind="erased").text

    away.rename(far)
    assert not verify()[1] and Erasure.objects.get().finished_at
    call_command("rebuild_index", collection=collection.slug)
    third = make.capture(site)
    assert not Resource.objects.filter(url=url).exists() and third.resources.count() == first.resources.count()
    look_after_stores()
    assert not files_holding(SECRET, settings.CAPTURES_DIR, near, far)
    assert first.files.get().name.endswith("-r1.warc.gz") and (far / first.files.get().name).exists()
    assert first.files.get().events.filter(kind="redaction").exists()
    assert make.body(client.get(address, {"export": "csv"})).count(url.encode()) == 3

    asked = client.post(address)
    assert url in question_of(asked) and not Erasure.objects.get().lifted_at
    confirm(asked)
    assert SECRET in body_of(make.capture(site).resources.get(url=url))


def models_holding(word):
    """Once every app has caught up."""
    for sweep in (index_text, refresh_records, check_captures, find_contacts, appraise):
        sweep()
    return {model.__name__ for model in apps.get_models() if word in str(list(model.objects.values_list())).lower()}


def test_no_app_keeps_what_it_derived_or_derives_it_again_from_the_old_file(collection, web, settings, tmp_path):
    words = "<title>Quagga</title><a href=mailto:quagga@a.example>Write</a><a href=//b.example/>Quagga facts</a>"
    server = web({"/": page(f"{words}<p>Quagga, quagga, quagga <a href=/a>A</a>"), "/a": page("<title>A</title>")})
    capture = make.public_capture(collection, server.url(), "Placeholder, Penny")
    assert models_holding("quagga") >= {"Words", "Record", "Check", "FoundContact", "Reading", "SiteLinks"}
    hide(orders.order_erasure(orders.draft([server.url()], "Case 7"), None))  # as if the stores kept the rest waiting
    assert not models_holding("quagga") and b"Quagga" not in all_text(exported("bagit", tmp_path / "bag"))
    (capture.folder / "index.jsonl").write_text("damaged\n")
    look_after_stores()
    assert not models_holding("quagga") and not files_holding(b"Quagga", settings.CAPTURES_DIR)


def test_rendered_text_goes_if_it_may_quote_a_frame(collection, web, monkeypatch):
    def fetched(recorder, candidate, *arguments, plainly=Recorder.fetched):
        plainly(recorder, candidate, *arguments)
        recorder.rendered(candidate.url, Rendering("Title", "Text", b"Picture"))

    def shown():
        return rendering_of(Resource.objects.get(url=server.url()))

    monkeypatch.setattr(Recorder, "fetched", fetched)
    server = web({"/": page("<iframe src=/frame></iframe><a href=/a>A</a>"), "/frame": page("F"), "/a": page("A")})
    make.capture(make.approved_site(collection, server.url()))
    hide(orders.order_erasure(orders.draft([server.url("/a")], "Case 7"), None))
    assert not shown()  # or a thumbnail could be made again from the screenshot
    look_after_stores()
    assert shown() == Rendering("Title", "Text")
    assert erase(server.url("/frame")).finished_at and not shown()


def test_rendered_text_goes_if_a_script_may_have_loaded_the_erased_page_into_it(collection, web, monkeypatch):
    def fetched(recorder, candidate, exchange, links, notes, plainly=Recorder.fetched):
        plainly(recorder, candidate, exchange, links, [*notes, "loads-pages"])
        recorder.rendered(candidate.url, Rendering("Title", "Text", b"Picture"))

    monkeypatch.setattr(Recorder, "fetched", fetched)
    server = web({"/": page("<img src=/b.gif><a href=/a>More</a>"), "/a": page("A")})
    make.capture(make.approved_site(collection, server.url()))
    assert erase(server.url("/a")).finished_at
    assert not rendering_of(Resource.objects.get(url=server.url()))


@pytest.mark.parametrize(
    "content",
    [
        b"".join(RECORDS),
        gzip.compress(b"".join(RECORDS)),
        package(pages=b"".join(RECORDS), texts=record("resource", f"urn:text:{OLD}a", SECRET)),
        warc(RECORDS[0]) + b"rubbish" + warc(*RECORDS[1:]),
    ],
    ids=["plain", "one gzip stream", "WACZ", "damaged"],
)
def test_an_import_loses_it_in_every_form_in_which_it_is_stored(content, collection, use_stores, settings, tmp_path):
    use_stores(tmp_path)
    source = imported(collection, content)
    look_after_stores()
    assert erase("https://www.old.example/a").finished_at
    call_command("rebuild_index", collection=collection.slug)
    assert bodies() == {"": b"<title>Old</title>", "b": b"B"}
    assert not files_holding(SECRET, settings.CAPTURES_DIR, tmp_path) and not verify()[1]
    assert imported(collection, content) == source and len(bodies()) == 2


def test_a_package_that_repeats_an_earlier_file_goes_too(collection, settings):
    imported(collection, b"".join(RECORDS))
    imported(collection, package(again=b"".join(RECORDS), more=response(f"{OLD}c", b"C")), "both.wacz")
    erase(f"{OLD}a")
    assert not files_holding(SECRET, settings.CAPTURES_DIR) and set(bodies()) == {"", "b", "c"}


def test_identical_copies_go_only_if_asked(collection):
    imported(collection, warc(*RECORDS, revisit(f"{OLD}print", SECRET), response("http://mirror.example/", SECRET)))
    Resource.objects.filter(url=f"{OLD}print").update(original=Resource.objects.get(url=f"{OLD}a"))
    preview = orders.preview(orders.draft([f"{OLD}print", f"{OLD}typo"], "Case 7"))
    assert (preview.resources, preview.unnamed, preview.identical_left, preview.unmatched) == (1, 0, 2, [f"{OLD}typo"])
    erase(f"{OLD}print", same_content=True)
    imported(collection, warc(response("http://later.example/", SECRET)))
    assert set(bodies()) == {"", "b"}


def test_dates_and_prefixes_take_no_more_than_they_name(collection, settings):
    more = [response(f"{OLD}a", b"Mended", at=LATER), response(f"{OLD}a/1", b"One"), response(f"{OLD}about", b"Us")]
    imported(collection, warc(*RECORDS, *more))
    erase(f"{OLD}a*", captured_until=date(2002, 12, 31))
    assert bodies() == {"": b"<title>Old</title>", "a": b"Mended", "about": b"Us", "b": b"B"}
    erase("*.old.example")
    assert not bodies() and WarcFile.objects.get().name.endswith("old-r2.warc.gz") and not verify()[1]


def test_records_of_a_deleted_capture_and_screenshots_are_found_too(collection, settings):
    pictures = [record("resource", f"urn:{kind}:{OLD}", SECRET) for kind in ("view", "fullPage", "text")]
    imported(collection, warc(RECORDS[0], *pictures, response(f"{OLD}a.png", SECRET, "image/png", LATER)))
    (image := Resource.objects.get(mime="image/png")).capture.delete()
    assert erase(image.url).records.count() == 1
    assert not files_holding(SECRET, settings.CAPTURES_DIR) and set(bodies()) == {""}


def test_what_a_broken_off_capture_left_in_its_folder_is_found_too(collection, settings):
    capture = make.approved_site(collection).captures.create(state="failed", attempt=1, crawl_settings={})
    capture.folder.mkdir(parents=True)
    (left := capture.folder / "a-00000.warc.gz.open").write_bytes(warc(*RECORDS) + b"\x1f\x8b")
    assert erase(f"{OLD}a").records.get().capture == capture
    assert left.read_bytes() == warc(RECORDS[0], RECORDS[3]) + b"\x1f\x8b"


def test_every_version_leaves_a_bucket_that_keeps_versions(collection, s3, use_stores, tmp_path):
    _disk, bucket = use_stores(main=s3.new_address(versions=True))
    name = imported(collection, warc(*RECORDS)).stored_as
    look_after_stores()
    assert erase(f"{OLD}a").finished_at and set(bodies()) == {"", "b"}
    versions = s3.client.list_object_versions(Bucket=bucket.bucket_name, Prefix="archive/imports/")["Versions"]
    assert [version["Key"] for version in versions] == [f"archive/{name}".replace("old.", "old-r1.")]
    assert {body for *_, body in indexed_records(exported("wacz", tmp_path / "a.wacz"))} == set(bodies().values())


def test_it_waits_for_a_good_copy_but_not_for_one_that_does_not_exist(collection, use_stores, tmp_path, cast):
    disk, replica = use_stores(mount := tmp_path / "replica")
    name = imported(collection, b"".join(RECORDS)).stored_as
    look_after_stores()
    for store in (disk, replica):
        flip(store, name, RECORDS[0].index(b"<title>"))
    mount.rename(tmp_path / "away")
    assert "no good copy is in reach" in erase(f"{OLD}a").problem
    assert not Resource.objects.filter(url=f"{OLD}a").exists()
    (tmp_path / "away").rename(mount)
    look_after_stores()
    assert "made from a damaged one" in WarcFile.objects.get().events.get(kind="redaction").detail


def test_a_store_that_was_given_up_is_on_the_record_and_is_cleared_if_it_returns(
    collection, use_stores, tmp_path, cast
):
    use_stores(tmp_path)
    imported(collection, warc(*RECORDS))
    look_after_stores()
    use_stores()
    assert not erase(f"{OLD}a").finished_at
    cast.api("administrator").delete(reverse("api:store-detail", args=[Store.objects.get(address=tmp_path).pk]))
    look_after_stores()
    assert Erasure.objects.get().finished_at and "gave up the store" in Erasure.objects.get().remarks[0]
    use_stores(tmp_path)
    look_after_stores()
    assert not files_holding(SECRET, tmp_path)


@pytest.mark.parametrize(
    ("addresses", "details", "message"),
    [
        (["", " "], {}, "Give from 1 to 500"),
        ([OLD, "", "mailto:a@old.example"], {}, "Line 3"),
        (["*"], {}, "Line 1"),
        (["*.old.example/news"], {}, "a whole domain"),
        ([OLD], {"captured_from": date(2003, 1, 1), "captured_until": date(2002, 1, 1)}, "comes before the first"),
    ],
)
def test_a_wrong_order_is_refused(db, addresses, details, message):
    with pytest.raises(ValidationError, match=message):
        orders.draft(addresses, "Case 7", **details)


@examples(max_examples=25)
@given(st.lists(st.tuples(st.binary(max_size=30), st.booleans()), min_size=1, max_size=6), st.booleans())
def test_what_stays_is_copied_byte_for_byte_and_found_at_its_new_offset(pages, zipped):
    join = warc if zipped else lambda *records: b"".join(records)
    pairs = [(response(f"{OLD}{n}", body), request(f"{OLD}{n}", OLD)) for n, (body, _goes) in enumerate(pages)]
    source, target = io.BytesIO(join(*(each for pair in pairs for each in pair))), io.BytesIO()
    places = [
        RecordPosition(each.offset, each.length, each.url) for each in read_records(source) if isinstance(each, Found)
    ]
    kept = [place for place, (_body, goes) in zip(places, pages, strict=True) if not goes]
    cuts = Cuts(source, [place for place in places if place not in kept], kept)
    cuts.copy(source, target)
    assert target.getvalue() == join(*(r for pair, page in zip(pairs, pages, strict=True) if not page[1] for r in pair))
    offsets = [each.offset for each in read_records(target) if isinstance(each, Found)]
    assert offsets == [place.offset - cuts.shift_at(place.offset) for place in kept]
