"""An import stores what its preview says, and names each cell that it leaves out."""

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.utils import timezone

from collection.models import Contact, Nomination
from collection.nominations.decisions import ask
from collection.seedlists.cells import addresses_in
from tests.support.forms import as_shown
from tests.support.lists import exported, imported, listed, verdicts

SHARED = "URL,Name,Email\nticket.example,Ann Ant,ann@a.example\nticket.example,Bo Bee,bo@b.example\n"


def left_out(report):
    return {row["row"]: row["reason"] for row in report.to_json().get("left_out", [])}


def as_previewed(collection, content, **options):
    preview = imported(collection, content, dry_run=True, **options)
    report = imported(collection, content, **options)
    assert report == preview
    return report


def test_two_producers_that_share_an_address_each_keep_their_own_contact(collection):
    report = as_previewed(collection, SHARED)
    assert listed(collection, "Name", "URL", "Contact") == [
        ("Ann Ant", "http://ticket.example/", "ann@a.example"),
        ("Bo Bee", "", "bo@b.example"),
    ]
    assert "http://ticket.example/ belongs to “Ann Ant”" in left_out(report)[3]
    before = exported(collection)
    header, ann, bo = SHARED.splitlines()
    for content in (SHARED, f"{header}\n{bo}\n{ann}", f"{header}\n{bo}"):
        for update in (False, True):
            assert set(verdicts(imported(collection, content, update=update))) == {"duplicate"}
            assert exported(collection) == before


@pytest.mark.parametrize("update", [False, True])
def test_a_second_producer_for_a_stored_site_does_not_take_it_over(collection, update):
    imported(collection, "URL,Name\nticket.example,Bo Bee\n")
    as_previewed(collection, SHARED, update=update)
    assert listed(collection, "Name", "URL") == [("Bo Bee", "http://ticket.example/"), ("Ann Ant", "")]
    assert Contact.objects.get(address="ann@a.example").producer.name == "Ann Ant"


def test_another_name_for_a_stored_site_is_named_and_its_contact_is_not_stored(collection):
    imported(collection, "URL,Name\nticket.example,Ann Ant\n")
    report = as_previewed(collection, "URL,Name,Email\nticket.example,Bo Bee,bo@b.example\n")
    assert "If “Bo Bee” is another producer" in left_out(report)[2]
    assert not Contact.objects.exists()


def test_the_second_producer_gets_its_own_address(collection):
    imported(collection, "URL,Name\nticket.example,Ann\nticket.example bo.example,Bo\n")
    assert listed(collection, "Name", "URL") == [("Ann", "http://ticket.example/"), ("Bo", "http://bo.example/")]


def test_two_titles_for_one_address_are_not_two_producers(collection):
    report = imported(collection, "URL,Title\na.example,Home\na.example,Welcome\n")
    assert collection.producers.count() == 1
    assert "Welcome" in left_out(report)[3]


def test_a_second_address_is_stored_or_named(collection):
    imported(collection, "old.example\nolder.example\n")
    rows = ["a.example", "a.example a2.example", "b.example a2.example", "c.example older.example"]
    report = as_previewed(collection, "\n".join(["URL", *rows, "old.example new.example"]))
    assert collection.seeds.get(url="http://a2.example/").site.url == "http://a.example/"
    assert [outcome.detail for outcome in report.outcomes[2:4]] == ["", ""]
    said = left_out(report)
    assert list(said) == [4, 5, 6]
    assert "a2.example/ is an address of the site in row 2" in said[4]
    assert "older.example/ is an address of another site" in said[5]
    assert "http://new.example/" in said[6]


def test_update_mode_stores_or_names_a_second_address(collection):
    imported(collection, "a.example\nb.example\n")
    report = as_previewed(collection, "URL\na.example b.example\na.example c.example\nc.example\n", update=True)
    assert collection.seeds.get(url="http://c.example/").site.url == "http://a.example/"
    assert collection.sites.count() == 2
    assert "http://b.example/" in left_out(report)[2]


@pytest.mark.parametrize("between", [", ", "; ", " ", "\n", ";\n", " , "])
def test_every_email_address_in_a_cell_is_stored(collection, between):
    imported(collection, f'URL,Email\na.example,"Pat <pat@a.example>{between}Lee <lee@a.example>"\n')
    assert list(Contact.objects.values_list("name", "address")) == [("Pat", "pat@a.example"), ("Lee", "lee@a.example")]


