"""What a list's rows become."""

import json
import socket

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.utils import timezone

from collection.models import Contact, Event, Term
from collection.profiles import Profile
from collection.seedlists.importer import carry_out
from collection.seedlists.options import ADD, Options
from collection.seedlists.plan import Plan
from collection.sites.producers import rename_producer
from core.batches import BATCH
from tests.support import make
from tests.support.lists import exported, imported, listed, reasons, verdicts

BALLOT = "Name,Party,State,District\nAnn Ant,D,Ohio,1\nAnn Ant,R,Iowa,2\nBo Bee,Green,Utah,3\n"


def test_every_row_is_accounted_for_and_no_site_is_contacted(collection, cast, monkeypatch):
    make.nominated_site(collection, "https://www.old.example/")
    monkeypatch.setattr(socket, "getaddrinfo", None)
    content = "URL,Name\na.example,A\n\nhttps://www.a.example/,A\nold.example,\nftp://f.example/,F\nn/a,\n,Total\n"
    report = imported(collection, content, by=cast.user("curator"))
    assert verdicts(report) == ["new", "duplicate", "duplicate", "rejected", "rejected", "rejected"]
    assert report.outcomes[1].detail == "Repeats row 2."
    assert list(reasons(report)) == [6, 7, 8]
    assert "must begin with http" in reasons(report)[6]
    site = collection.sites.get(url="http://a.example/")
    assert (site.state, site.sort_name, site.nominations.get().nominator) == ("nominated", "a", cast.user("curator"))
    assert site.events.get().text == "Nominated in the list list.csv"


def test_a_dry_run_stores_nothing(collection):
    content, terms = "URL,Type,Party,Frequency\na.example,Candidate,Pirate,SEMIANNUAL\n", Term.objects.count()
    assert verdicts(imported(collection, content, dry_run=True, add_terms=True, approve=True)) == ["new"]
    assert (collection.producers.count(), Term.objects.count(), collection.buckets.count()) == (0, terms, 8)


def test_approving_leaves_inactive_rows_in_the_queue(collection):
    imported(collection, "URL,Status\nb.example,True\nc.example,False\n", approve=True)
    assert listed(collection, "Site status") == [("approved",), ("nominated",)]


def test_a_closed_collection_takes_no_list(collection):
    collection.closed_at = timezone.now()
    with pytest.raises(ValidationError, match="closed"):
        imported(collection, "a.example")


def test_a_site_added_since_the_preview_is_not_added_again(collection):
    plan = Plan(collection, b"a.example\nb.example\n", "list.txt", Options())
    make.nominated_site(collection, "http://a.example/")
    assert verdicts(carry_out(plan, None)) == ["duplicate", "new"]
    assert collection.producers.count() == collection.sites.count() == 2


def test_namesakes_in_two_states_are_two_producers_and_each_gains_its_own_sites(collection):
    assert verdicts(imported(collection, BALLOT)) == ["new"] * 3
    assert verdicts(imported(collection, BALLOT)) == ["duplicate"] * 3
    later = 'Name,State,URL\n"ANT, Ann",IA,ann.example\nAnn Ant,IA,blog.example\n'
    later += "Ann Ant,,which.example\nBo Bee,TX,bo.example\n"
    assert "2 producers called “Ann Ant”" in reasons(imported(collection, later))[4]
    assert listed(collection, "Name", "Party", "URL", "Producer number") == [
        ("Ann Ant", "Democratic", "", "1"),
        ("Ann Ant", "Republican", "http://ann.example/", "2"),
        ("Ann Ant", "Republican", "http://blog.example/", "2"),
        ("Bo Bee", "Green", "", "3"),
        ("Bo Bee", "", "http://bo.example/", "4"),
    ]
    assert collection.producers.filter(listed=True).count() == 3


def test_a_producer_is_known_by_a_former_name(collection):
    imported(collection, BALLOT)
    rename_producer(collection.producers.get(name="Bo Bee"), "Bo Wasp", None)
    imported(collection, "Name,URL\nBo Bee,bo.example\n")
    assert str(collection.sites.get()) == "Bo Wasp"


def test_columns_of_further_sites(collection):
    content = (
        "First name,Last name,URL,Blog address\nAnn,Ant,ann.example,https://blog.example/\nBo,Bee,bo.example,n/a\n"
    )
    assert "addresses left out: Blog address" in imported(collection, content).notes[0]
    assert verdicts(imported(collection, content, columns={"Blog address": "other-site"})) == ["new", "duplicate"]
    assert collection.producers.get(name="Ant, Ann").sites.count() == 2


