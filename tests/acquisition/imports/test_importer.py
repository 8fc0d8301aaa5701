import gzip
import hashlib
import io
import random
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from acquisition.imports import importer
from acquisition.imports.intake import receive
from acquisition.imports.reports import problems_of, reloaded
from acquisition.models import Capture, CrawlRequest, Resource, WarcImport
from acquisition.schedule.tasks import run_schedule
from acquisition.tasks import index_captures, run_imports
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from tests.support import lists, make
from tests.support.warcs import imported, record, request, response, revisit, warc

OLD = "http://old.example/"


def owners():
    return {row.url: row.capture.site.url for row in Resource.objects.all()}


def package(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for name, data in members.items():
            zipped.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def replayed(collection, replay):
    def get(url, when="2002"):
        publish_collection(collection, None)
        answer = replay.get(f"/web/{when}id_/{url}")
        return make.body(answer) if answer.status_code == 200 else answer.status_code

    return get


def test_records_go_to_the_sites_that_they_match_or_to_new_ones(collection):
    uni, lab = "https://www.uni.example/", "http://uni.example/lab/"
    for url in (uni, lab):
        make.approved_site(collection, url)
    image, widget = "http://cdn.example/a.gif", "http://widgets.example/frame"
    source = imported(
        collection,
        warc(
            response("http://uni.example/news"),
            response(OLD + "robots.txt", b"", "text/plain"),
            response("http://uni.example/lab/people"),
            response(OLD + "about"),
            request(image, "http://uni.example/lab/people"),
            response(image, b"GIF", "image/gif"),
            response(widget),
            request(widget, OLD + "about"),
        ),
    )
    assert owners() == {
        "http://uni.example/news": uni,
        "http://uni.example/lab/people": lab,
        image: lab,
        OLD + "robots.txt": OLD,
        OLD + "about": OLD,
        widget: OLD,
    }
    assert (source.record_count, source.new_site_count, source.problems) == (6, 1, [])
    assert Capture.objects.get(site__url=OLD).entry_url == OLD + "about"


def test_accounts_on_a_shared_platform_are_sites_of_their_own(collection):
    make.approved_site(collection, "https://twitter.com/smith")
    imported(collection, warc(response("https://twitter.com/smith/likes"), response("https://twitter.com/smithson")))
    assert len(set(owners().values())) == 2


def test_a_new_site_has_a_draft_record_and_is_not_crawled(collection):
    imported(collection, warc(response(OLD)))
    run_schedule()
    site = collection.sites.get()
    assert (site.state, site.record.state) == ("inactive", "draft")
    assert [capture.state for capture in Capture.objects.all()] == ["finished"]
    assert not CrawlRequest.objects.filter(stopped_at=None)
    assert "old.warc.gz" in site.events.get(kind="capture-imported").text


def test_a_silence_begins_another_capture_and_the_next_file_joins_it(collection):
    imported(collection, warc(response(OLD), response(OLD, at="2002-11-06T12:00:00Z")))
    imported(collection, warc(response(OLD + "more", at="2002-11-06T12:20:00Z")))
    assert [(c.captured_at.day, c.url_count) for c in Capture.objects.order_by("pk")] == [(5, 1), (6, 2)]


def test_the_file_is_stored_unchanged_and_importing_twice_adds_nothing(collection, settings):
    content = warc(response(OLD))
    first = imported(collection, content, "../../odd name.warc.gz")
    assert imported(collection, content, "again.warc.gz") == first
    assert "already" in imported(collection, package({"archive/data.warc.gz": content}), "a.wacz").problems[0]
    assert [(path.name, path.read_bytes()) for path in settings.CAPTURES_DIR.rglob("*.*")] == [
        ("odd_name.warc.gz", content)
    ]
    assert Resource.objects.count() == 1


def test_a_file_gzipped_as_one_stream_also_gets_a_seekable_copy(collection, settings, replayed):
    content = gzip.compress(response(OLD, b"one") + response(OLD + "two", b"two"))
    source = imported(collection, content)
    assert (settings.CAPTURES_DIR / source.stored_as).read_bytes() == content
    assert (source.problems, replayed(OLD), replayed(OLD + "two")) == ([], b"one", b"two")


@pytest.mark.parametrize("pack", [warc, lambda each: each], ids=["gzipped", "plain"])
def test_good_records_on_both_sides_of_damage_are_kept(collection, replayed, pack):
    one, two, three, four = (pack(response(f"{OLD}{n}", bytes(range(256)) * 3)) for n in range(4))
    source = imported(collection, one + two[:60] + b"\xff" * 30 + two[-20:] + three + four[:-60])
    assert sorted(owners()) == [OLD + "0", OLD + "2"] and replayed(OLD + "2") == bytes(range(256)) * 3
    assert f"breaks at byte {len(one):,}" in source.problems[0] and len(source.problems) == 2


def test_an_orphaned_revisit_is_reported_and_replays_once_its_original_comes(collection, replayed):
    source = imported(collection, warc(revisit(OLD, b"same", "2003-01-01T00:00:00Z")))
    assert "orphaned" in problems_of(reloaded(source))[0] and replayed(OLD) == 404
    imported(create_collection("other"), warc(response(OLD, b"same")))
    assert replayed(OLD) == 404  # another collection's content is not ours to show
    imported(collection, warc(response("http://elsewhere.example/", b"same")))
    assert replayed(OLD) == b"same"


def test_a_capture_and_its_report_are_mended_when_the_originals_come_later(cast, collection):
    later = "2003-01-01T00:00:00Z"
    script = response(OLD + "a.js", b"go()", "text/javascript", at=later)
    source, staff = imported(collection, warc(revisit(OLD, b"<p>Home", later), script)), cast.client("curator")
    api = f"/api/v1/warc-imports/{source.pk}/"
    assert "is orphaned" in staff.get(source.get_absolute_url()).text
    assert "is orphaned" in cast.api("curator").get(api).json()["problems"][0]
    imported(collection, warc(response(OLD, b"<p>Home")))
    capture, page = source.captures.get(), staff.get(source.get_absolute_url()).text
    assert (capture.entry_url, capture.entry_page.key, capture.byte_count) == (OLD, "example,old)/", 11)
    assert "is orphaned" not in page and "Go to the draft records" in page


def test_chunking_is_undone_and_a_false_promise_of_it_is_ignored(collection, replayed):
    chunked = {"more": "Transfer-Encoding: chunked\r\n"}
    imported(
        collection, warc(response(OLD, b"3\r\nabc\r\n0\r\n\r\n", **chunked), response(OLD + "b", b"plain", **chunked))
    )
    assert (replayed(OLD), replayed(OLD + "b")) == (b"abc", b"plain")


def test_a_seed_that_names_no_account_does_not_take_its_platforms_other_pages(collection):
    account, tag, login = (f"https://twitter.com/{path}" for path in ("library", "hashtag/vote", "login"))
    make.approved_site(collection, account)
    make.approved_site(collection, tag)
    imported(collection, warc(response(account), response(login), request(login, account), response(tag)))
    assert owners() == {account: account, login: account, tag: tag}


def test_a_frame_whose_page_came_in_an_earlier_file_starts_no_site(collection):
    frame = "http://maps.example/embed"
    imported(collection, warc(response(OLD)))
    imported(collection, warc(response(frame), request(frame, OLD)))
    assert owners() == {OLD: OLD, frame: OLD}


def test_the_report_says_that_a_site_awaits_approval(collection, cast):
    lists.imported(collection, OLD)
    source = imported(collection, warc(response(OLD)))
    assert "only nominated" in cast.client("curator").get(source.get_absolute_url()).text


def test_what_follows_the_last_chunk_is_no_part_of_the_body(collection, replayed):
    chunked = "Transfer-Encoding: chunked\r\n"
    cases = [
        (b"3\r\nabc\r\n0\r\nServer-Timing: total;dur=3\r\nExpires: 0\r\n\r\n", chunked, b"abc"),
        (b"3\r\nabc\r\n0\r\nExpires: 0\r\n\r\n", "", b"abc"),  # its header was dropped
        (b"3\r\nabc\r\n000;last\r\n", chunked, b"abc"),
        (b"3\r\nabc\r\n0", chunked, b"abc"),
        (b"0\r\nExpires: 0\r\n\r\n", chunked, b""),
        (b"0\r\n1\r\n2\r\n", chunked, b"0\r\n1\r\n2\r\n"),  # it only says so
    ]
    imported(collection, warc(*(response(f"{OLD}{n}", body, more=more) for n, (body, more, _) in enumerate(cases))))
    assert [replayed(f"{OLD}{n}") for n in range(len(cases))] == [plain for *_, plain in cases]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "no archived web page"),
        (b"URL\nexample.org\n", "no archived web page"),
        (warc(record("resource", "file:///a.png", b"x")), "no archived web page"),
        (response(OLD, b"x" * 500)[:-200], "leaves no archived web page"),
        (b"PK and then nothing", "cannot be unpacked"),
        (package({"archive/a.warc.gz": warc(response(OLD)), "../outside": b""}), "leads outside"),
        (package({"/archive/a.warc.gz": warc(response(OLD))}), "leads outside"),
    ],
    ids=["empty", "text", "no-web", "all-damaged", "not-zip", "parent", "absolute"],
)
def test_a_file_with_nothing_usable_is_refused_and_not_kept(collection, settings, content, why):
    source = imported(collection, content)
    assert source.state == "failed" and why in source.problems[-1]
    assert not collection.sites.exists() and not list(settings.CAPTURES_DIR.rglob("*.*"))