def test_other_cells_that_are_left_out_are_named(collection):
    imported(collection, "URL,Name\nold.example,Old\n")
    rows = ["a.example,A,x,", "a.example,A,y,", ",B,z,", "old.example,Old,w,", "c.example,C,,old.example", "#d.example"]
    report = as_previewed(collection, "\n".join(["URL,Name,Tags,Other site", *rows]))
    assert left_out(report) == {
        3: "Tags: only row 2 describes this site.",
        4: "Tags: the row has no site.",
        5: "Tags: only update mode changes what the collection has.",
        6: "http://old.example/ is an address of another site in the collection.",
    }
    assert "Rows that begin with # are comments, and were left out: 7." in report.notes


def test_a_launched_type_opens_no_site_unannounced(collection):
    imported(collection, "URL,Name\na.example,Ann\n", approve=True)
    collection.sites.update(published_at=timezone.now())
    collection.producer_types.filter(slug="press").update(launched_at=timezone.now())
    report = as_previewed(collection, "URL,Name,Type\nb.example,Ann,Press\n")
    assert "would become public" in left_out(report)[2]
    assert collection.producers.get().type is None
    report = imported(collection, "URL,Type\na.example,Press\n", update=True, dry_run=True)
    assert "http://a.example/ becomes public" in report.outcomes[0].detail


def test_a_rejected_row_stores_none_of_its_sites(collection):
    imported(collection, "URL,Name,Party,District\na.example,Ann,D,1\nb.example,Ann,D,1\n")
    report = imported(collection, "URL,Party,Other site\na.example,D,\nb.example,R,c.example\n", update=True)
    assert verdicts(report) == ["duplicate", "rejected"]
    assert collection.sites.count() == 2


def test_approving_at_once_does_what_the_preview_says(collection, cast):
    imported(collection, "waiting.example\nreturned.example\n", by=cast.user("nominator"))
    ask(Nomination.objects.filter(site__url="http://returned.example/"), cast.user("curator"), "Why?")
    content = "waiting.example\nreturned.example\nnew.example\n"
    report = as_previewed(collection, content, approve=True)
    assert listed(collection, "Site status") == [("nominated",), ("nominated",), ("approved",)]
    assert "waits in the review queue" in left_out(report)[1]
    report = as_previewed(collection, content, approve=True, update=True)
    assert listed(collection, "Site status") == [("approved",), ("nominated",), ("approved",)]
    assert verdicts(report) == ["changed", "duplicate", "duplicate"]
    assert "returned with a question" in left_out(report)[2]


@pytest.mark.parametrize(
    "name", ["Minutes, May 2026.pdf", "Plan; final draft.docx", "Smith, J, v2.zip", "A, b.jpg?v=2"]
)
@pytest.mark.parametrize("form", ["%s", "URL\n%s", 'URL,Name\n"%s",Ann'])
def test_a_files_name_may_have_spaces_commas_and_semicolons(collection, name, form):
    imported(collection, form % f"https://a.example/{name}")
    assert collection.sites.get().url == "https://a.example/" + name.replace(" ", "%20")


@pytest.mark.parametrize("cell", ["https://a.example/a.pdf, b.pdf", "https://a.example/x and b.example/y.html"])
def test_two_addresses_are_never_joined_into_one(cell):
    with pytest.raises(ValidationError):
        addresses_in(cell)


def test_the_pages_and_the_command_name_what_is_left_out(collection, cast, tmp_path, capsys):
    client = cast.client("curator")
    page = client.post("/staff/collections/vote/import/", {"text": SHARED}, follow=True)
    assert "belongs to “Ann Ant”" in page.text
    address = page.request["PATH_INFO"]
    client.post(address, as_shown(page, "layout") | {"import": page.context["fingerprint"]})
    assert "belongs to “Ann Ant”" in client.get(address + "?rows=left-out").text
    (tmp_path / "list.csv").write_text(SHARED)
    call_command("import_seeds", tmp_path / "list.csv", collection="vote")
    assert "Row 3, left out: http://ticket.example/ belongs to “Ann Ant”" in capsys.readouterr().err
