"""The shared set-up behind the shipped nginx file, from its first start to a restore elsewhere."""

import gzip
import random
import shutil
import string
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import bagit
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from crawler.urls import MAX_URL_LENGTH
from tests.journeys.main_job import archive_sites_and_replay_one
from tests.preservation.steps import files_holding
from tests.support.archive import Archive
from tests.support.browser import new_visitor, replayed
from tests.support.needs import eventually
from tests.support.nginx import nginx
from tests.support.servers import rows_of
from tests.support.web import small_site
from tests.testweb.casebook import page as html
from tests.testweb.casebook import redirect

AFTER_THE_BACKUP = """
from access.policy import takedowns
from preservation.erasure import orders
admin = User.objects.get()
admin.set_password("a later test password")
admin.save()
takedowns.take_down(Collection.objects.get(), None, url={closed!r}, reason="Case 6")
orders.order_erasure(orders.draft([{erased!r}], "Case 7"), None)
"""
# What neither the workers nor an erasure change.
SETTLED = [
    "SELECT username, email, is_superuser FROM auth_user",
    *(f"TABLE {table} ORDER BY 1" for table in ("collections_producer", "collections_nomination")),
    "SELECT id, site_id, state FROM catalog_record ORDER BY 1",
]


@pytest.fixture
def proxy(shared_archive, tmp_path):
    with nginx(tmp_path / "nginx", shared_archive.port) as proxy:
        put_behind(proxy, shared_archive)
        yield proxy


def put_behind(proxy, archive):
    archive.url, archive.replay_url = (f"https://{host}:{proxy.ports.https}" for host in ("localhost", "127.0.0.1"))
    archive.tls = proxy.tls
    archive.environment |= {"GLEANERY_URL": archive.url, "GLEANERY_REPLAY_URL": archive.replay_url}
    archive.environment["GLEANERY_TRUSTED_PROXIES"] = "127.0.0.1"


def ask_plainly(port, path, host):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as server:
        server.request("GET", path, headers={"Host": host})
        return server.getresponse()


def rows(archive, sql):
    return rows_of(archive.environment["DATABASE_URL"], sql)


def site_with_long_addresses(web):
    """Returns the server, the longest address that is captured, and one that is a tenth as long."""
    server = web()
    letters = "".join(random.Random(1).choices(string.ascii_letters + "/=&", k=MAX_URL_LENGTH))  # they do not compress
    longest, long = (server.url(f"/long?{letters}")[:length] for length in (MAX_URL_LENGTH, 900))
    paths = [url.removeprefix(server.url()[:-1]) for url in (longest, long)]
    links = f"<a href=moved>Moved</a> <a href='{long}'>Long</a> <a href=libel>Libel</a>"
    server.pages |= {path: html(f"<h1>{len(path) // 100} hundred</h1>") for path in paths}
    server.pages |= {"/news": html(f"<h1>The news</h1>{links}"), "/moved": redirect(longest)}
    server.pages["/libel"] = html("Wednesday's libel")
    return server, longest, long


def check_https(archive, proxy):
    assert "no issues (0 silenced)" in archive.run("check", "--deploy", "--fail-level", "INFO").stdout
    assert ask_plainly(proxy.ports.http, "/a//b", "localhost").headers["Location"] == "https://localhost/a//b"
    assert ask_plainly(archive.port, "/staff/", "localhost").headers["Location"] == "https://localhost/staff/"
    headers = archive.get("/staff/sign-in/").headers
    assert headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert headers["Set-Cookie"].startswith("__Host-csrf=") and "Secure" in headers["Set-Cookie"]
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "All is well" in archive.run("health", "web", "--port", archive.port).stdout


def check_long_addresses(archive, proxy, reader, staff, penny, longest, long):
    reader.goto(f"{archive.replay_url}/web/{penny.url('/news')}")
    replayed(reader).get_by_role("link", name="Moved").click()
    expect(replayed(reader).get_by_role("heading")).to_have_text("79 hundred")
    reader.goto(f"{archive.replay_url}/web/{longest}")
    expect(replayed(reader).get_by_role("heading")).to_have_text("79 hundred")
    assert archive.get(reader.get_by_role("link", name="Report a problem").get_attribute("href")).status == 200
    ((capture,),) = rows(archive, "SELECT capture_id FROM acquisition_resource WHERE url LIKE '%/moved'")
    staff.goto(f"{archive.url}{reverse('access:preview', args=[capture])}?{urlencode({'url': longest})}")
    expect(replayed(staff).get_by_role("heading")).to_have_text("79 hundred")
    paths = [f"/web/2999{modifier}/{url}" for url in (long, longest) for modifier in ("", "id_", "rec_")]
    assert {ask_plainly(proxy.ports.untuned, path, "127.0.0.1").status for path in paths} == {200}
    assert ask_plainly(proxy.ports.untuned, f"/web/{long}", "127.0.0.1").status == 302


