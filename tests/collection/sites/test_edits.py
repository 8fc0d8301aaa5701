"""Editing a site's details, contacts and profile, alone and at the same time as someone else."""

import pytest

from collection.models import Site, Term
from collection.profiles import Profile
from collection.schema.values import values_of
from collection.signals import sites_rescheduled
from collection.sites.edits import edit
from tests.support import make
from tests.support.forms import as_shown, confirm


@pytest.fixture
def site(collection):
    site = make.approved_site(
        collection, "http://a.example/", "Placeholder, Penny", "candidate", office="House", district="1"
    )
    edit(site, {"notes": "First line\nSecond line", "tags": ["close race"]}, {}, None)
    return site


class Editor:
    """Someone who has a form open."""

    def __init__(self, cast, who, address):
        self.client, self.address = cast.client(who), address
        self.shown = as_shown(self.client.get(address), "seen")

    def save(self, **changes):
        page = self.client.post(self.address, self.shown | changes)
        if "and lose these values?" in page.text:
            page = confirm(page)
        if page.status_code == 200:
            self.shown = as_shown(page, "seen")
        return page


def editors(cast, address):
    return Editor(cast, "curator", address), Editor(cast, "acquisition", address)


def values(site):
    return {field.key: texts for field, texts in values_of([site])[site.pk].items()}


@pytest.mark.parametrize("page", ["edit", "profile"])
def test_saving_an_untouched_form_changes_nothing(cast, site, page):
    events = site.events.count()
    assert Editor(cast, "curator", f"/staff/sites/{site.pk}/{page}/").save().status_code == 302
    assert site.events.count() == events


def test_each_change_lands_on_the_timeline(cast, site):
    senate = Term.objects.get(label="Senate").pk
    editor = Editor(cast, "curator", f"/staff/sites/{site.pk}/edit/")
    editor.save(name="New, Penny", field_office=senate, tags="Zed; close race, zed", high_priority="on", notes="Hush")
    assert set(site.events.filter(actor__username="curator").values_list("text", flat=True)) == {
        "Producer renamed from “Placeholder, Penny” to “New, Penny”",
        "Office: Senate (was House)",
        "Tags: close race; Zed (was close race)",
        "Marked as high priority",
        "Curatorial notes changed",
    }


def test_two_people_who_change_different_things_both_keep_their_work(cast, site):
    one, other = editors(cast, f"/staff/sites/{site.pk}/edit/")
    assert one.save(notes="Mine", field_district="2").status_code == 302
    assert other.save(tags="theirs").status_code == 302
    site.refresh_from_db()
    assert (site.notes, site.tags, values(site)["district"]) == ("Mine", ["theirs"], ["2"])


def test_the_second_to_change_one_thing_is_shown_the_first_ones_work(cast, site):
    one, other = editors(cast, f"/staff/sites/{site.pk}/edit/")
    one.save(notes="By the first", field_district="2")
    page = other.save(notes="By the second", tags="new")
    assert "just changed this to: By the first" in page.text and "By the second" in page.text
    assert Site.objects.values_list("notes", "tags").get() == ("By the first", ["close race"])
    assert other.save().status_code == 302
    assert Site.objects.values_list("notes", "tags").get() == ("By the second", ["new"])
    assert values(site)["district"] == ["2"]


def test_a_value_is_not_saved_under_a_type_that_someone_else_has_replaced(collection, cast, site):
    one, other = editors(cast, f"/staff/sites/{site.pk}/edit/")
    one.save(type=collection.producer_types.get(slug="press").pk)
    assert "Office: none (was House)" in site.events.values_list("text", flat=True)
    assert other.save(field_district="7").status_code == 200
    other.save()
    assert values(site) == {"office": ["House"], "district": ["7"]}


def test_a_new_type_does_not_discard_a_value_that_its_author_has_not_seen(collection, cast, site):
    one, other = editors(cast, f"/staff/sites/{site.pk}/edit/")
    one.save(field_district="9")
    assert "just changed this to: 9" in other.save(type=collection.producer_types.get(slug="press").pk).text


