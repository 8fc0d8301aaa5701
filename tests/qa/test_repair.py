"""Repair while you browse, with a client that asks as the service worker does. tests/journeys has the browser."""

import json
from datetime import timedelta
from urllib.parse import quote, urlsplit

import pytest
from django.urls import reverse
from django.utils import timezone

from access.models import Answer, Permission
from access.policy.takedowns import take_down
from acquisition.models import Patch, RememberedRequest, Repair
from acquisition.patches.indexer import index_waiting
from acquisition.patches.runner import PatchRuns
from acquisition.repairs import items, memory
from collection.sites.credentials import remove_password, set_password
from collection.sites.merge import merge_sites
from crawler.politeness import LocalGate
from preservation.erasure import orders
from preservation.tasks import look_after_stores
from qa.models import Case, Check
from qa.review import claims
from qa.review.queue import add_to_queue
from tests.access.scene import replay_client
from tests.qa.faulty_web import picture, robots
from tests.qa.steps import checked, review
from tests.support import make
from tests.support.forms import confirm
from tests.support.members import PASSWORD, USER, Club
from tests.support.needs import eventually
from tests.testweb.casebook import page, redirect
from tests.testweb.wire import Reply

FORM = "application/x-www-form-urlencoded"


def data(text):
    return Reply(text.encode(), "application/json")


class Desk:
    """A reviewer's browser, and the workers."""

    def __init__(self, cast, server, sign_in_page=""):
        self.cast, self.server = cast, server
        self.site = make.approved_site(cast.user("reviewer").roles.get().collection, server.url())
        if sign_in_page:
            set_password(self.site, USER, PASSWORD, None, sign_in_page=sign_in_page)
        self.capture = checked(self.site)
        self.app, self.replay = cast.client("reviewer"), replay_client()
        self.address = reverse("qa:repair", args=[self.capture.pk])
        self.runs, self._gate = PatchRuns(), LocalGate()
        server.log.clear()

    def switch_on(self):
        self.page = self.app.post(self.address, {"on": ""}).url
        self.ticket = self.app.get(self.page.replace("?", "browse/?")).url.partition(":8000")[2]
        self.digits = self.replay.get(self.ticket).url.split("/")[2]
        return self

    @property
    def repair(self):
        return Repair.objects.latest("pk")

    def turn(self):
        self.runs.turn(self._gate, lambda: True)
        index_waiting()

    def send(self, path, kind="data", method="GET", body="", by=None, digits="", told=None, **headers):
        url = path if "://" in path else self.server.url(path)
        headers["x-repair-request"] = quote(json.dumps({"kind": kind, "headers": told}))
        headers["x-proxy-referer"] = self.server.url()
        address = f"/web/{digits or self.digits}rec_/{url}"
        return (by or self.replay).generic(method, address, body, FORM, headers=headers)

    def get(self, *args, **options):
        def answered():
            self.reply = self.send(*args, **options)
            self.turn()
            return "X-Repair-Coming" not in self.reply

        eventually(answered, 30)
        return self.reply

    def finish(self, button="off"):
        page = self.app.post(self.address, {button: self.repair.pk})
        if button == "discard":
            confirm(page)
        eventually(lambda: self.turn() or not Patch.objects.filter(state__in=Patch.UNDER_WAY).exists(), 30)
        return self.repair.patch.message

    def sent(self):
        return [request.target for request in self.server.log if request.target != "/robots.txt"]


@pytest.fixture
def desk(cast, web):
    pages = {"/": page('<title>Penny</title><p data-build="b1001x">Welcome'), "/more.json": data('"More"')}
    made = Desk(cast, web(pages | robots("/private")))
    yield made
    made.runs.wind_down()


def paths(capture):
    return {urlsplit(url).path for url in capture.resources.filter(status=200).values_list("url", flat=True)}


@pytest.mark.both_databases
def test_what_is_missing_is_shown_at_once_joins_the_capture_in_one_file_and_is_remembered(desk):
    desk.server.pages |= {
        "/hidden": page('<img src=/a.gif><a href=/deeper>Deeper</a><a href="http://127.0.0.9/">Outside</a>'),
        "/deeper": page("<a href=/plan.pdf>Plan</a> <video src=/film.mp4></video>"),
        "/plan.pdf": Reply(b"%PDF-", "application/pdf"),
        "/a.gif": picture("/a.gif"),
        "/film.mp4": Reply(b"0123456789", "video/mp4"),
        "/old": redirect("/more.json"),
        "/list": lambda request: data(f'"{request.body.decode()} {request.headers.get("x-key")}"'),
    }
    desk.switch_on()
    assert b"Deeper" in desk.get("/hidden", "page").content
    assert desk.digits[14:] in desk.get("/old").url and desk.get("/more.json").content == b'"More"'
    assert desk.get("/film.mp4", "file", range="bytes=2-4").content == b"234"
    for number in "23":
        told = {"x-key": "k", "x-forwarded-for": "10.0.0.1"}
        assert desk.get("/list", method="POST", body=f"page={number}", told=told).text == f'"page={number} k"'
    assert not any({"range", "x-forwarded-for", "cookie"} & set(request.headers) for request in desk.server.log)
    assert "Repair is on. Added: " in desk.replay.get(f"/web/{desk.digits}/{desk.server.url('/hidden')}").text
    assert "/film.mp4" in desk.app.get(desk.page).text and paths(desk.capture) == {"/", "/robots.txt"}

    assert desk.finish() == "Repair added 9 files."
    whole = {"/", "/robots.txt", "/hidden", "/deeper", "/a.gif", "/film.mp4", "/more.json", "/list", "/plan.pdf"}
    assert paths(desk.capture) == whole and desk.capture.files.count() == 2
    assert len(desk.sent()) == 9 and desk.sent()[-1] == "/plan.pdf" and Check.objects.get().is_due
    assert desk.get("/list", method="POST", body="page=3").text == '"page=3 k"'
    assert list(desk.site.events.values_list("kind", flat=True)[:2]) == ["patched", "repair-on"]
    listed = desk.cast.api("cataloguer").get(reverse("api:repair-requests", args=[desk.repair.pk])).json()
    assert [item["state"] for item in listed["results"]] == ["added"] * 9

    later = make.capture(desk.site)
    assert paths(later) == whole and later.resources.filter(method="POST").count() == 2


