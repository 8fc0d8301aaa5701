"""Long imports and renames: in the background, once only, and as previewed."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from acquisition.models import Capture, Crawl
from catalog.models import Record
from catalog.records.publication import withdraw
from collection.background import queue, runs
from collection.lifecycle import create_collection, update_collection
from collection.models import AuditEntry, Contact, Event, Role, SeedList, Site, Task, Term
from collection.profiles import Profile
from collection.schema.vocabularies import change_term
from collection.seedlists import importer, plan, previews
from collection.sites import moves
from collection.sites.edits import edit
from collection.sites.merge import merge_sites
from collection.tasks import run_tasks
from tests.collection.seedlists.test_views import UPLOAD, press
from tests.support import make
from tests.support.forms import confirm
from tests.support.lists import imported, listed

pytestmark = pytest.mark.both_databases
SITES = "Name,URL\n" + "".join(f"P{n},s{n}.example\n" for n in range(9))


class Killed(BaseException):
    """No handler sees it, as none sees a kill."""


@pytest.fixture(autouse=True)
def few_rows_are_many(monkeypatch):
    monkeypatch.setattr(queue, "SHORT", 3)
    monkeypatch.setattr(importer, "BATCH", 4)
    monkeypatch.setattr(importer, "UPDATES_AT_ONCE", 2)
    monkeypatch.setattr(runs.Run.remaining, "__defaults__", (2,))


def interrupt(monkeypatch, after, error=Killed):
    """Run the worker until it has done this many items, and end it in the middle of its next step."""
    step = runs.Run.step

    @contextmanager
    def dying(run, count=0):
        with step(run, count):
            yield
            if run.task.done >= after:
                raise error

    with monkeypatch.context() as patch:
        patch.setattr(runs.Run, "step", dying)
        if error is not Killed:
            runs.attempt_waiting()
            return
        with pytest.raises(Killed):
            runs.attempt_waiting()
    Task.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def meanwhile(monkeypatch, after, change):
    """Run the worker, and call `change` between two of its steps."""
    step = runs.Run.step
    changes = [change]

    def changing(run, count=0):
        if run.task.done >= after and changes:
            changes.pop()()
        return step(run, count)

    monkeypatch.setattr(runs.Run, "step", changing)
    run_tasks()
    assert not changes


def site(number):
    return Site.objects.get(url=f"http://s{number}.example/", listing_of=None, state="approved")


def merge_one_and_move_one():
    merge_sites(site(7), site(0), None)
    moves.move_to(site(8), create_collection("arts"), None)


def preview(client, text, **options):
    return press(client, client.post(UPLOAD, {"text": text}, follow=True), **options)


def test_two_people_and_two_presses_make_one_import_which_can_be_found_again(collection, cast):
    clients = [cast.client("curator"), cast.client("administrator")]
    pages = [preview(client, SITES) for client in clients]
    for client, page in [*zip(clients, pages, strict=True)] * 2:
        assert "0 of 9 done" in press(client, page, "import").text
    task = Task.objects.get()
    assert not collection.sites.exists()
    assert task.get_absolute_url() in clients[0].get("/staff/").text
    run_tasks()
    assert collection.sites.count() == 9
    assert "finished" in clients[0].get("/staff/").text
    assert "The import is finished" in clients[0].get(task.get_absolute_url(), follow=True).text
    assert "The import is finished" in clients[1].get(pages[1].request["PATH_INFO"]).text
    assert task.get_absolute_url() not in clients[0].get("/staff/").text
    assert not Task.objects.get().data.content


@pytest.mark.parametrize("after", [0, 4, 20])
def test_a_killed_import_ends_as_one_that_was_not(collection, cast, monkeypatch, after):
    pages = "".join(f"P{n},big.example/page{n},\n" for n in range(23))  # so many that each stands for its own page
    text = f"Name,URL,E-mail\nAnn,ann.example,a@ann.example\n{pages}Ann,ann.example,b@ann.example\n"
    client = cast.client("curator")
    page = preview(client, text, approve="on")
    press(client, page, "import")
    interrupt(monkeypatch, after)
    assert collection.sites.count() == max(0, Task.objects.get().done - 1) < 24
    run_tasks()
    assert [site.profile for site in collection.sites.order_by("pk")] == [None] + [Profile("page")] * 23
    assert Event.objects.filter(kind="nominated").count() == 24 == Record.objects.count()
    assert Contact.objects.count() == 2
    assert "24 new, 0 changed, 1 already there" in Task.objects.get().message


def test_what_changed_while_the_worker_was_dead_is_not_overwritten(collection, cast, monkeypatch):
    imported(collection, SITES)
    client = cast.client("curator")
    press(client, preview(client, SITES.replace("P", "Q").replace("Q8", "P8"), update="on"), "import")
    interrupt(monkeypatch, 2)
    for number, name in [(0, "P0"), (5, "Mine"), (8, "Also mine")]:
        edit(Site.objects.get(url=f"http://s{number}.example/"), {"name": name}, {}, None)
    run_tasks()
    names = [name for (name,) in listed(collection, "Name")]
    assert names == ["P0", "Q1", "Q2", "Q3", "Q4", "Mine", "Q6", "Q7", "Also mine"]
    assert "Someone changed it after the preview" in client.get(SeedList.objects.get().get_absolute_url()).text


def test_a_plan_that_is_no_longer_the_preview_is_shown_again_with_its_options(collection, cast):
    client = cast.client("curator")
    page = preview(client, SITES, approve="on")
    press(client, page, "import")
    imported(collection, "URL\ns4.example\n")
    run_tasks()
    assert collection.sites.count() == 1
    page = client.get(page.request["PATH_INFO"])
    assert "the preview has changed" in page.text
    press(client, page, "import")
    run_tasks()
    assert collection.sites.filter(state="approved").count() == 8


def test_an_error_is_shown_and_the_rest_can_be_tried_again(collection, cast, monkeypatch):
    client = cast.client("curator")
    press(client, preview(client, SITES), "import")
    interrupt(monkeypatch, 4, ZeroDivisionError)
    address = Task.objects.get().get_absolute_url()
    assert "it stopped before the end" in client.get("/staff/").text
    assert "4 of 9 were done" in client.get(address).text
    client.post(address)
    run_tasks()
    assert collection.sites.count() == 9


def test_a_worker_that_wakes_after_another_took_over_writes_nothing(collection, cast):
    client = cast.client("curator")
    press(client, preview(client, SITES), "import")
    stalled = Task.objects.get()
    runs.LEASE.claim_attempt(Task.objects.all(), stalled, state="running")
    Task.objects.update(attempt=2)
    runs.Run(stalled).carry_out()
    assert (collection.sites.count(), Task.objects.get().state) == (0, "running")


def test_a_task_stops_when_its_starter_has_lost_the_role(collection, cast):
    client = cast.client("curator")
    press(client, preview(client, SITES), "import")
    Role.objects.filter(user=cast.user("curator")).delete()
    run_tasks()
    assert not collection.sites.exists()
    assert "no longer allowed" in Task.objects.get().message


def test_frequency_scope_and_approval_need_no_second_press(collection, cast):
    client = cast.client("curator")
    page = client.post(UPLOAD, {"text": "a.example"}, follow=True)
    assert (
        "The import is finished" in press(client, page, "import", frequency="weekly", scope="page", approve="on").text
    )
    site = collection.sites.get()
    assert (site.bucket.slug, site.profile.scope, site.state) == ("weekly", "page", "approved")


def test_a_long_sheet_of_rules_leaves_alone_a_profile_that_was_changed_since(collection, cast, monkeypatch):
    imported(collection, SITES)
    client = cast.client("curator")
    address = "/staff/collections/vote/settings/rules/import/"
    sheet = "Seed,Rule,Value\n" + "".join(f"s{n}.example,Document limit,50\n" for n in range(9))
    page = client.post(address, {"file": SimpleUploadedFile("rules.csv", sheet.encode())})
    fields = LexborHTMLParser(page.text).css("main form [name]")
    assert "0 of 9 done" in client.post(address, {f.attrs["name"]: f.attrs["value"] for f in fields}, follow=True).text
    edit(Site.objects.get(url="http://s7.example/"), {"profile": Profile("page")}, {}, None)
    interrupt(monkeypatch, 4)
    run_tasks()
    assert [site.profile.max_urls for site in collection.sites.order_by("pk")] == [50] * 7 + [None, 50]
    assert Event.objects.filter(kind="listed-profile").count() == 8
    assert "1 site is left as it was" in Task.objects.get().message
    assert {entry.username for entry in AuditEntry.objects.filter(action="listed-profile")} == {"curator"}


def test_a_rename_holds_at_once_and_reaches_each_site_once(collection, cast, monkeypatch):
    rows = "".join(f"P{n},s{n}.example,Candidate,Green\n" for n in range(5))
    imported(collection, f"Name,URL,Type,Party\n{rows}", approve=True)
    change_term(Term.objects.get(label="Green"), cast.user("curator"), "Ecologist", [])
    assert listed(collection, "Party") == [("Ecologist",)] * 5
    assert "Updating the sites that have the term" in cast.client("curator").get("/staff/").text
    interrupt(monkeypatch, 2)
    run_tasks()
    assert Event.objects.filter(text__contains="was renamed").count() == 5
    assert Record.objects.filter(stale=True).count() == 5
    assert "Updating the sites" not in cast.client("curator").get("/staff/").text


def test_a_collections_new_name_reaches_its_records_with_progress(collection):
    imported(collection, SITES, approve=True)
    update_collection(collection, None, title="Another name")
    assert Task.objects.get().total == Record.objects.filter(stale=True).count() == 9
    run_tasks()
    assert (Task.objects.get().done, Record.objects.filter(stale=True).count()) == (9, 0)


@pytest.mark.parametrize(("action", "state"), [("approve", "approved"), ("reject", "rejected")])
def test_a_decision_on_many_reaches_each_site_once(collection, cast, monkeypatch, action, state):
    imported(collection, SITES)
    chosen = {"action": action, "everything": "on", "reason": "Off topic"}
    for _press in range(2):
        assert "0 of 9 done" in cast.client("curator").post("/staff/nominations/", chosen, follow=True).text
    interrupt(monkeypatch, 4)
    run_tasks()
    assert Task.objects.get().message == f"9 sites are {state}."
    assert collection.sites.filter(state=state).count() == 9


@pytest.mark.parametrize("loss", ["role", "account"])
def test_a_running_task_stops_at_its_next_step_when_its_starter_is_shut_out(collection, cast, monkeypatch, loss):
    client = cast.client("curator")
    press(client, preview(client, SITES), "import")
    user = cast.user("curator")
    user.is_active = False
    meanwhile(monkeypatch, 4, user.save if loss == "account" else user.roles.all().delete)
    assert collection.sites.count() == 4
    assert "no longer allowed" in Task.objects.get().message
    assert not Task.objects.get().data.content


def test_a_partner_sees_no_task_but_those_that_they_asked_for(collection, cast):
    client = cast.client("curator")
    press(client, preview(client, SITES), "import")
    Task.objects.update(ability="nominate")
    address = Task.objects.get().get_absolute_url()
    assert cast.client("partner").get(address).status_code == 404
    assert cast.client("nominator").get(address).status_code == 200


def test_a_bulk_change_leaves_out_sites_that_are_merged_or_moved_midway(collection, cast, monkeypatch):
    imported(collection, SITES, approve=True)
    cast.client("curator").post("/staff/sites/", {"action": "apply", "everything": "on", "add_tags": "new"})
    meanwhile(monkeypatch, 2, merge_one_and_move_one)
    assert Task.objects.get().message == "Saved for 7 sites in Test Election. 2 had been merged or moved meanwhile."
    assert not site(8).tags


def test_an_update_leaves_out_sites_that_are_merged_or_moved_midway(collection, cast, monkeypatch):
    imported(collection, SITES, approve=True)
    client = cast.client("curator")
    text = "URL,Tags\n" + "".join(f"s{n}.example,new\n" for n in range(9))
    press(client, preview(client, text, update="on"), "import")
    meanwhile(monkeypatch, 2, merge_one_and_move_one)
    assert "7 changed, 0 already there, 2 rejected" in Task.objects.get().message
    assert not site(8).tags


def test_many_captures_are_asked_for_once_and_in_one_crawl(collection, cast, monkeypatch):
    imported(collection, SITES, approve=True, frequency="once")
    for _press in range(2):
        cast.client("curator").post("/staff/sites/", {"action": "capture", "everything": "on"})
    assert not Capture.objects.exists()
    interrupt(monkeypatch, 4)
    run_tasks()
    assert Task.objects.get().message == "9 sites are being captured."
    assert Capture.objects.count() == Crawl.objects.get().entries.count() == 9


def test_a_long_publication_opens_nothing_that_changed_after_the_question(collection, cast, monkeypatch):
    def change():
        merge_one_and_move_one()
        withdraw(Record.objects.filter(site=site(6)), None, drafts_too=True)
        imported(collection, "URL,Private\ns5.example,yes\n")

    imported(collection, SITES, approve=True)
    confirm(cast.client("curator").post("/staff/sites/", {"action": "publish", "everything": "on"}))
    meanwhile(monkeypatch, 2, change)
    assert {each.site for each in Record.objects.filter(state="published")} == {site(n) for n in range(5)}
    assert "4 were left out" in Task.objects.get().message


def test_a_long_lists_previews_replace_one_another_and_the_last_is_imported(collection, cast, monkeypatch):
    monkeypatch.setattr(previews, "LONG_BYTES", 10)
    monkeypatch.setattr(plan, "_VISITS_PER_REPORT", 4)
    client = cast.client("curator")
    waiting = client.post(UPLOAD, {"text": SITES.replace("Name", "Who").replace("P0", "<b>P0")}, follow=True)
    address = waiting.request["PATH_INFO"]
    assert "Making the preview" in waiting.text
    interrupt(monkeypatch, 4)
    assert "row 4 of 9" in client.get(address).text
    run_tasks()
    page = client.get(address)
    press(client, page, scope="page")
    meanwhile(monkeypatch, 2, lambda: press(client, page, **{"column Who": "name"}))
    assert Task.objects.get().state == "finished"
    page = client.get(address)
    assert "&lt;b&gt;P0" in page.text
    assert b"P8" in make.body(press(client, page, "download"))
    imported(collection, "URL\ns4.example\n")
    press(client, page, "import")
    run_tasks()
    assert "the preview has changed" in client.get(address, follow=True).text
    run_tasks()
    press(client, client.get(address), "import")
    run_tasks()
    assert collection.producers.filter(name="P8").exists()
    assert not Task.objects.filter(title__startswith="Preview").exists()


def test_a_long_list_is_asked_for_its_encoding(collection, cast, monkeypatch):
    monkeypatch.setattr(previews, "LONG_BYTES", 10)
    client = cast.client("curator")
    address = client.post(UPLOAD, {"file": SimpleUploadedFile("a.csv", b"Name,URL\nZo\xeb,a.example\n")}).url
    client.get(address)
    run_tasks()
    assert client.get(address, headers={"HX-Request": "true"}).headers["HX-Refresh"]
    assert "not in UTF-8" in client.get(address).text
    client.post(address, {"encoding": "cp1252"})
    run_tasks()
    assert "Zoë" in client.get(address).text