def test_profiles_do_not_overwrite_each_other(collection, cast, site):
    heard = []

    def listen(site_ids, **_):
        heard.extend(site_ids)

    sites_rescheduled.connect(listen)
    one, other = editors(cast, f"/staff/sites/{site.pk}/profile/")
    one.save(**{"profile-shortcut": "three-levels"}, bucket=collection.buckets.get(slug="hourly").pk)
    assert "Someone else has just changed this" in other.save(**{"profile-shortcut": "page"}).text
    site.refresh_from_db()
    assert (site.profile.scope, site.profile.depth, site.bucket.slug, heard) == ("domain", 3, "hourly", [site.pk])


def test_seeds_and_contacts_do_not_overwrite_each_other(cast, site):
    contact = site.producer.contacts.create(address="a@a.example")
    for address, name, first, second in (
        (f"/staff/contacts/{contact.pk}/", "address", "b@a.example", "c@a.example"),
        (f"/staff/seeds/{site.seeds.get().pk}/", "ends_on", "2090-01-01", "2091-01-01"),
    ):
        one, other = editors(cast, address)
        one.save(**{name: first})
        assert f"just changed this to: {first}" in other.save(**{name: second}).text
        assert other.save().status_code == 302
    assert (site.producer.contacts.get().address, site.seeds.get().ends_on.year) == ("c@a.example", 2091)


def test_a_contact_is_checked_and_stored_once(cast, site):
    editor = Editor(cast, "curator", f"/staff/producers/{site.producer_id}/new-contact/")
    assert "valid email address" in editor.save(address="penny at home").text
    assert editor.save(address="penny@a.example").url == site.get_absolute_url()
    assert "already has this contact" in editor.save(address="Penny@A.example").text


@pytest.mark.parametrize(("who", "sees"), [("acquisition", True), ("nominator", False), ("cataloguer", False)])
def test_notes_and_contacts_are_only_for_those_who_curate(cast, site, who, sees):
    cast.api("curator").post(f"/api/v1/producers/{site.producer_id}/contacts/", {"address": "penny@a.example"})
    client, api = cast.client(who), cast.api(who)
    pages = client.get(site.get_absolute_url()).text + client.get(site.producer.get_absolute_url()).text
    routes = "".join(api.get(f"/api/v1/{route}/").text for route in ("sites", "contacts", f"sites/{site.pk}/timeline"))
    assert [secret in text for text in (pages, routes) for secret in ("Second line", "penny@")] == [sees] * 4


def test_the_api_changes_what_it_is_given_and_refuses_a_stale_version(cast, site):
    api, address = cast.api("curator"), f"/api/v1/sites/{site.pk}/"
    version = api.get(address).json()["version"]
    profile = {"scope": "domain", "rules": [{"action": "exclude", "kind": "host", "value": "www.ads.example"}]}
    change = {"version": version, "values": {"district": ""}, "profile": profile, "bucket": "daily"}
    now = api.patch(address, change, "application/json").json()
    assert (now["values"], now["bucket"], now["tags"]) == ({"office": ["House"]}, "daily", ["close race"])
    rule = {"action": "exclude", "kind": "host", "value": "ads.example", "source": "site"}
    assert Site.objects.get().profile == Profile("domain", rules=[rule])
    assert api.patch(address, {"version": version, "notes": "Late"}, "application/json").status_code == 409


@pytest.mark.parametrize(
    "change",
    [{"values": {"office": "Pope"}}, {"producer_type": "x"}, {"bucket": "x"}, {"profile": {"robots": "ignore"}}],
)
def test_the_api_names_a_wrong_value_and_stores_nothing(cast, site, change):
    answer = cast.api("curator").patch(f"/api/v1/sites/{site.pk}/", change | {"name": "New"}, "application/json")
    assert (answer.status_code, [path.partition(".")[0] for path in answer.json()["fields"]]) == (400, list(change))
    assert Site.objects.get().producer.name == "Placeholder, Penny"
