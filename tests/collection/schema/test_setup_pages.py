"""The pages under Settings ask before they destroy or open anything, and keep a colleague's save."""

import pytest
from django.urls import reverse
from django.utils import timezone

from collection.models import Collection, ListedRule, Site
from collection.profiles.rules import add_rules
from collection.schema.values import values_of
from collection.sites import samples
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of


def address(page, *items):
    return reverse(f"collection:{page}", args=["vote", *(item.pk for item in items)])


@pytest.fixture
def client(cast):
    return cast.client("curator")


@pytest.fixture
def candidate(collection):
    return collection.producer_types.get(slug="candidate")


@pytest.fixture
def parties(collection):
    return collection.vocabularies.get(name="Parties")


@pytest.fixture
def pages(collection, candidate, parties):
    return {
        "settings": address("settings"),
        "profile": address("default_profile"),
        "type": address("edit_type", candidate),
        "field": address("field", candidate, candidate.fields.get(key="party")),
        "term": address("term", parties, parties.terms.get(label="Green")),
        "page": address("page", collection.information_pages.first()),
    }


@pytest.mark.parametrize(
    ("page", "theirs", "mine"),
    [
        ("settings", "description", "title"),
        ("profile", "profile-max_urls", "profile-depth"),
        ("type", "definition", "name"),
        ("type", "profile-max_urls", "name"),
        ("type", "profile-max_urls", "profile-depth"),
        ("field", "help_text", "label"),
        ("term", "aliases", "label"),
        ("page", "text", "title"),
    ],
)
def test_a_save_never_silently_undoes_a_colleagues(client, pages, page, theirs, mine):
    def opened():
        return as_shown(client.get(pages[page]), theirs)

    stale = opened()
    assert client.post(pages[page], stale | {theirs: "71"}).status_code == 302
    assert client.post(pages[page], stale | {mine: "82"}).status_code == 302
    assert (opened()[theirs][0].split()[0], opened()[mine]) == ("71", ["82"])
    refused = client.post(pages[page], stale | {theirs: "93"})
    assert "Someone else has changed this meanwhile" in refused.text
    assert opened()[theirs][0].startswith("71")
    client.post(pages[page], as_shown(refused, theirs))
    assert (opened()[theirs][0].split()[0], opened()[mine]) == ("93", ["82"])


def test_an_untouched_form_does_not_publish_a_page_that_a_colleague_hid(collection, client, pages):
    collection.information_pages.update(is_public=True)
    stale = as_shown(client.get(pages["page"]), "title")
    collection.information_pages.update(is_public=False)
    client.post(pages["page"], stale | {"title": "Mine"})
    assert not collection.information_pages.get(title="Mine").is_public


def test_a_type_that_follows_the_collections_profile_goes_on_doing_so(client, candidate, pages):
    client.post(pages["type"], as_shown(client.get(pages["type"]), "name") | {"name": "Contender"})
    candidate.refresh_from_db()
    assert (candidate.name, candidate.default_profile) == ("Contender", None)


def test_two_people_rename_a_vocabulary(client, parties):
    page = address("vocabulary", parties)
    stale = as_shown(client.get(page), "name") | {"action": "rename"}
    client.post(page, stale | {"name": "Theirs"})
    assert "“Theirs”" in client.post(page, stale | {"name": "Mine"}).text


def test_deleting_a_type_names_what_it_loses_and_what_it_opens(collection, client, candidate):
    site = make.approved_site(collection, "http://ann.example/", kind="candidate", office="House", party="Green")
    Site.objects.update(published_at=timezone.now())
    government = collection.producer_types.get(slug="government")
    collection.producer_types.filter(slug="government").update(launched_at=timezone.now())
    page = client.post(address("delete_type", candidate), {"successor": government.pk})
    lost, kept = question_of(page).split("Fields whose values are kept")
    assert "Sites that become public, because Government is launched (1) http://ann.example/" in lost
    assert "Party: 1 value" in lost
    assert "Office: 1 value" in kept
    assert Site.objects.get().producer.type == candidate
    confirm(page)
    assert list(values_of([site])[site.pk].values()) == [["House"]]


def test_a_field_that_gained_values_since_the_question_is_asked_about_again(collection, client, candidate):
    party = candidate.fields.get(key="party")
    page = client.get(address("delete_field", candidate, party))
    assert "It has no values" in question_of(page)
    make.approved_site(collection, name="Ann", kind="candidate", party="Green")
    assert "Ann: Green" in question_of(confirm(page))
    assert party.field_values.exists()


@pytest.mark.parametrize("action", ["merge", "delete"])
def test_merging_and_deleting_terms_ask_first(client, parties, action):
    before = parties.terms.count()
    data = {"action": action, "everything": "on", "kept": parties.terms.get(label="Green").pk}
    assert "Libertarian" in question_of(client.post(address("vocabulary", parties), data))
    assert parties.terms.count() == before


@pytest.mark.parametrize("is_archives", [False, True])
def test_removing_an_exclusion_asks_first(collection, cast, is_archives):
    add_rules(None if is_archives else collection, "exclude", "host", ["ads.example"], None)
    rules = reverse("collection:archive_rules") if is_archives else address("rules")
    page = cast.client("administrator").post(rules, {"action": "remove", "everything": "on"})
    assert "No longer excluded (1) ads.example" in question_of(page)
    assert ListedRule.objects.exists()
    confirm(page)
    assert not ListedRule.objects.exists()


def test_terms_and_rules_that_are_not_added_are_named(collection, client, parties):
    page = client.post(address("vocabulary", parties), {"action": "add", "terms": "Whig\ngreen"}, follow=True)
    assert "Already in the vocabulary: Green." in page.text
    add_rules(collection, "exclude", "host", ["ads.example"], None)
    data = {"effect": "exclude", "kind": "host", "values": "ads.example\nb.example"}
    assert "Already on the list: ads.example" in client.post(address("rules"), data, follow=True).text


def test_closing_names_the_sites_that_it_stops(collection, client):
    make.approved_site(collection, "http://going.example/")
    make.nominated_site(collection, "http://waiting.example/")
    question = question_of(client.post(address("close")))
    assert "approved (1) http://waiting.example/" in question
    assert "again (1) http://going.example/" in question
    assert not Collection.objects.get().closed_at


def test_deciding_on_a_sample_names_its_sites(collection, cast, client):
    for number in range(2):
        make.nominated_site(collection, f"http://s{number}.example/")
    sample = samples.draw_sample(collection, samples.Design("One", "random", 1), None)
    drawn, other = (samples.sites_of(sample, is_drawn).get() for is_drawn in (True, False))
    question = question_of(client.post(sample.get_absolute_url(), {"action": "reject"}))
    assert other.url in question
    assert drawn.url not in question
    asked = {"approve_drawn": True, "reject_undrawn": True}
    reply = cast.api("curator").post(f"/api/v1/samples/{sample.pk}/decide/", asked).json()
    assert reply == {"approved": 1, "approved_sites": [drawn.pk], "rejected": 1, "rejected_sites": [other.pk]}
