"""Producer types, fields and vocabularies, through their pages and the API."""

import pytest
from django.urls import reverse

from collection.models import Term
from collection.profiles.crawl_settings import profile_of
from collection.schema.values import Schema, values_of
from collection.signals import sites_changed
from tests.support import make
from tests.support.forms import confirm

JSON = {"content_type": "application/json"}


@pytest.fixture
def post(cast):
    client = cast.client("curator")

    def send(page, *items, **data):
        reply = client.post(reverse(f"collection:{page}", args=["vote", *(i.pk for i in items)]), data, follow=True)
        return confirm(reply, follow=True) if "question" in reply.context else reply

    return send


@pytest.fixture
def candidate(collection):
    return collection.producer_types.get(slug="candidate")


@pytest.fixture
def parties(collection):
    return collection.vocabularies.get(name="Parties")


@pytest.fixture
def site(collection):
    return make.approved_site(collection, kind="candidate", office="House", party="Green; Reform", district="04")


@pytest.fixture
def announced(site):
    ids = []

    def receive(site_ids, **kwargs):
        ids.extend(site_ids)

    sites_changed.connect(receive)
    yield ids
    sites_changed.disconnect(receive)


def shown(site):
    return {field.label: texts for field, texts in values_of([site])[site.pk].items()}


def edit_field(post, field, **changes):
    data = {"label": field.label, "kind": field.kind, "about": field.about, "most": field.most}
    return post("field", field.producer_type, field, **data | {"vocabulary": field.vocabulary_id or ""} | changes)


def test_a_type_is_made_with_its_defaults(collection, post):
    daily = collection.buckets.get(slug="daily")
    post("new_type", name="Блог", default_bucket=daily.pk, **{"profile-shortcut": "custom", "profile-scope": "page"})
    kind = collection.producer_types.last()
    assert (kind.name, kind.slug, kind.default_bucket) == ("Блог", "type", daily)
    assert profile_of(make.nominated_site(collection, kind="блог")).scope == "page"


def test_a_renamed_type_keeps_its_address_and_no_name_is_used_twice(candidate, post, site, announced):
    assert "has a producer type with this name" in post("edit_type", candidate, name="PRESS").text
    post("edit_type", candidate, name="Contender")
    candidate.refresh_from_db()
    assert (candidate.name, candidate.slug, announced) == ("Contender", "candidate", [site.pk])


def test_types_are_put_in_order(collection, candidate, post):
    post("types", down=candidate.pk)
    assert [kind.slug for kind in collection.producer_types.all()[:3]] == ["advocacy", "candidate", "civic"]


def test_a_deleted_types_producers_move_with_the_values_that_fit(collection, candidate, post, site, announced):
    post("delete_type", candidate, successor=collection.producer_types.get(slug="government").pk)
    site.refresh_from_db()
    assert (site.producer.type.slug, shown(site), announced) == ("government", {"Office": ["House"]}, [site.pk])


def test_a_new_field_of_terms_leads_to_its_new_vocabulary(collection, candidate, post):
    page = post("new_field", candidate, label="Languages", kind="terms", about="site", most=2)
    assert "No terms yet" in page.text
    vocabulary = collection.vocabularies.get(name="Languages")
    post("vocabulary", vocabulary, action="add", terms="Welsh\r\n\r\n welsh \r\nIrish")
    assert shown(make.nominated_site(collection, kind="candidate", languages="irish; welsh")) == {
        "Languages": ["Irish", "Welsh"]
    }
    assert vocabulary.terms.count() == 2


@pytest.mark.parametrize(("kind", "texts"), [("number", ["4"]), ("terms", ["04"])])
def test_values_follow_their_field_to_another_kind(candidate, post, site, announced, kind, texts):
    edit_field(post, candidate.fields.get(key="district"), kind=kind)
    assert (candidate.fields.get(key="district").kind, shown(site)["District"], announced) == (kind, texts, [site.pk])


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("district", {"kind": "date"}, "does not fit"),
        ("district", {"about": "site"}, "cannot change once"),
        ("district", {"label": "office"}, "have a field with this name"),
        ("party", {"most": 1}, "have 2 terms"),
        ("party", {"kind": "text"}, "have 2 terms"),
    ],
)
def test_a_change_that_would_lose_values_is_refused(candidate, post, site, key, change, message):
    before, field = shown(site), candidate.fields.get(key=key)
    assert message in edit_field(post, field, **change).text
    assert (shown(site), candidate.fields.get(key=key).kind) == (before, field.kind)


def test_deleting_a_field_warns_and_then_tells_the_sites(cast, candidate, post, site, announced):
    party = candidate.fields.get(key="party")
    warning = cast.client("curator").get(reverse("collection:delete_field", args=["vote", candidate.pk, party.pk]))
    assert "2 values will be lost" in warning.text and "Party" in shown(site)
    post("delete_field", candidate, party)
    assert "Party" not in shown(site) and announced == [site.pk]


