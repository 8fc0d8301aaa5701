import io

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from access.models import PolicyDetails
from access.policy.launches import launch
from collection.information import as_html
from collection.lifecycle import close, create_collection, update_collection
from collection.models import Collection, Field, PublicForm, Term
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from collection.signals import sites_rescheduled
from tests.support import make
from tests.support.forms import confirm

JSON = {"content_type": "application/json"}
SETTINGS = reverse("collection:settings", args=["vote"])


def as_opened(client):
    """What a browser would send from the settings form, untouched."""
    form = LexborHTMLParser(client.get(SETTINGS).text).css_first("form.form")
    data = {
        box.attrs["name"]: box.attrs.get("value", "") for box in form.css("input:not([type=radio]), input[checked]")
    }
    data |= {area.attrs["name"]: area.text() for area in form.css("textarea")}
    return data | {option.parent.attrs["name"]: option.attrs["value"] or "" for option in form.css("option[selected]")}


def run(*args):
    out = io.StringIO()
    call_command("create_collection", *args, stdout=out)
    return out.getvalue()


def test_the_election_template_has_the_eight_types(collection):
    types = {kind.slug: kind for kind in collection.producer_types.all()}
    assert list(types) == [
        "candidate",
        "advocacy",
        "civic",
        "citizen",
        "government",
        "party",
        "press",
        "public-opinion",
    ]
    assert [f.key for f in types["candidate"].fields.all()] == ["office", "party", "state", "district", "site-features"]
    issues = types["advocacy"].fields.get(key="issues")
    assert (issues.most, issues.vocabulary.terms.count()) == (3, 30)
    assert all(kind.definition and kind.source and kind.sampling_statement for kind in types.values())


def test_the_command_makes_a_collection(db):
    assert "institutional template, opt-in policy" in run(
        "our-sites", "--template", "institutional", "--policy", "opt-in"
    )
    assert "set-up of our-sites, opt-in policy" in run("more", "--copy", "our-sites")
    assert "blank template, open policy" in run("plain")
    made = Collection.objects.get(slug="more")
    assert (made.title, made.launched_at) == ("More", None)
    assert profile_of(make.nominated_site(made, kind="Faculty member")).scope == "directory"


@pytest.mark.parametrize(
    ("args", "message"),
    [(["vote"], "exists already"), (["a b"], "only letters"), (["x", "--copy", "y"], "no collection")],
)
def test_the_command_refuses_in_a_line(collection, args, message):
    with pytest.raises(CommandError, match=message):
        run(*args)


def test_a_copy_has_the_set_up_and_shares_nothing(collection, cast):
    own = collection.buckets.create(slug="noon", name="Noon", rule="0 12 * * *")
    collection.producer_types.filter(slug="press").update(default_bucket=own, default_profile=Profile(scope="page"))
    collection.information_pages.update(is_public=True)
    update_collection(collection, None, default_bucket=own, time_zone="Asia/Tokyo", sampling_statement="All")
    PolicyDetails.objects.create(collection=collection, embargo_days=365)
    PublicForm.objects.create(collection=collection, is_on=True, introduction="Tell us", most_an_hour=3)
    make.approved_site(collection)
    launch(collection, None)
    cataloguer, terms = cast.user("cataloguer"), Term.objects.count()
    address = reverse("collection:new") + "?copy=vote"
    cast.client("administrator").post(address, {"title": "Next Vote", "policy": "open", "with_people": "on"})
    twin = Collection.objects.get(slug="next-vote")
    press = twin.producer_types.get(slug="press")
    assert (twin.time_zone, twin.sampling_statement, press.default_profile.scope) == ("Asia/Tokyo", "All", "page")
    assert twin.policy_details.embargo_days == 365
    form = twin.public_form
    assert (form.is_on, form.introduction, form.most_an_hour) == (False, "Tell us", 3)
    assert press.default_bucket == twin.default_bucket == twin.buckets.get(rule="0 12 * * *")
    fields = Field.objects.filter(producer_type__collection=twin)
    assert fields.count() * 2 == Field.objects.count() and not fields.filter(vocabulary__collection=collection)
    assert (Term.objects.count(), cataloguer.roles.count()) == (terms * 2, 2)
    assert not (twin.launched_at or twin.sites.exists() or twin.information_pages.filter(is_public=True))


def test_settings_are_saved_without_undoing_a_colleagues(collection, cast):
    update_collection(collection, None, byte_budget=1_234_567_890, description="One\n\nTwo")
    client = cast.client("curator")
    opened = as_opened(client)
    update_collection(collection, None, title="Renamed", description="Three")
    assert client.post(SETTINGS, opened | {"ends_on": "2031-11-30"}).status_code == 302
    collection.refresh_from_db()
    assert (collection.title, collection.description, collection.byte_budget) == ("Renamed", "Three", 1_234_567_890)
    assert str(collection.ends_on) == "2031-11-30"
    client.post(SETTINGS, as_opened(client) | {"byte_budget": "1.5", "ends_on": ""})
    collection.refresh_from_db()
    assert (collection.byte_budget, collection.ends_on) == (1536 * 1024**2, None)