def test_the_sites_rules_hold_and_nothing_that_acts_is_sent(desk, collection):
    take_down(collection, None, url=desk.server.url("/down"), reason="Asked")
    orders.order_erasure(orders.draft([desk.server.url("/erased")], "Case 7"), None)
    desk.server.pages |= {"/links": page("<a href=/down>A</a> <img src=/erased>"), "/go": redirect("/post/7/delete")}
    desk.switch_on()
    refusals = [
        ("robots.txt forbids", "/private/a.json", {}),
        ("not on a seed's host", "http://127.0.0.9/", {"kind": "page"}),
        ("taken down", "/down", {}),
        ("erasure", "/erased", {}),
        ("request to change", "/post/7/delete", {"kind": "page"}),
        ("changed something", "/contact?email=a@b.example", {"kind": "page"}),
        ("changed something", "/cart/add.js?id=3", {}),
        ("changed something", "/api/like", {"method": "POST", "body": "id=7"}),
        ("changed something", "/in", {"method": "POST", "body": "user=a&password=b"}),
        ("change or delete", "/search", {"kind": "page", "method": "POST", "body": "q=a"}),
        ("change or delete", "/api/posts/7", {"method": "DELETE"}),
        ("too long", "/list", {"method": "POST", "body": "page=2&q=" + "a" * 70_000}),
    ]
    for words, path, options in refusals:
        assert desk.get(path, **options).status_code == 404
        item = desk.repair.items.latest("pk")
        assert words in item.reason and not item.body
    assert desk.get("/gone.json").status_code == 404 and "error 404" in desk.repair.items.latest("pk").reason
    desk.get("/links", "page")
    desk.get("/go", "page")
    assert desk.finish() == "Repair added 2 files. 13 requests were refused or failed."
    assert desk.sent() == ["/gone.json", "/links", "/go"]


def test_the_network_guard_holds(desk, settings):
    settings.NETWORK_GUARD = type(settings.NETWORK_GUARD)()  # which allows no loopback
    assert desk.switch_on().get("/more.json").status_code == 404
    assert "private network" in desk.repair.items.get().reason and not desk.server.log


def test_only_the_reviewers_browser_at_the_repairs_own_address_can_ask(desk):
    other = make.capture(desk.site)
    desk.switch_on()
    thief, colleague, same_person = replay_client(), replay_client(), replay_client()
    assert thief.get(desk.ticket).status_code == 403
    preview = reverse("access:preview", args=[desk.capture.pk])
    for app, replay in ((desk.cast.client("curator"), colleague), (desk.app, same_person), (desk.app, desk.replay)):
        replay.get(app.get(preview).url.partition(":8000")[2])
    stamp = desk.digits[:14]
    replies = [desk.send("/more.json", by=client) for client in (thief, colleague, same_person)]
    replies += [desk.send("/more.json", digits=f"{stamp}{tail}") for tail in ("", desk.capture.pk, other.pk, "0" * 16)]
    assert not any("X-Repair-Coming" in reply for reply in replies) and not desk.repair.items.exists()

    assert desk.get("/more.json").status_code == 200  # the ordinary preview has not cost the browser its repair
    assert {desk.send("/more.json", by=client).status_code for client in (thief, colleague, same_person)} == {404}
    desk.finish()
    assert "X-Repair-Coming" not in desk.send("/later.json") and desk.repair.items.count() == 1


def test_only_the_page_that_switched_it_on_keeps_it_on(desk):
    desk.switch_on()
    soon = timezone.now() + timedelta(minutes=1)
    Repair.objects.update(on_until=soon)
    stage = f"stage={desk.repair.pk}-True-True"
    desk.app.get(f"{desk.address}?{stage}", headers={"hx-request": "true"})  # a script can open this address
    assert desk.app.get(desk.address + "browse/").url == desk.address
    desk.send("/more.json")
    assert desk.repair.on_until == soon
    desk.app.get(f"{desk.page}&{stage}", headers={"hx-request": "true"})
    assert desk.repair.on_until > soon

    Repair.objects.update(on_until=timezone.now())
    desk.app.get(f"{desk.page}&{stage}", headers={"hx-request": "true"})
    assert "X-Repair-Coming" not in desk.send("/later.json")
    assert desk.finish("nothing") == "Repair added 1 file. It was switched off, because its page was closed."