def test_a_renamed_term_shows_at_once_and_old_lists_still_import(collection, candidate, parties, post, site, announced):
    green = parties.terms.get(label="Green")
    post("term", parties, green, label="Ecology", aliases="G")
    assert (shown(site)["Party"], announced) == (["Ecology", "Reform"], [site.pk])
    assert Schema(collection).read(candidate.fields.get(key="party"), "green") == [green]
    assert "renamed “Ecology”" in site.events.first().text


def test_a_spelling_cannot_name_two_terms(parties, post):
    page = post("term", parties, parties.terms.get(label="Green"), label="Green", aliases="gop")
    assert "already means the term “Republican”" in page.context["form"].errors["aliases"][0]
    assert "another spelling of “Republican”" in post("vocabulary", parties, action="add", terms="GOP").text


def test_merged_terms_leave_one_value_and_all_their_spellings(parties, post, site, announced):
    green, reform = parties.terms.get(label="Green"), parties.terms.get(label="Reform")
    post("vocabulary", parties, action="merge", id=[green.pk, reform.pk], kept=green.pk)
    green.refresh_from_db()
    assert (shown(site)["Party"], announced) == (["Green"], [site.pk])
    assert {"Reform", "Reform Party"} < set(green.aliases) and not parties.terms.filter(label="Reform")


def test_only_what_is_unused_can_be_deleted(collection, parties, post, site):
    used, unused = parties.terms.get(label="Green"), parties.terms.get(label="Libertarian")
    assert "In use, so not deleted: Green" in post("vocabulary", parties, action="delete", id=[used.pk]).text
    assert "1 term is deleted" in post("vocabulary", parties, action="delete", id=[used.pk, unused.pk]).text
    assert "takes its terms from here" in post("delete_vocabulary", parties).text
    post("vocabularies", name="Spare")
    assert "is deleted" in post("delete_vocabulary", collection.vocabularies.get(name="Spare")).text


def test_terms_are_found_by_their_other_spellings(cast, parties):
    page = cast.client("curator").get(reverse("collection:vocabulary", args=["vote", parties.pk]), {"q": "gop"})
    assert [term.label for term in page.context["listing"].page] == ["Republican"]


def test_a_program_builds_a_set_up(cast, collection):
    api = cast.api("curator")

    def create(route, **data):
        response = api.post(f"/api/v1/{route}/", data, **JSON)
        assert response.status_code == 201, response.text
        return response.json()

    profile = {"scope": "page", "rules": [{"action": "exclude", "kind": "host", "value": "ads.example"}]}
    kind = create(
        "producer-types", collection="vote", name="Union", default_bucket="daily", default_profile=profile, position=0
    )
    assert (kind["default_bucket"], kind["default_profile"]["scope"], kind["position"]) == ("daily", "page", 0)
    trades = create("vocabularies", collection="vote", name="Trades")["id"]
    rail, trains = (create("terms", vocabulary=trades, label=label)["id"] for label in ("Rail", "Trains"))
    create("fields", collection="vote", producer_type="union", label="Trade", kind="terms", vocabulary=trades)
    site = make.nominated_site(collection, kind="union", trade="trains")
    assert api.post(f"/api/v1/terms/{trains}/merge/", {"into": rail}).json()["aliases"] == ["Trains"]
    assert api.post("/api/v1/terms/", {"vocabulary": trades, "label": "trains"}).status_code == 400
    api.patch(f"/api/v1/terms/{rail}/", {"label": "Railways"}, **JSON)
    assert shown(site) == {"Trade": ["Railways"]}
    assert api.delete(f"/api/v1/producer-types/{kind['id']}/").status_code == 204
    assert shown(site) == {}


def test_nothing_crosses_to_another_collection(cast, candidate, parties):
    theirs = cast.user("outsider").roles.get().collection.vocabularies.create(name="Theirs")
    foreign, api = Term.objects.create(vocabulary=theirs, label="Foreign"), cast.api("administrator")
    field = {
        "collection": "vote",
        "producer_type": "candidate",
        "label": "New",
        "kind": "terms",
        "vocabulary": theirs.pk,
    }
    refusals = [
        api.post("/api/v1/fields/", field),
        api.patch(f"/api/v1/fields/{candidate.fields.first().pk}/", {"producer_type": "press"}, **JSON),
        api.patch(f"/api/v1/fields/{candidate.fields.first().pk}/", {"collection": "elsewhere"}, **JSON),
        api.post(f"/api/v1/terms/{foreign.pk}/merge/", {"into": parties.terms.first().pk}),
        api.patch(f"/api/v1/vocabularies/{parties.pk}/", {"collection": "elsewhere"}, **JSON),
    ]
    assert [response.status_code for response in refusals] == [400] * 5
    assert api.get("/api/v1/terms/", {"collection": "elsewhere", "vocabulary": theirs.pk}).json()["count"] == 1
    assert cast.api("outsider").get("/api/v1/terms/").json()["count"] == 1
