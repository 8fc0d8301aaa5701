"""The staff's form, and what it says while an address is typed."""

import pytest

from collection.lifecycle import create_collection
from collection.models import Producer, Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.schema.values import values_of
from crawler.rules import make_rule
from tests.support import make

FORM = "/staff/collections/vote/nominate/"


def notes(cast, url):
    return cast.client("nominator").get(FORM + "notes/", {"url": url}).text


def test_an_address_alone_is_enough(cast):
    cast.client("nominator").post(FORM, {"url": "quill.example"})
    site = Site.objects.get()
    assert (site.url, site.state, site.profile, site.bucket) == ("http://quill.example/", "nominated", None, None)


def test_everything_on_the_form_is_stored(collection, cast):
    kind = collection.producer_types.get(slug="candidate")
    office = kind.fields.get(key="office")
    data = {
        "url": "quill.example",
        "name": "Quill, Ada",
        "producer_type": kind.pk,
        "field_office": office.vocabulary.terms.get(label="Governor").pk,
        "reason": "She leads the polls",
        "bucket": collection.buckets.get(slug="daily").pk,
        "profile-shortcut": "three-levels",
        "profile-exclude_hosts": "shop.quill.example",
        "profile-robots": "ignore-requisites",  # not a nominator's to set
        "contact_name": "Ada",
        "contact_email": "ada@quill.example; press@quill.example",
        "contact_phone": "555 0100",
    }
    cast.client("nominator").post(FORM, data)
    site = Site.objects.get()
    assert site.profile == Profile("domain", 3, rules=[make_rule("exclude", "host", "shop.quill.example")])
    assert (site.bucket.slug, site.nominations.get().reason) == ("daily", "She leads the polls")
    assert values_of([site])[site.pk] == {office: ["Governor"]}
    assert [contact.kind for contact in site.producer.contacts.all()] == ["email", "email", "phone"]


def test_errors_stand_beside_their_fields_and_keep_what_was_typed(cast):
    data = {"url": "not a site", "reason": "Kept", "contact_email": "nobody", "profile-depth": "-1"}
    page = cast.client("curator").post(FORM, data).text
    assert all(f'id="id_{name}_error"' in page for name in ("url", "contact_email", "profile-depth")) and "Kept" in page
    assert not Site.objects.exists()


def test_a_known_producer_is_offered_and_gains_the_site(collection, cast):
    ada, client = Producer.objects.create(collection=collection, name="Quill, Ada"), cast.client("nominator")
    assert "Quill, Ada" in client.post(FORM + "?part=producers", {"name": "ada quill"}).text
    assert 'value="Quill, Ada"' in client.get(FORM, {"producer": ada.pk}).text
    client.post(FORM, {"url": "quill.example", "producer": ada.pk})
    assert Site.objects.get().producer == ada


def test_choosing_a_type_brings_its_default_unless_a_profile_was_chosen(collection, cast):
    kind = collection.producer_types.get(slug="press")
    kind.default_profile = Profile("host", 7)
    kind.save()
    for shortcut, is_replaced in (("", True), ("page", False)):
        part = cast.client("nominator").post(
            FORM + "?part=type", {"producer_type": kind.pk, "profile-shortcut": shortcut}
        )
        assert ("depth of 7 levels" in part.text) == is_replaced


def test_duplicates_are_shown_from_the_collections_that_the_user_may_see(collection, cast):
    make.nominated_site(collection, "https://www.quill.example/a/", "Quill, Ada")
    make.nominated_site(create_collection("secret"), "http://quill.example/a", "Hidden")
    said = notes(cast, "quill.example/a")
    assert "Already in this collection" in said and "Quill, Ada" in said and "Hidden" not in said
    assert notes(cast, "quill.").strip() == ""


@pytest.mark.parametrize(
    ("seed", "profile", "typed", "is_covered"),
    [
        ("http://quill.example/", Profile(), "https://www.quill.example/news", True),
        ("http://quill.example/", Profile(), "blog.quill.example", False),
        ("http://news.quill.example/", Profile("domain"), "blog.quill.example", True),
        ("http://quill.example/a/index.html", Profile("directory"), "quill.example/a/b", True),
        ("http://quill.example/a/", Profile("directory", linked_pages=True), "quill.example/ab", False),
        ("http://quill.example/", Profile(rules=[make_rule("exclude", "pattern", "/x")]), "quill.example/x", False),
        ("http://quill.example/", Profile(rules=[make_rule("include", "host", "ink.example")]), "ink.example/a", True),
        ("https://twitter.com/Quill", Profile(), "x.com/quill/status/1", True),
        ("https://twitter.com/Quill", Profile(), "twitter.com/Quillson", False),
    ],
)
def test_sites_whose_scope_covers_the_address_are_shown(collection, cast, seed, profile, typed, is_covered):
    make.nominated_site(collection, seed)
    Site.objects.update(profile=profile)
    assert ("Within the scope of" in notes(cast, typed)) == is_covered


def test_existing_captures_are_shown_without_asking_the_site(collection, cast, web):
    server = web()
    capture = make.capture(make.approved_site(collection, server.url()))
    asked = len(server.log)
    said = notes(cast, server.url() + "news")
    assert "Captured once" in said and capture.get_absolute_url() in said and len(server.log) == asked
    known = cast.api("curator").get("/api/v1/nominations/known/", {"url": server.url() + "news"}).json()
    assert (known["capture_count"], known["covering"]) == (1, [capture.site_id])
    assert cast.api("partner").get("/api/v1/nominations/known/", {"url": server.url()}).json()["capture_count"] == 0


def test_the_form_warns_of_a_platform_that_is_hard_to_capture(cast):
    said = notes(cast, "facebook.com/quill/posts/1")
    assert "unlikely to work" in said and 'value="http://facebook.com/quill"' in said
    assert "paste its cookies" in said
    assert "paste its cookies" not in notes(cast, "youtube.com/@quill")
    assert "unlikely" not in notes(cast, "quill.wordpress.com")


def test_a_site_on_a_platform_is_captured_as_its_account(collection):
    make.nominated_site(collection, "https://medium.com/@quill")
    settings = SettingsMaker().settings_for(with_capture_details(Site.objects.all()).get())
    assert (settings.scope, settings.scope_prefixes) == ("directory", ["https://medium.com/@quill"])