@pytest.mark.parametrize(
    "wrong", [{"ends_on": "2020-01-01", "starts_on": "2021-01-01"}, {"byte_budget": "0"}, {"time_zone": "Mars/Base"}]
)
def test_a_wrong_setting_is_named_and_what_was_typed_stays(collection, cast, wrong):
    client = cast.client("curator")
    page = client.post(SETTINGS, as_opened(client) | wrong | {"selection_policy": "Typed with care"})
    assert list(page.context["form"].errors) == list(wrong)[:1] and "Typed with care" in page.text


def test_new_defaults_reach_only_the_sites_that_follow_them(collection, cast):
    daily, moved = collection.buckets.get(slug="daily"), []
    collection.producer_types.filter(slug="press").update(default_bucket=daily, default_profile=Profile())
    press = make.approved_site(collection, "http://press.example/", kind="press")
    plain = make.approved_site(collection)

    def receive(site_ids, **kwargs):
        moved.extend(site_ids)

    sites_rescheduled.connect(receive)
    update_collection(collection, None, default_bucket=daily)
    sites_rescheduled.disconnect(receive)
    page = reverse("collection:default_profile", args=["vote"])
    cast.client("curator").post(page, {"profile-shortcut": "custom", "profile-scope": "domain"})
    assert moved == [plain.pk] and Collection.objects.get().default_profile.scope == "domain"
    assert plain.events.filter(kind="profile") and not press.events.filter(kind="profile")


def test_a_closed_collection_takes_no_nomination_until_it_is_reopened(collection, cast):
    site, form = make.approved_site(collection), reverse("collection:nominate", args=["vote"])
    confirm(cast.client("curator").post(reverse("collection:close", args=["vote"])))
    overview = reverse("collection_overview", args=["vote"])
    assert form not in cast.client("nominator").get(overview).text
    with pytest.raises(ValidationError, match="closed"):
        make.nominated_site(Collection.objects.get(), "http://new.example/")
    assert cast.api("curator").post("/api/v1/collections/vote/reopen/").json()["closed_at"] is None
    assert form in cast.client("nominator").get(overview).text
    assert [event.kind for event in site.events.filter(actor=cast.user("curator"))] == ["reopened", "closed"]


def test_the_public_reads_the_statements_and_pages(collection, cast, reader):
    update_collection(collection, None, selection_policy="Only **real** races", sampling_statement="One in ten")
    cast.client("curator").post(
        reverse("collection:new_page", args=["vote"]), {"title": "Partners", "text": "# Thanks", "is_public": "on"}
    )
    launch(collection, None)
    close(collection, None)
    front, about = reader.get("/collections/vote/").text, reader.get("/collections/vote/about/").text
    assert "/collections/vote/about/partners/" in front and "Cataloguing and description" not in front
    for words in (
        "<strong>real</strong>",
        "One in ten",
        "Has ended",
        collection.producer_types.first().definition[:40],
    ):
        assert words in about
    assert "<h2>Thanks</h2>" in reader.get("/collections/vote/about/partners/").text


def test_written_text_cannot_become_script_or_load_anything():
    html = LexborHTMLParser(as_html("<script>x</script> [a](javascript:x) ![b](https://other.example/b.png)"))
    assert not html.css("script, img, a[href^=javascript]") and "<script>x</script>" in html.text()


def test_a_program_creates_and_changes_a_collection(cast):
    api, new = cast.api("administrator"), {"slug": "next", "copy_of": "vote", "default_bucket": "weekly"}
    made = api.post("/api/v1/collections/", new, **JSON).json()
    assert (made["title"], made["default_bucket"], len(made["producer_types"])) == ("Next", "weekly", 8)
    changed = api.patch("/api/v1/collections/next/", {"default_profile": {"depth": 2}, "slug": "x"}, **JSON).json()
    assert (changed["slug"], changed["default_profile"]["depth"], changed["default_bucket"]) == ("next", 2, "weekly")
    for wrong in ({"time_zone": "../x"}, {"default_bucket": "never"}, {"default_profile": {"rules": [{}]}}):
        paths = api.patch("/api/v1/collections/next/", wrong, **JSON).json()["fields"]
        assert {path.partition(".")[0] for path in paths} == set(wrong)


def test_a_blank_collection_has_buckets_and_nothing_else(db):
    made = create_collection("plain")
    assert made.buckets.filter(slug="once") and not (made.producer_types.all() or made.information_pages.all())
