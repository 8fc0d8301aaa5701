from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from collection.accounts import people
from collection.lifecycle import create_collection
from collection.models import ApiToken, LimitedUser
from tests.support.forms import confirm

PAGE, ALL = reverse("collection:tokens"), reverse("collection:all_tokens")
NOMINATION = {"collection": "vote", "url": "http://site.example/"}


@pytest.fixture
def other(cast):
    made = create_collection("other", "Other Collection")
    people.add_roles(cast.user("curator"), made, ["curator"])
    return made


def made_in_the_page(client, collections=("vote",), can_write="no"):
    name = f"harvester {ApiToken.objects.count()}"
    page = client.post(PAGE, {"name": name, "collections": collections, "can_write": can_write})
    return {"authorization": f"Token {page.context['secret']}"}


def slugs(client, **options):
    return [each["slug"] for each in client.get("/api/v1/collections/", **options).json()["results"]]


def test_a_token_is_shown_once_and_can_be_revoked(cast, reader):
    headers = made_in_the_page(client := cast.client("partner"))
    token, secret = ApiToken.objects.get(), headers["authorization"].split()[1]
    assert secret not in str(ApiToken.objects.values()[0]) and secret not in client.get(PAGE).text
    assert slugs(reader, headers=headers) == ["vote"]
    confirm(client.post(reverse("collection:revoke_token", args=[token.pk])))
    assert reader.get("/api/v1/collections/", headers=headers).status_code == 401


def test_reloading_makes_no_second_token(cast):
    client, asked = cast.client("partner"), {"name": "harvester", "collections": ["vote"], "can_write": "no"}
    client.post(PAGE, asked)
    assert "You already have a token with this name" in client.post(PAGE, asked).text and ApiToken.objects.count() == 1


def test_the_page_sets_and_shows_the_limits(cast, other, reader):
    client = cast.client("curator")
    narrow, wide = made_in_the_page(client), made_in_the_page(client, ["*"], "yes")
    assert slugs(reader, headers=narrow) == ["vote"] and slugs(reader, headers=wide) == ["vote", "other"]
    refused = reader.post("/api/v1/nominations/", NOMINATION, headers=narrow)
    assert refused.status_code == 403 and "can only read" in refused.json()["detail"]
    assert reader.post("/api/v1/nominations/", NOMINATION, headers=wide).status_code == 201
    assert all(cell in client.get(PAGE).text for cell in ("<td>Test Election", "<td>Read only", "<td>All of yours"))


@pytest.mark.parametrize("ticked", [[], ["other"], ["vote", "*"]])
def test_the_collections_must_be_ones_own_and_plainly_chosen(cast, other, ticked):
    page = cast.client("partner").post(PAGE, {"name": "harvester", "collections": ticked, "can_write": "no"})
    assert list(page.context["form"].errors) == ["collections"] and not ApiToken.objects.exists()
    assert "Other Collection" not in page.text


def test_an_administrators_limited_token_is_a_curator_there_and_no_administrator(cast, collection, other):
    api = cast.api("administrator", collections=[collection])
    assert slugs(api) == ["vote"]
    assert api.patch("/api/v1/collections/vote/", {"title": "New"}, "application/json").status_code == 200
    assert api.get("/api/v1/people/").status_code == api.post("/api/v1/collections/", {"slug": "x"}).status_code == 403
    assert api.post("/api/v1/roles/", {"collection": "other", "user": "curator", "name": "partner"}).status_code == 400
    with pytest.raises(TypeError):
        LimitedUser.holding(ApiToken.objects.get()).save()


def test_code_that_reads_roles_sees_only_those_within_the_limit(cast, collection, other):
    cast.api("curator", collections=[other])
    user = LimitedUser.holding(ApiToken.objects.get())
    assert user == cast.user("curator") and [role.collection for role in user.roles.all()] == [other]


def test_a_token_never_outranks_its_owner(cast, collection, other):
    curators, administrators = (cast.api(name, collections=[collection]) for name in ("curator", "administrator"))
    people.set_roles(cast.user("curator"), collection, [])
    User.objects.create(username="successor", is_superuser=True)
    people.set_administrator(cast.user("administrator"), False)
    assert slugs(curators) == slugs(administrators) == []
    people.set_active(cast.user("curator"), False)
    people.set_active(cast.user("curator"), True)
    assert curators.get("/api/v1/collections/").status_code == 401


def test_a_token_with_no_collection_left_opens_none(cast, other):
    api = cast.api("curator", collections=[other])
    ApiToken.objects.get().collections.clear()
    assert slugs(api) == []


def test_a_token_cannot_make_tokens(cast):
    reply = cast.api("administrator").post(PAGE, {"name": "wider", "collections": "*", "can_write": "yes"})
    assert reply.url.startswith(reverse("collection:sign_in")) and ApiToken.objects.count() == 1


def test_use_is_noted_but_not_at_every_request(cast, reader):
    headers = made_in_the_page(client := cast.client("partner"))
    assert "Never" in client.get(PAGE).text

    def writes():
        with CaptureQueriesContext(connection) as queries:
            slugs(reader, headers=headers)
            return sum(not query["sql"].startswith("SELECT") for query in queries)

    assert [writes(), writes()] == [1, 0] and "Never" not in client.get(PAGE).text
    ApiToken.objects.update(last_used_at=timezone.now() - timedelta(minutes=11))
    assert writes() == 1


def test_administrators_see_and_revoke_anyones(cast, collection, other):
    partners, curators = cast.api("partner"), cast.api("curator", collections=[other])
    client = cast.client("administrator")
    assert "Other Collection</td>" in client.get(ALL).text
    (token,) = client.get(ALL, {"collection": "vote"}).context["listing"].page
    confirm(client.post(ALL, {"id": token.pk}))
    assert partners.get("/api/v1/collections/").status_code == 401 and slugs(curators) == ["other"]