def refuse(desk):
    Permission.objects.update_or_create({"answer": Answer.REFUSED}, site=desk.site)


@pytest.mark.parametrize(
    ("words", "end"),
    [
        ("by the verdict", lambda desk: review(desk.capture, desk.cast.user("reviewer"))),
        ("review over", lambda d: claims.assign(Case.objects.all(), d.cast.user("curator"), None, take_over=True)),
        ("signed out", lambda desk: desk.app.logout()),
        ("owner has refused", refuse),
    ],
)
def test_it_ends_with_the_review(desk, words, end):
    add_to_queue(Check.objects.all())
    desk.switch_on()
    assert "is reviewing this site" in desk.cast.client("curator").post(desk.address, {"on": ""}, follow=True).text
    end(desk)
    assert desk.get("/more.json").status_code == 404
    assert words in desk.finish("nothing") and not desk.server.log


def test_requests_are_limited_and_a_repair_can_be_discarded(desk, monkeypatch):
    monkeypatch.setattr(items, "MAX_A_MINUTE", 2)
    desk.switch_on().get("/more.json")
    assert "has Repair switched on" in desk.cast.client("administrator").get(desk.address).text
    for number in range(5):
        desk.send(f"/poll.json?_={1700000000000 + number}")
    assert "X-Repair-Coming" in desk.send("/third.json") and desk.repair.items.count() == 2
    monkeypatch.setattr(items, "MAX_ASKED", 2)
    assert "X-Repair-Coming" not in desk.send("/third.json") and not desk.repair.is_on
    assert "discarded" in desk.finish("discard")
    assert desk.capture.files.count() == 1 and not RememberedRequest.objects.exists()


def test_a_signed_in_capture_is_repaired_as_a_member_and_no_open_capture_learns_of_it(cast, web):
    club = Club(pages=1)
    desk = Desk(cast, web(club), "/door")
    club.private["/vault"] = "The accounts"
    assert "The accounts" in desk.switch_on().get("/vault", "page").text
    for path in ("/logout", "/wp-admin/options.php"):
        assert desk.get(path, "page").status_code == 404
    desk.finish()
    assert "/vault" in paths(make.capture(desk.site)) and not club.changes

    remove_password(desk.site, None)
    desk.server.log.clear()
    make.capture(desk.site)
    assert "/vault" not in desk.sent()


def test_a_worker_that_is_stopped_loses_nothing(desk):
    desk.switch_on().get("/more.json")
    desk.runs.wind_down()
    desk.runs = PatchRuns()
    assert desk.finish() == "Repair added 1 file." and "/more.json" in paths(desk.capture)


def test_a_remembered_address_changes_with_its_page_and_is_forgotten_when_long_gone(desk):
    pages = desk.server.pages
    pages["/data/b1001x/more.json"] = data("1")
    desk.switch_on().get("/data/b1001x/more.json")
    desk.finish()
    pages["/"] = page('<title>Penny</title><p data-build="c22y">Welcome')
    pages["/data/c22y/more.json"] = pages.pop("/data/b1001x/more.json")
    assert "/data/c22y/more.json" in paths(make.capture(desk.site))

    del pages["/data/c22y/more.json"]
    RememberedRequest.objects.update(failures=memory.MAX_FAILURES)
    make.capture(desk.site)
    assert RememberedRequest.objects.update(obtained_at=timezone.now() - memory.GONE_AFTER)
    make.capture(desk.site)
    assert not RememberedRequest.objects.exists() and desk.site.events.filter(kind="repair-forgotten").exists()


@pytest.mark.both_databases
def test_what_is_remembered_is_bounded_follows_a_merge_and_goes_when_erased_or_forgotten(desk, collection, monkeypatch):
    monkeypatch.setattr(memory, "MAX_PER_SITE", 2)
    desk.switch_on()
    for name in "abc":
        desk.server.pages[f"/{name}.json"] = data(name)
        desk.get(f"/{name}.json")
    desk.finish()
    kept = make.approved_site(collection, "http://kept.example/")
    merge_sites(desk.site, kept, None)
    assert kept.remembered_requests.count() == 2

    orders.order_erasure(orders.draft([desk.server.url("/a.json")], "Case 7"), None)
    look_after_stores()
    address = reverse("qa:remembered", args=[kept.pk])
    listed = desk.app.get(address).text
    assert "/b.json" in listed and "/a.json" not in listed + desk.app.get(desk.address + "requests/").text
    assert address in desk.app.get(kept.get_absolute_url()).text
    confirm(desk.app.post(address, {"id": kept.remembered_requests.get().pk}))
    assert not RememberedRequest.objects.exists()