def test_contacts(collection):
    content = (
        "URL,Contact name,Email,Phone,Address\n"
        'a.example,Pat,mailto:pat@a.example; web@a.example,+1 555 0100,"1 Elm St, Exampleton"\n'
        "a.example,,Lee Low <lee@a.example>,n/a,\nb.example,,https://b.example/write,,\nc.example,,pat at c,,\n"
    )
    assert reasons(imported(collection, content)) == {5: "“pat at c” is not an e-mail address."}
    assert set(Contact.objects.values_list("producer__sites__url", "kind", "address", "name")) == {
        ("http://a.example/", "email", "pat@a.example", "Pat"),
        ("http://a.example/", "email", "web@a.example", "Pat"),
        ("http://a.example/", "email", "lee@a.example", "Lee Low"),
        ("http://a.example/", "phone", "+1 555 0100", "Pat"),
        ("http://a.example/", "post", "1 Elm St, Exampleton", "Pat"),
        ("http://b.example/", "form", "https://b.example/write", ""),
    }


def test_unknown_terms_are_named_then_added_mapped_or_left_empty(collection):
    content = "URL,Party,State,District\na.example,Pirate,Ohio.,1\nb.example,Dems,Flordia,2\nc.example,Whig,n/a,3\n"
    assert reasons(imported(collection, content, dry_run=True))[3] == (
        "“Dems” is not a term for Party. “Flordia” is not a term for State."
    )
    meanings = {("", "pirate"): ADD, ("field:party", "Dems"): "D", ("", "Flordia"): "Florida", ("", "Whig"): ""}
    imported(collection, content, meanings=meanings, keep_spellings=True)
    assert listed(collection, "Party", "State") == [("Pirate", "Ohio"), ("Democratic", "Florida"), ("", "")]
    assert "Dems" in Term.objects.get(label="Democratic").aliases


def test_a_field_that_several_types_have_needs_a_type(collection):
    content = "URL,State\na.example,Ohio\n"
    assert "needs one of these producer types: Candidate, Gov" in imported(collection, content, dry_run=True).notes[0]
    imported(collection, content, producer_type="press")
    assert listed(collection, "Producer type", "State") == [("Press", "Ohio")]


def test_archive_its_frequencies_and_seed_types(collection):
    rows = ["TWELVE_HOURS,normal", "NONE,Standard+", "ANNUAL,One Page", "BIMONTHLY,One Page+", "WEEKLY,normal"]
    imported(collection, "Seed URL,Frequency,Type\n" + "\n".join(f"s{n}.example,{row}" for n, row in enumerate(rows)))
    assert [(site.bucket.slug, site.profile) for site in collection.sites.order_by("pk")] == [
        ("twice-daily", Profile("directory")),
        ("once", Profile("directory", linked_pages=True)),
        ("yearly", Profile("page")),
        ("two-month", Profile("page", linked_pages=True)),
        ("weekly", Profile("directory")),
    ]


@pytest.mark.parametrize(("scope", "expected"), [("", ["", "directory", "page", ""]), ("host", ["host"] * 4)])
def test_many_pages_of_one_host_do_not_each_capture_the_host(collection, scope, expected):
    urls = ["big.example", "big.example/news/", "big.example/a.pdf", "small.example/a"]
    imported(collection, "\n".join([*urls, *(f"big.example/{n}" for n in range(20))]), scope=scope)
    assert [cell for (cell,) in listed(collection, "What to capture")[:4]] == expected


@pytest.mark.parametrize("details", ['{"depth": -1}', '{"robots": "ignore"}', '{"rules": [1]}', '{"x": 1}', "[", "3"])
def test_a_wrong_profile_rejects_its_row(collection, details):
    assert "profile" in reasons(imported(collection, f"URL\tProfile details\na.example\t{details}\n"))[2]


