"""Seeds, names, standing, successors and merging."""

from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from collection import signals
from collection.lifecycle import create_collection
from collection.models import Nomination, Site
from collection.nominations.decisions import approve, nominate
from collection.nominations.proposals import Proposal
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.schema.values import values_of
from collection.sites import seeds
from collection.sites.edits import edit
from collection.sites.merge import merge_sites
from collection.sites.producers import rename_producer, universe
from collection.sites.states import deactivate, reactivate, set_successor
from collection.tasks import follow_seed_dates
from tests.support import make
from tests.support.forms import confirm


def days(number):
    return timezone.localdate() + timedelta(number)


def seeds_captured(site):
    return SettingsMaker().settings_for(with_capture_details(Site.objects).get(pk=site.pk)).seeds


def timeline(site):
    return [event.full_text for event in site.events.all()]


@pytest.fixture
def site(collection):
    return make.approved_site(collection, "http://old.example/", "Placeholder, Penny", "candidate", office="House")


def test_a_site_that_moves_stays_one_site_and_one_record(cast, site):
    record = site.record.pk
    cast.client("curator").post(f"/staff/sites/{site.pk}/new-seed/", {"url": "new.example", "moved": "on"})
    site = Site.objects.get()
    assert (site.url, site.record.pk) == ("http://new.example/", record)
    assert seeds_captured(site) == ["http://new.example/"]
    assert site.seeds.get(url="http://old.example/").ends_on == days(0)
    assert site.events.get(kind="seed-ended").actor.username == "curator"


def test_a_move_planned_for_later_takes_effect_on_its_day(site):
    seeds.move_site(site, "new.example", None, days(1))
    follow_seed_dates()
    assert seeds_captured(site) == [Site.objects.get().url] == ["http://old.example/"]
    site.seeds.exclude(ends_on=None).update(ends_on=days(0))
    site.seeds.exclude(starts_on=None).update(starts_on=days(0))
    follow_seed_dates()
    assert seeds_captured(site) == [Site.objects.get().url] == ["http://new.example/"]


def test_moving_to_another_spelling_changes_the_seed_itself(site):
    seeds.move_site(site, "https://www.old.example", None, days(3))
    assert seeds_captured(site) == [site.url] == ["https://www.old.example/"]
    assert site.seeds.count() == 1


def test_the_main_seed_is_captured_first(site):
    seeds.make_main(seeds.add_seed(site, "blog.example", None), None)
    assert seeds_captured(site) == ["http://blog.example/", "http://old.example/"]


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"url": "https://www.other.example"}, "belongs to another site"),
        ({"url": "http://old.example/"}, "already has this seed"),
        ({"url": "new.example", "starts_on": "2030-01-02", "ends_on": "2030-01-01"}, "cannot end before it starts"),
    ],
)
def test_a_wrong_seed_is_refused_beside_its_field(collection, cast, site, given, complaint):
    make.approved_site(collection, "http://other.example/")
    page = cast.client("curator").post(f"/staff/sites/{site.pk}/new-seed/", given)
    assert complaint in page.text and given["url"] in page.text
    assert site.seeds.count() == 1


def test_the_last_seed_can_be_ended_but_not_removed(cast, site):
    client, address = cast.client("curator"), f"/staff/seeds/{site.seeds.get().pk}/"
    assert "needs at least one seed" in client.post(address, {"action": "remove"}, follow=True).text
    assert "is in use today, so it is not captured" in client.post(address, {"action": "end"}, follow=True).text
    assert seeds_captured(site) == []


def test_removing_the_main_seed_promotes_another(site):
    seeds.add_seed(site, "right.example", None)
    seeds.remove_seed(site.seeds.first(), None)
    site.refresh_from_db()
    assert site.url == "http://right.example/" and "old.example" not in site.keywords


def test_a_renamed_producer_keeps_its_old_name_with_its_date(site):
    rename_producer(site.producer, "Married, Penny", None, date(2020, 5, 1))
    rename_producer(site.producer, "MARRIED, Penny", None)
    rename_producer(site.producer, "Maried, Penny", None, keep_old=False)
    assert list(site.producer.former_names.values_list("name", "until")) == [("Placeholder, Penny", date(2020, 5, 1))]
    assert "Producer renamed from “Placeholder, Penny” to “Married, Penny”" in timeline(site)


def test_deactivating_and_reactivating_touch_only_sites_in_the_right_state(collection, site):
    waiting, heard = make.nominated_site(collection, "http://waiting.example/"), []

    def listen(site_ids, **_):
        heard.append(site_ids)

    signals.sites_deactivated.connect(listen)
    signals.sites_reactivated.connect(listen)
    assert deactivate(Site.objects.all(), None, "Lost the primary") == 1
    assert Site.objects.get(pk=site.pk).state == "inactive" and "Deactivated: Lost the primary" in timeline(site)
    assert reactivate(Site.objects.all(), None) == 1
    assert heard == [[site.pk], [site.pk]] and Site.objects.get(pk=waiting.pk).state == "nominated"


