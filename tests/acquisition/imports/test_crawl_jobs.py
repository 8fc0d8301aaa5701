"""One crawl job of a site is one capture."""

import io

import pytest
from django.core.management import call_command

from access.policy.decision import PUBLIC, visible_resources
from access.policy.withholding import set_withheld
from acquisition.captures.deletion import delete_captures
from acquisition.imports import importer
from acquisition.imports.importer import run_import
from acquisition.imports.intake import receive
from acquisition.index.revisits import link_revisits
from acquisition.models import Capture, Crawl, CrawlRequest
from acquisition.schedule.tasks import run_schedule
from catalog.records.publication import publish_collection
from collection.models import AuditEntry
from collection.sites.states import reactivate
from tests.acquisition.imports.test_importer import package
from tests.support.warcs import imported, record, response, warc, warcinfo

OLD = "http://old.example/"
HERITRIX = {"software": "Heritrix/3.4.0", "hostname": "crawler", "isPartOf": "daily"}
WGET = {"software": "Wget/1.21.3 (linux-gnu)", "wget_arguments": '"--password=hunter2" "http://old.example/"'}
BROWSERTRIX = {"software": "Browsertrix-Crawler 1.5.0 (with warcio.js 2.4.3)"}
# The names of a job's first and second files, and of another job's first; and what their warcinfo says.
TOOLS = {
    "heritrix": (*(f"WEB-2002110512000000{n}-0000{n % 2}-7~crawler~8443.warc.gz" for n in range(3)), HERITRIX),
    "archive-it": (
        "ARCHIVEIT-5728-WEEKLY-JOB71-SEED4-20021105120000000-00000-h3.warc.gz",
        "ARCHIVEIT-5728-WEEKLY-JOB71-SEED5-20021105170000000-00000-h3.warc.gz",
        "ARCHIVEIT-5728-ONE_TIME-JOB72-20021105171000000-00001.warc.gz",
        {},
    ),
    "browsertrix": (
        "rec-7c53beba8825-news-20021105120000000-0.warc.gz",
        "rec-7c53beba8825-news-20021105170000000-1.warc.gz",
        "rec-9d01ffab0472-news-20021105171000000-0.warc.gz",
        BROWSERTRIX,
    ),
    "wget": ("site-00000.warc.gz", "site-00001.warc.gz", "site-00000.warc.gz", WGET),
    "warcprox": (
        "warcprox-20021105120000000-00000-k3x9a0bc.warc.gz",
        "warcprox-20021105170000000-00001-k3x9a0bc.warc.gz",
        "warcprox-20021105171000000-00000-77qq01zz.warc.gz",
        {"software": "warcprox 2.13.1"},
    ),
    "gleanery": (
        *("gleanery-7-1-00000.warc.gz", "gleanery-7-2-00001.warc.gz", "gleanery-8-1-00000.warc.gz"),
        {"software": "Gleanery/0.1.0"},
    ),
}


def at(time, day=5):
    return f"2002-11-{day:02}T{time}:00Z"


def file_of(name, when, url, **fields):
    return warc(warcinfo(name, when, **fields), response(url, at=when))


def captures():
    found = (sorted(capture.resources.values_list("url", flat=True)) for capture in Capture.objects.all())
    return sorted("".join(url.removeprefix(OLD) for url in urls) for urls in found)


@pytest.mark.parametrize(
    "order", [pytest.param((0, 1, 2), marks=pytest.mark.long), (2, 1, 0)], ids=["in order", "backwards"]
)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_job_is_one_capture_across_imports_and_the_next_job_another(collection, tool, order):
    *names, fields = TOOLS[tool]
    times = (at("12:00"), at("17:00"), at("17:10"))
    sources = [imported(collection, file_of(names[n], times[n], OLD + "abc"[n], **fields), "x.warc.gz") for n in order]
    assert captures() == ["ab", "c"]
    remarks = " ".join(remark for source in sources for remark in source.remarks)
    assert "same crawl job" in remarks and "of another job" in remarks and "hunter2" not in remarks


def test_a_job_that_is_run_again_is_told_apart_even_for_a_site_that_is_only_in_a_later_file(collection):
    files = [(0, 5, OLD + "a"), (0, 6, "http://other.example/"), (1, 6, OLD + "b")]
    for serial, day, url in files:
        name = f"WEB-2002110{day}120000000-0000{serial}-7~crawler~8443.warc.gz"
        imported(collection, file_of(name, at(f"12:0{serial}", day), url, **HERITRIX))
    assert captures() == ["a", "b", "http://other.example/"]