@pytest.mark.both_databases
@pytest.mark.parametrize("stored_lease", [None, "2002-11-05T12:00Z", "9999-01-01T00:00Z"])
def test_an_import_that_was_cut_off_is_done_again_from_the_start(collection, monkeypatch, stored_lease):
    source, _is_new = receive(collection, io.BytesIO(warc(response(OLD))), "a.warc.gz", None)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(importer, "link_revisits", lambda *_: exit())
        run_imports()
    Capture.objects.update(lease_until=stored_lease)  # as the first release, or its restore, left it
    index_captures()
    run_imports()
    assert Capture.objects.get().state == "indexing"  # the import's lease still holds
    WarcImport.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    run_imports()
    assert (Capture.objects.get().state, Resource.objects.count(), source.files.count()) == ("finished", 1, 1)


def test_uploads_are_imported_by_a_worker_and_limited_in_size(cast, settings):
    def upload(client):
        file = SimpleUploadedFile("a.warc.gz", warc(response(OLD)))
        return client.post("/staff/collections/vote/imported-files/", {"files": file})

    curator, forged = cast.client("curator"), Client(enforce_csrf_checks=True, headers={"host": "localhost:8000"})
    forged.cookies = curator.cookies
    assert upload(forged).status_code == 403
    page = upload(curator)["Location"]
    run_imports()
    assert "old.example" in curator.get(page).text
    assert curator.get(Capture.objects.get().get_absolute_url()).status_code == 200
    settings.MAX_WARC_UPLOAD_BYTES = 100
    assert "An upload may hold at most" in upload(curator).text
    by_api = cast.api("curator").post("/api/v1/warc-imports/", {"collection": "vote", "padding": "x" * 100})
    assert by_api.status_code == 413 and "at most" in by_api.json()["detail"]