def begin_a_capture(archive, staff, server):
    """Captures a site again. Returns while that waits for a page, with the event that lets it go on."""
    reached, released = threading.Event(), threading.Event()

    def late(request):
        reached.set()
        released.wait(300)
        return html("<h1>Late news</h1>")

    server.pages["/news"] = late
    staff.goto(archive.url + "/staff/")
    staff.get_by_role("link", name="Test Election").first.click()
    staff.get_by_role("link", name="Sites", exact=True).click()
    staff.get_by_role("checkbox", name="Sample, Sam").check()
    staff.get_by_role("button", name="Capture now").click()
    eventually(reached.is_set)
    return released


def closures_in(backup):
    return b"".join(gzip.decompress(path.read_bytes()) for path in backup.glob("*-closures.jsonl.gz"))


def test_the_main_job_over_https_and_a_restore_elsewhere(
    shared_archive, proxy, postgresql, browser, page, web, tmp_path
):
    archive, backup = shared_archive, tmp_path / "backup"
    penny, longest, long = site_with_long_addresses(web)
    sam = web(small_site("Sam Sample for Senate"))
    commands = [("worker", "crawl"), ("worker", "crawl"), ("worker", "work"), ("scheduler",)]
    workers = [archive.start(*command) for command in commands]
    archive.serve("web")
    eventually(lambda: archive.get("/health").status == 200 and len(rows(archive, "TABLE acquisition_worker")) == 4)

    reader = archive_sites_and_replay_one(archive, browser, page, penny, sam)

    check_https(archive, proxy)
    check_long_addresses(archive, proxy, reader, page, penny, longest, long)
    rows(archive, "UPDATE collections_collection SET created_at = '2002-11-05' RETURNING id")
    page.goto(archive.url + "/staff/")
    expect(page.get_by_text("never been backed up")).to_be_visible()
    released = begin_a_capture(archive, page, sam)

    assert "Backed up" in archive.run("backup", "--out", backup).stdout

    bagit.Bag(str(backup)).validate()
    settled = [rows(archive, query) for query in SETTLED]
    addresses = set(rows(archive, "SELECT capture_id, url FROM acquisition_resource WHERE url NOT LIKE '%/libel'"))
    archive.run("shell", "-c", AFTER_THE_BACKUP.format(closed=long, erased=penny.url("/libel")))
    eventually(lambda: b"Case 6" in closures_in(backup) and b"Case 7" in closures_in(backup))
    for process in workers:
        process.kill()
    archive.interrupt()
    released.set()
    shutil.rmtree(archive.data)

    (tmp_path / "elsewhere").mkdir()
    servers = {
        "DATABASE_URL": postgresql.new_private_database("p@ss word"),
        "REDIS_URL": archive.environment["REDIS_URL"],
    }
    with Archive(tmp_path / "elsewhere", **servers) as restored:
        restored.port = archive.port
        put_behind(proxy, restored)

        assert f"Closed again: Taken down: {long}" in restored.run("restore", backup).stdout

        assert [rows(restored, query) for query in SETTLED] == settled
        assert addresses <= set(rows(restored, "SELECT capture_id, url FROM acquisition_resource"))
        assert files_holding(b"Wednesday's libel", backup) and not files_holding(b"Wednesday's libel", restored.data)
        for queue in ("crawl", "work"):
            restored.start("worker", queue)
        restored.serve("web")
        page.goto(restored.url + "/staff/")
        page.get_by_label("User name").fill("admin")
        page.get_by_label("Password").fill("a later test password")  # which was sealed with the backup's key
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Today", exact=True)).to_be_visible()
        expect(page.get_by_text("backed up")).to_have_count(0)
        reader = new_visitor(browser)
        reader.goto(f"{restored.replay_url}/web/{penny.url()}")
        expect(replayed(reader).get_by_role("heading")).to_have_css("color", "rgb(1, 2, 3)")
        statuses = [
            restored.get(f"{restored.replay_url}/web/{url}").status for url in (longest, long, penny.url("/libel"))
        ]
        assert statuses == [200, 404, 404]
        eventually(lambda: b"Late news" in restored.get(f"{restored.replay_url}/web/2999id_/{sam.url('/news')}").read())
        assert "none is damaged" in restored.run("verify").stdout
    assert "Traceback" not in archive.log + restored.log