@pytest.mark.both_databases
def test_two_files_of_a_job_that_are_imported_at_once_make_one_capture(collection, monkeypatch):
    first, second, _other, _fields = TOOLS["archive-it"]

    def import_the_other(*_given):
        monkeypatch.setattr(importer, "link_revisits", link_revisits)
        imported(collection, warc(response(OLD + "b", at=at("17:00"))), second)
        return set()

    monkeypatch.setattr(importer, "link_revisits", import_the_other)
    source = imported(collection, warc(response(OLD + "a")), first)
    assert captures() == ["ab"] and source.captures.get().url_count == 2 and "same crawl job" in source.remarks[0]


@pytest.mark.parametrize("how", ["deleted", "withheld"])
def test_the_rest_of_a_job_stays_closed_once_its_capture_is(collection, how):
    first, second, other, _fields = TOOLS["archive-it"]
    source = imported(collection, warc(response(OLD + "a")), first)
    publish_collection(collection, None)
    if how == "deleted":
        delete_captures(source.captures.all(), "Defaced", None)
    else:
        set_withheld(source.captures.get(), True, "Defaced", None)
    later = imported(collection, warc(response(OLD + "b", at=at("17:00"))), second)
    imported(collection, warc(response(OLD + "c", at=at("17:05"))), second)
    imported(collection, warc(response(OLD + "d", at=at("17:10"))), other)
    assert [row.url for row in visible_resources(PUBLIC)] == [OLD + "d"]
    assert captures() == (["a", "bc", "d"] if how == "deleted" else ["abc", "d"])
    assert ("was deleted here" in later.remarks[0]) == (how == "deleted")
    logged = AuditEntry.objects.get(kind="access", action="withheld")
    assert ("another part of its crawl" in logged.text) == (how == "deleted")


def test_a_servers_crawl_number_is_the_job(collection):
    imported(collection, warc(response(OLD + "a")), TOOLS["archive-it"][0])
    for path, number in [("b", "71"), ("c", "72")]:
        content = io.BytesIO(warc(response(OLD + path, at=at("12:00", 9))))
        run_import(receive(collection, content, "x.warc.gz", None, crawl_number=number)[0])
    assert captures() == ["ab", "c"]


def test_a_wacz_is_a_job_and_the_report_says_what_was_joined_or_split(collection, cast):
    members = {
        f"archive/{path}.warc": response(OLD + path, at=at(time)) for path, time in [("a", "01:00"), ("b", "09:00")]
    }
    joined = imported(collection, package(members), "one.wacz")
    imported(collection, package({"archive/c.warc": response(OLD + "c", at=at("09:05"))}), "two.wacz")
    silent = imported(collection, warc(response(OLD + "d", at=at("09:06")), response(OLD + "e", at=at("10:00"))))
    runs = [file_of("site.warc.gz", at(f"12:0{n}"), OLD + path, **WGET) for n, path in enumerate("fg")]
    two_runs = imported(collection, b"".join(runs))
    assert captures() == ["ab", "c", "d", "e", "f", "g"]
    assert "2 files are joined" in cast.client("curator").get(joined.get_absolute_url()).text
    assert "names no crawl job" in cast.api("curator").get(f"/api/v1/warc-imports/{silent.pk}/").json()["remarks"][0]
    assert "split into 2 captures, one for each run" in two_runs.remarks[0]


def test_the_command_says_what_it_joined_and_passes_over_wgets_log(collection, tmp_path):
    for number, path in enumerate("ab"):
        name = f"site-0000{number}.warc.gz"
        (tmp_path / name).write_bytes(file_of(name, at(f"1{number}:00"), OLD + path, **WGET))
    (tmp_path / "site-meta.warc.gz").write_bytes(warc(record("resource", "metadata://gnu.org/wget.log", b"Done")))
    call_command("import_warcs", *sorted(tmp_path.glob("*.gz")), collection="vote", stdout=(said := io.StringIO()))
    assert "same crawl job (wget's run site)" in said.getvalue() and "wget's log" in said.getvalue()


def test_an_import_starts_no_crawl_and_deactivates_nothing(collection, cast):
    run_import(receive(collection, io.BytesIO(warc(response(OLD))), "a.warc.gz", cast.user("curator"))[0])
    run_schedule()
    site = collection.sites.get()
    assert site.state == "inactive" and not Crawl.objects.exists() and not CrawlRequest.objects.exists()
    assert "eactivated" not in " ".join(site.events.values_list("text", flat=True))
    reactivate(collection.sites.all(), None)
    assert CrawlRequest.objects.filter(bucket__slug="once", stopped_at=None).exists()