def test_the_index_is_rebuilt_from_the_files_and_deletions_stay_deleted(collection, web):
    def index():
        names = ("capture", "url", "key", "at", "status", "mime", "digest", "size", "file", "offset", "length")
        return set(Resource.objects.values_list(*names, "redirect", "is_orphan", "original__file", "original__offset"))

    site = make.approved_site(collection, web().url())
    make.capture(site), make.capture(site)
    imported(
        collection,
        warc(response(OLD), response("http://deleted.example/", b"x"), revisit(OLD + "b", b"<title>Old</title>")),
    )
    Capture.objects.get(site__url="http://deleted.example/").delete()
    before = index()
    assert Resource.objects.exclude(original=None).count() > 2
    Resource.objects.exclude(original=None).delete()
    Resource.objects.exclude(mime="text/css").delete()
    Resource.objects.update(key="wrong")
    call_command("rebuild_index", collection="vote")
    assert index() == before


def test_a_new_site_and_its_calendar_are_in_a_preview_with_draft_records(cast, collection, replay):
    imported(collection, warc(response(OLD), response(OLD, at="2003-01-01T00:00:00Z")))
    staff = cast.client("curator")
    staff.post(f"/staff/collections/{collection.slug}/access/preview/", {"level": 2, "with_drafts": "on"})
    record = staff.get(collection.sites.get().record.get_absolute_url())
    assert "Visit the archived site" in record.text
    calendar = replay.get(staff.get(record.context["timeline"].calendar)["Location"])["Location"]
    assert "2 copies" in replay.get(calendar).text


def test_a_long_file_is_stored_with_the_right_checksums(collection):
    content = random.Random(0).randbytes(7_000_000)
    source, _is_new = receive(collection, io.BytesIO(content), "a.warc", None)
    assert [source.md5, source.sha1, source.sha256] == [
        hashlib.new(name, content).hexdigest() for name in ("md5", "sha1", "sha256")
    ]