def test_a_successor_is_linked_both_ways_and_never_in_a_circle(collection, cast, site):
    heir, client = make.approved_site(collection, "http://office.example/", "Her Office"), cast.client("curator")
    address = f"/staff/sites/{site.pk}/successor/"
    assert "Her Office" in client.get(address, {"q": "office"}).text
    assert "Succeeded by" in client.post(address, {"other": heir.pk, "deactivate": "on"}, follow=True).text
    assert "Succeeds" in client.get(heir.get_absolute_url()).text
    site.refresh_from_db()
    assert (site.successor, site.state) == (heir, "inactive")
    with pytest.raises(ValidationError, match="cannot succeed itself"):
        set_successor(heir, site, None)
    client.post(address, {"action": "unlink"})
    assert not heir.predecessors.exists()


def test_a_site_of_someone_elses_collection_is_not_offered_as_a_successor(cast, site):
    hidden = make.approved_site(create_collection("dark"), "http://hidden.example/")
    client, address = cast.client("curator"), f"/staff/sites/{site.pk}/successor/"
    assert "hidden.example" not in client.get(address, {"q": "hidden"}).text
    assert "Choose one of the sites" in client.post(address, {"other": hidden.pk}).text


def test_a_link_across_collections_names_the_other_site_only_to_its_own_staff(cast, site):
    hidden = make.approved_site(create_collection("dark"), "http://hidden.example/")
    set_successor(site, hidden, None)
    page = cast.client("curator").get(site.get_absolute_url()).text
    assert "a site in another collection" in page and "hidden.example" not in page
    assert "old.example" not in hidden.events.get(kind="succeeds").text
    assert "hidden.example" in cast.client("administrator").get(site.get_absolute_url()).text


def test_merging_loses_nothing(collection, cast, site):
    twin = make.approved_site(
        collection, "http://twin.example/", "Penny P.", "candidate", office="Senate", district="4"
    )
    edit(twin, {"tags": ["b"], "notes": "Theirs", "high_priority": True}, {}, None)
    edit(site, {"tags": ["a"], "notes": "Ours"}, {}, None)
    twin.producer.contacts.create(address="penny@twin.example")
    set_successor(earlier := make.approved_site(collection, "http://earlier.example/"), twin, None)
    confirm(cast.client("curator").post(f"/staff/sites/{twin.pk}/merge/", {"other": site.pk}))
    site, twin = Site.objects.get(pk=site.pk), Site.objects.get(pk=twin.pk)
    assert (twin.state, twin.merged_into) == ("merged", site)
    assert seeds_captured(site) == ["http://old.example/", "http://twin.example/"]
    assert (site.tags, site.notes, site.high_priority) == (["a", "b"], "Ours\n\nTheirs", True)
    assert {field.key: texts for field, texts in values_of([site])[site.pk].items()} == {
        "office": ["House"],
        "district": ["4"],
    }
    assert [str(site.producer.former_names.get()), str(site.producer.contacts.get())] == [
        "Penny P.",
        "penny@twin.example",
    ]
    assert list(site.predecessors.all()) == [earlier]
    assert twin.producer not in universe(collection.producers.all())
    assert "This site has been merged" in cast.client("nominator").get(twin.get_absolute_url()).text
    with pytest.raises(ValidationError, match="has been merged"):
        seeds.add_seed(twin, "late.example", None)


def test_a_producer_with_another_site_survives_a_merge(collection, site):
    twin = make.approved_site(collection, "http://twin.example/", "Another")
    nominate(collection, Proposal("http://third.example/", producer=twin.producer), None)
    merge_sites(twin, site, None)
    assert twin.producer in universe(collection.producers.all()) and not site.producer.former_names.exists()


def test_merging_a_site_with_its_successor_leaves_no_link_to_itself(collection, site):
    set_successor(site, heir := make.approved_site(collection, "http://heir.example/"), None)
    merge_sites(heir, site, None)
    assert not Site.objects.exclude(successor=None).exists()


def test_an_approved_site_is_not_merged_into_one_that_is_not_captured(collection, site):
    for kept in (make.nominated_site(collection, "http://waiting.example/"), Site.objects.get(pk=site.pk)):
        with pytest.raises(ValidationError):
            merge_sites(site, kept, None)
    assert Site.objects.get(pk=site.pk).state == "approved"


def test_a_merged_nominations_name_does_not_become_a_former_name(collection, site):
    merge_sites(make.nominated_site(collection, "http://twin.example/", "That dreadful woman"), site, None)
    assert not site.producer.former_names.exists()
    assert "That dreadful woman" in site.events.get(kind="merged-in").text


def test_a_merged_nomination_cannot_be_approved_afterwards(collection, site):
    merge_sites(twin := make.nominated_site(collection, "http://twin.example/"), site, None)
    approve(Nomination.objects.all(), None)
    assert Site.objects.get(pk=twin.pk).state == "merged"
    assert not Nomination.objects.filter(state="pending").exists()


def test_removing_a_seed_asks_first(site, cast):
    seed = seeds.add_seed(site, "slip.example", None)
    page = cast.client("curator").post(f"/staff/seeds/{seed.pk}/", {"action": "remove"})
    assert site.seeds.count() == 2
    confirm(page)
    assert site.seeds.count() == 1