def test_update_mode_previews_and_applies_changes(collection):
    imported(
        collection, "URL,Name,Party,District,Tags\na.example,Ann Ant,D,1,old\nb.example,Bo Bee,R,2,\n", approve=True
    )
    before = exported(collection)
    content = (
        "URL,Name,Party,District,Frequency,Email,Other seeds\n"
        "a.example,Ann Elk,Green,,SEMIANNUAL,ann@a.example,elk.example\nb.example,Bo Bee,R,2,,,\n"
    )
    assert verdicts(imported(collection, content)) == ["duplicate", "duplicate"]
    (changed,) = imported(collection, content, update=True, dry_run=True).to_json()["updated"]
    assert "Party: Democratic → Green" in changed["changes"]
    assert exported(collection) == before
    assert verdicts(imported(collection, content, update=True)) == ["changed", "duplicate"]
    assert listed(collection, "Name", "Party", "District", "Tags", "Frequency", "Contact", "All seeds")[0] == (
        *(
            "Ann Elk",
            "Green",
            "1",
            "old",
            "Every six months",
            "ann@a.example",
            "http://a.example/\nhttp://elk.example/",
        ),
    )
    assert collection.producers.get(name="Ann Elk").former_names.get().name == "Ann Ant"
    events = Event.objects.count()
    assert Event.objects.filter(text="Party: Green (was Democratic)").exists()
    assert verdicts(imported(collection, content, update=True)) == ["duplicate", "duplicate"]
    assert Event.objects.count() == events


def test_updating_the_scope_keeps_the_rest_of_a_profile(collection):
    imported(collection, 'URL\tProfile details\na.example\t{"max_urls": 9}\n')
    imported(collection, "URL,Scope\na.example,domain\n", update=True)
    assert collection.sites.get().profile == Profile("domain", max_urls=9)


def test_rows_that_disagree_about_one_producer(collection):
    imported(collection, "URL,Name,Party,District\na.example,Ann,D,1\nb.example,Ann,D,1\n")
    report = imported(collection, "URL,Party\na.example,D\nb.example,R\n", update=True)
    assert reasons(report) == {3: "Row 2 has the same producer, but its Party is “Democratic”."}


def test_an_edited_export_corrects_a_producer_with_no_site(collection):
    imported(collection, BALLOT)
    report = imported(collection, exported(collection).replace(b"Green", b"Reform"), update=True)
    assert verdicts(report) == ["duplicate", "duplicate", "changed"]
    assert listed(collection, "Party") == [("Democratic",), ("Republican",), ("Reform",)]


def test_queries_do_not_grow_with_each_row(collection, django_assert_max_num_queries):
    content = "URL,Name,Party,District\n" + "".join(f"s{n}.example,Name {n},D,{n}\n" for n in range(400))
    for update in (False, True):
        with django_assert_max_num_queries(60):
            imported(collection, content, update=update)


def test_the_command(collection, tmp_path, capsys):
    (path := tmp_path / "list.csv").write_text("Who,URL,Side\nAnn,a.example,Dems\nBo,b.example,Pirate\nCy,oops,D\n")
    flags = ["--map", "Who=name", "--map", "C=Party", "--type", "Candidate", "--value", "Dems=Democratic"]
    call_command("import_seeds", path, *flags, "--add-terms", "--frequency", "weekly", "--json", collection="vote")
    reason = "“oops” is not a web address. Enter one such as https://example.org/."
    rejected = [{"row": 4, "reason": reason}]
    assert json.loads(capsys.readouterr().out) == {"rows": 3, "new": 2, "duplicates": 0, "rejected": rejected}
    assert listed(collection, "Name", "Party", "Frequency") == [
        ("Ann", "Democratic", "Weekly"),
        ("Bo", "Pirate", "Weekly"),
    ]
    call_command("import_seeds", path, "--dry-run", collection="vote")
    said = capsys.readouterr()
    assert said.out == "3 rows: 0 new, 2 duplicates, 1 rejected. Nothing was stored.\n"
    assert f"Row 4: {reason}" in said.err
    for wrong, cause in (("Side", "equals sign"), ("Z=name", "no column “Z”"), ("Who=colour", "Choose from: Office")):
        with pytest.raises(CommandError, match=cause):
            call_command("import_seeds", path, "--map", wrong, collection="vote")
    path.write_text("URL\nftp://a.example/\n")
    with pytest.raises(CommandError, match="1 rejected"):
        call_command("import_seeds", path, collection="vote")


@pytest.mark.both_databases
def test_a_list_of_several_batches_is_stored_and_approved_whole(collection):
    rows = "".join(f"http://site{number}.example/,Name {number}\n" for number in range(BATCH + 100))
    imported(collection, f"URL,Name\n{rows}", approve=True)
    stored = collection.sites.filter(state="approved", nominations__state="approved").order_by("pk")
    found = stored.values_list("seeds__url", "record__names", "producer__name")
    assert "".join(f"{url},{name}\n" for url, names, name in found if name in str(names)) == rows
