"""Who gets a dataset, what it may cost, and when it is taken back."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.db import transaction

from access.policy import takedowns
from access.policy.permissions import details_of, set_dataset_audience
from access.policy.withholding import set_withheld
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture
from acquisition.models.builds import datasets_folder
from catalog.fulltext.indexer import index_all
from catalog.models import Record
from catalog.records.publication import withdraw
from collection.accounts import groups, invitations
from collection.lifecycle import create_collection
from collection.models import Identity, Invitation, Role
from collection.sites.merge import merge_sites
from preservation.erasure import orders as erasures
from preservation.stores.rounds import look_after_stores
from preservation.tasks import write_closures
from research.changes.tasks import catch_up
from research.datasets import builder, limits, tasks
from research.models import CaptureLinks, Change, Dataset, LinkPicture, Wording
from tests.access.scene import days_ago
from tests.research.election import PENNY, SAM, Election, built, downloaded, ordered, read
from tests.stateful.installation import Installation
from tests.support.cast import Cast, make_collection
from tests.support.forms import confirm
from tests.support.stored import stored_capture


@pytest.fixture
def election(collection, cast):
    made = Election(collection, cast)
    made.offer("everyone")
    return made


def allow(monkeypatch, **changes):
    monkeypatch.setattr(limits, "WITHOUT_ACCOUNT", limits.WITHOUT_ACCOUNT._replace(**changes))


def test_the_collection_says_who_may_download_even_what_is_built(collection, cast):
    Election(collection, cast)
    assert details_of(collection).datasets == "nobody"
    dataset = built(cast.api("curator"))
    apis = {who: cast.api(who) for who in ("anonymous", "partner", "researcher", "reviewer")}
    for audience, allowed in [
        ("everyone", set(apis)),
        ("researchers", {"researcher", "reviewer"}),
        ("nobody", {"reviewer"}),
    ]:
        page = cast.client("curator").post("/staff/collections/vote/settings/datasets/", {"datasets": audience})
        if audience == "everyone":  # only a wider audience asks
            confirm(page)
        assert {who for who, api in apis.items() if downloaded(api, dataset)} == allowed
        has_tab = "/collections/vote/datasets/" in cast.client("anonymous").get("/collections/vote/").text
        assert has_tab == (audience != "nobody")
    assert [who for who, api in apis.items() if ordered(api).status_code == 202] == ["reviewer"]
    assert collection.sites.first().events.filter(text__endswith="datasets: Researchers").exists()


def test_a_search_of_the_archive_takes_in_only_collections_that_offer_datasets(election, cast, reader):
    other = create_collection("other")
    stored_capture(election.add_site("http://other.example/", collection=other), {"http://other.example/": "pipeline"})
    cast.user("researcher").roles.create(collection=other, name=Role.Name.RESEARCHER)
    set_dataset_audience(other, None, "researchers")
    index_all()
    found = {}
    for who in ("researcher", "anonymous"):
        order = cast.api(who).post("/api/v1/datasets/", {"kind": "text", "search": "q=pipeline"}).json()
        tasks.build_datasets()
        found[who] = order, b"other.example" in downloaded(cast.api(who), order)
    assert [has_other for _order, has_other in found.values()] == [True, False]
    of_both = found["researcher"][0]
    assert not downloaded(reader, of_both)
    assert not downloaded(cast.api("researcher", collections=[election.collection]), of_both)
    assert cast.api("researcher").get("/api/v1/datasets/").json()["count"] == 1
    assert reader.get("/api/v1/datasets/").json()["count"] == 0


CLOSINGS = {
    "takedown": lambda e: e.take_down(PENNY + "issues"),
    "refusal": lambda e: e.answer("refused"),
    "reading room": lambda e: e.answer("reading-room"),
    "refusal in another collection": lambda e: e.answer("refused", e.twin()),
    "embargo": lambda e: e.embargo(until=days_ago(-1)),
    "rolling embargo": lambda e: e.embargo(days=36_000),
    "unpublishing": lambda e: withdraw(Record.objects.filter(site=e.penny), None),
    "withholding": lambda e: set_withheld(e.captures[2], True, "Defaced", None),
    "deletion": lambda e: delete_captures(Capture.objects.filter(pk=e.captures[2].pk), "A mistake", None),
}


@pytest.mark.both_databases
def test_any_closing_withdraws_what_it_touches_before_any_worker_runs(election, reader):
    election.take_down(SAM + "logo.png")  # which was closed already, and so withdraws nothing
    touched = [built(reader, kind=kind) for kind in Dataset.Kind.values]
    untouched = built(reader, sites="type=press")
    for name, close in CLOSINGS.items():
        with transaction.atomic():
            close(election)
            for dataset in touched if name == "takedown" else touched[:1]:
                assert downloaded(reader, dataset) is None, (name, dataset["kind"])
            assert read(reader, touched[0])["row_count"] is None and downloaded(reader, untouched), name
            transaction.set_rollback(True)


def test_a_withdrawn_dataset_loses_its_file_and_can_be_made_anew(election, reader, django_capture_on_commit_callbacks):
    first = built(reader)
    takedown = election.take_down(PENNY + "issues")
    with django_capture_on_commit_callbacks(execute=True):
        tasks.tidy_datasets()
    assert not list(datasets_folder().iterdir())
    assert "Make a new one" in reader.get(f"/datasets/{first['key']}/download/", follow=True).text
    assert b"pipeline" not in downloaded(reader, built(reader))
    takedowns.lift(takedown, None)
    assert b"pipeline" in downloaded(reader, built(reader)) and not downloaded(reader, first)


def test_what_closes_during_a_build_is_left_out(election, reader, monkeypatch):
    write = builder.write_dataset

    def close_meanwhile(*arguments):
        written = write(*arguments)
        monkeypatch.undo()
        election.take_down(PENNY + "issues")
        return written

    monkeypatch.setattr(builder, "write_dataset", close_meanwhile)
    content = downloaded(reader, built(reader))
    assert b"Welcome" in content and b"pipeline" not in content and Dataset.objects.get().attempt == 2


def test_after_a_merge_the_sites_are_one(election, reader):
    before = built(reader, sites="type=press")
    merge_sites(election.sam, election.penny, None)
    after = downloaded(reader, built(reader, kind="links")).decode()
    assert "Sample" not in after and "unpublished.example" in after
    election.answer("refused")
    assert not downloaded(reader, before)


@pytest.mark.sqlite_only
def test_an_erasure_removes_the_file_and_a_restore_reopens_nothing(transactional_db, settings, tmp_path, reader):
    with Installation(tmp_path, settings).connected() as installation:
        collection = make_collection()
        election = Election(collection, Cast(collection))
        election.offer("everyone")
        erased, kept = built(reader), built(reader, sites="type=press")
        tasks.draw_links()
        catch_up()
        assert "pipeline" in reader.get("/collections/vote/changes/").text
        look_after_stores()
        installation.back_up()
        assert not list(installation.live.glob("backup/**/dataset"))
        erasures.order_erasure(erasures.draft([PENNY + "issues"], "Case 7"), None)
        look_after_stores()
        assert [folder.name[:32] for folder in datasets_folder().iterdir()] == [kept["key"]]
        assert "erased" in read(reader, erased)["message"]
        election.offer("researchers")
        write_closures()
        installation.restore()
        look_after_stores()
        assert details_of(collection).datasets == "researchers" and ordered(reader).status_code == 401
        assert "pipeline" not in str([*Wording.objects.values("words"), *Change.objects.values()])
        assert reader.get("/api/v1/search/pages/?q=pipeline").json()["count"] == 0
        researcher = election.cast.api("researcher")
        assert [read(researcher, each)["state"] for each in (erased, kept)] == ["withdrawn"] * 2
        assert not LinkPicture.objects.exists() and not CaptureLinks.objects.filter(capture__site=election.penny)
        assert b"pipeline" not in downloaded(researcher, built(researcher))


def test_the_same_request_gives_the_same_dataset_until_the_collection_changes(election, cast, reader):
    waiting = ordered(reader, search="since=2002&q=pipeline").json()
    spelt_otherwise = "?q=pipeline+&site=&sort=oldest&collection=vote&since=2002"
    assert built(cast.api("researcher"), search=spelt_otherwise)["key"] == waiting["key"]
    whole = built(reader)
    assert built(reader, sites="page=2")["key"] == whole["key"] != waiting["key"]
    stored_capture(election.sam, {SAM: "Later"})
    assert b"Later" in downloaded(reader, built(reader)) and b"Later" not in downloaded(reader, whole)


@pytest.mark.both_databases
def test_readers_without_an_account_share_a_short_queue_and_wait_for_the_others(election, cast, reader, monkeypatch):
    allow(monkeypatch, under_way=2, an_hour=3)
    assert [ordered(reader, search=f"q=word{n}").status_code for n in (1, 2, 3, 1)] == [202, 202, 429, 202]
    assert "Try again" in reader.post("/collections/vote/datasets/", {"dataset": "files.csv"}).text
    assert ordered(cast.api("researcher")).json()["key"] == builder.next_dataset().key
    tasks.build_datasets()
    assert [ordered(reader, search=f"q=word{n}").status_code for n in (3, 4)] == [202, 429]


def test_after_a_long_build_readers_without_an_account_wait(election, cast, reader, monkeypatch, time_machine):
    write = builder.write_dataset

    def slowly(*arguments):
        time_machine.shift(timedelta(minutes=5))
        return write(*arguments)

    time_machine.move_to(datetime.now(UTC))
    monkeypatch.setattr(builder, "write_dataset", slowly)
    assert [built(reader, kind=kind)["state"] for kind in ("files", "links")] == ["finished", "waiting"]
    assert built(cast.api("researcher"))["state"] == "finished" and not builder.next_dataset()
    time_machine.shift(timedelta(minutes=11))
    assert builder.next_dataset().kind == "links"


def test_the_role_comes_by_invitation_or_by_group(election, cast):
    election.offer("researchers")
    admin = cast.api("administrator")
    admin.post("/api/v1/invitations/", {"email": "a@uni.example", "collection": "vote", "roles": ["researcher"]})
    admin.post("/api/v1/group-roles/", {"group": "historians", "role": "researcher", "collection": "vote"})
    invited, member = (User.objects.create_user(name) for name in ("invited", "member"))
    invitations.accept(Invitation.objects.get(), invited)
    groups.follow_groups(Identity.objects.create(user=member, issuer="i", subject="s", groups=["historians"]))
    for name in ("invited", "member"):
        api = cast.api(name)
        assert ordered(api).status_code == 202 and api.get("/api/v1/sites/").json()["count"] == 0


def test_datasets_cannot_fill_the_disk(election, cast, reader, monkeypatch, settings, time_machine):
    first = built(reader)
    allow(monkeypatch, size=first["size"], kept_size=first["size"] + 1)
    small, large = built(reader, kind="links"), built(reader, kind="files")
    assert "larger than" in large["message"] and built(reader, kind="files")["key"] == large["key"]
    assert downloaded(reader, small) and not downloaded(reader, first) and len(list(datasets_folder().iterdir())) == 1
    allow(monkeypatch, size=10**9, build_time=timedelta(0))
    assert "longer than" in built(reader, format="parquet")["message"]
    assert built(cast.api("researcher"), kind="files")["state"] == "finished"
    settings.MIN_FREE_BYTES = 10**18
    assert built(reader, kind="links", format="graphml")["message"] == "The disk is full, or nearly."
    time_machine.move_to(datetime.now(UTC) + timedelta(8))
    tasks.tidy_datasets()
    assert not list(datasets_folder().iterdir()) and Dataset.objects.get().is_under_way


def test_a_request_that_cannot_be_read_says_why(election, reader):
    for terms, message in [
        ({"format": "graphml"}, "Only the links"),
        ({"search": "pipeline"}, "follows the question mark"),
        ({"search": "q=a&colour=red"}, "narrowed by “colour”"),
        ({"search": "q=a&q=b"}, "only once"),
        ({"search": "q=a&since=whenever"}, "Give a year"),
        ({"search": "q=" + "a" * 5000}, "4000 characters"),
        ({"search": "q=a&collection=hidden"}, "No collection"),
        ({"sites": "colour=red"}, "narrowed by “colour”"),
        ({"search": "q=a", "sites": "type=press"}, "not both"),
    ]:
        refusal = ordered(reader, **terms)
        assert refusal.status_code == 400 and message in str(refusal.json()), terms
    assert "Give a year" in reader.get("/datasets/", {"search": "since=%00whenever"}).text
    assert not Dataset.objects.exists()
