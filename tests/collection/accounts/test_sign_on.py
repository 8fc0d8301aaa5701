"""Accounts and roles for people who come from a real OpenID provider."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.urls import reverse
from django.utils import timezone

from collection.accounts.claims import GOOGLE, read_claims
from collection.accounts.first_administrator import first_administrator_token
from collection.accounts.groups import add_group_role, lapse_unconfirmed
from collection.accounts.invitations import invite
from collection.accounts.passwords import reset_link
from collection.accounts.people import add_roles, set_active, set_roles
from collection.accounts.provider_settings import ProviderSettings
from collection.accounts.sessions import discard_expired
from collection.lifecycle import create_collection
from collection.models import GroupRole, Identity, Invitation, Role
from tests.collection.accounts.signing_in import FIRST_TIME, PASSWORD, allow_nothing_else, sign_in, visitor, who
from tests.support.forms import confirm


def roles_of(name):
    user = User.objects.get(username=name)
    return {*user.roles.values_list("name", flat=True), *(["administrator"] if user.is_superuser else [])}


@pytest.fixture
def groups(cast, collection):
    cast.user("administrator")
    add_group_role("Cataloguing", "cataloguer", collection)
    add_group_role("/qa", "reviewer", collection)
    add_group_role("it", "administrator")


@pytest.mark.both_databases
def test_groups_give_roles_and_take_only_those_away(groups, provider, collection):
    client = provider.newcomer("ida", groups=["cataloguing", "QA", "it", "choir"], name="Ida Example")
    ida = User.objects.get(username=who(client))
    assert (ida.first_name, ida.email, ida.has_usable_password()) == ("Ida Example", "ida@library.example", False)
    assert roles_of("ida") == {"cataloguer", "reviewer", "administrator"}
    assert client.session.get_expiry_age() <= 12 * 3600
    set_roles(ida, collection, ["cataloguer", "reviewer", "nominator"])  # as the form does, with one more box ticked
    add_roles(ida, collection, ["reviewer"])
    page = provider.sign_in(visitor(), "ida", "/staff/tokens/", email="renamed@library.example")
    assert page.request["PATH_INFO"] == "/staff/tokens/" and roles_of("ida") == {"nominator", "reviewer"}


def test_removing_a_groups_role_takes_it_away_at_once(groups, provider, cast):
    provider.newcomer("ida", groups=["cataloguing", "qa", "it"])
    api = cast.api("administrator")
    api.post(reverse("api:group-role-list"), {"group": "@Library.example", "role": "reviewer", "collection": "vote"})
    for each in GroupRole.objects.filter(group__in=["qa", "it", "cataloguing"]):
        api.delete(reverse("api:group-role-detail", args=[each.pk]))
    assert roles_of("ida") == {"reviewer"}


@pytest.mark.both_databases
def test_roles_lapse_when_the_provider_has_long_not_confirmed_them(groups, provider):
    provider.newcomer("ida", groups=["qa", "it"])
    for days, roles in ((29, {"reviewer", "administrator"}), (31, set())):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            lapse_unconfirmed()
        assert roles_of("ida") == roles
    provider.sign_in(visitor(), "ida", groups=["qa"])
    assert roles_of("ida") == {"reviewer"}


def test_the_last_administrator_stays_until_there_is_another(groups, provider, cast):
    provider.newcomer("ida", groups=["it"])
    set_active(cast.user("administrator"), False)
    provider.sign_in(visitor(), "ida")
    assert roles_of("ida") == {"administrator"}
    set_active(cast.user("administrator"), True)
    lapse_unconfirmed()
    assert roles_of("ida") == set()


def test_a_copied_collection_follows_the_same_groups(groups, provider, collection):
    provider.newcomer("ida", groups=["qa"])
    create_collection("again", copy_of=collection, with_people=True)
    provider.sign_in(visitor(), "ida", groups=["qa"])
    assert Role.objects.filter(user__username="ida", from_group=True).count() == 2


def test_someone_in_no_group_gets_no_account(groups, provider):
    assert not who(provider.newcomer("eve", groups=["choir"])) and User.objects.count() == 1


def test_entras_overage_takes_the_roles_away_and_says_what_to_do(groups, provider):
    provider.newcomer("ida", groups=["qa"])
    page = provider.sign_in(visitor(), "ida", _claim_names={"groups": "src1"})
    assert "GLEANERY_OIDC_GROUPS_CLAIM" in page.text and roles_of("ida") == set()
    assert "GLEANERY_OIDC_GROUPS_CLAIM" in provider.sign_in(visitor(), "new", hasgroups=True).text


@pytest.mark.parametrize("verified", [True, False, None])
def test_an_address_alone_joins_no_account_and_makes_no_second(verified, groups, curator, provider):
    client = provider.newcomer("someone", email=curator.email.upper(), email_verified=verified, groups=["qa"])
    assert not who(client) and User.objects.count() == 2
    assert sign_in(client, password="wrong", page=FIRST_TIME).status_code == 200 and not Identity.objects.exists()
    sign_in(client, page=FIRST_TIME)
    assert who(client) == "curator" and roles_of("curator") == {"curator", "reviewer"}
    assert sign_in(visitor()).status_code == 302


@pytest.mark.both_databases
def test_an_account_has_one_identity_until_it_is_disconnected(groups, curator, provider, cast):
    first, second = visitor(), visitor()
    provider.sign_in(first, "one", groups=["qa"])
    provider.sign_in(second, "two")
    sign_in(first, page=FIRST_TIME)
    assert sign_in(second, page=FIRST_TIME).status_code == 403
    confirm(
        cast.client("administrator").post(reverse("collection:person", args=[curator.pk]), {"action": "disconnect"})
    )
    sign_in(second, page=FIRST_TIME)
    assert (who(first), who(second), roles_of("curator")) == (None, "curator", {"curator"})


@pytest.mark.both_databases
def test_two_browsers_make_one_account(groups, provider):
    waiting = visitor()
    provider.sign_in(waiting, "ida", groups=["qa"], email=None)
    provider.newcomer("ida", groups=["qa"], email=None)
    assert "already have an account" in waiting.post(FIRST_TIME, {"action": "create"}).text
    assert User.objects.count() == 2


@pytest.mark.parametrize(("theirs", "status"), [([], 200), (["qa"], 401), (["it"], 401)])
def test_whoever_put_anothers_address_on_an_account_gains_nothing(theirs, status, groups, curator, cast, provider):
    browser, api, owner = cast.client("curator"), cast.api("curator"), visitor()
    curator.refresh_from_db()
    page = owner.get(reset_link(curator))["Location"]
    provider.sign_in(owner, "ida", page, groups=theirs)
    owner.post(page, {"action": "sign-on"})
    assert (who(owner), who(browser), sign_in(visitor()).status_code) == ("curator", None, 200)
    assert api.get(reverse("api:site-list")).status_code == status


def test_another_providers_subject_is_someone_else(curator, provider):
    Identity.objects.create(user=curator, issuer="https://earlier.example", subject="42")
    assert not who(provider.newcomer("42"))


def test_a_taken_user_name_is_not_joined(groups, curator, provider):
    assert who(provider.newcomer("ida", preferred_username="Curator@other.example", groups=["qa"])) == "curator2"


@pytest.mark.parametrize("verified", [True, None])
def test_an_invitation_needs_its_link_unless_the_address_is_verified(verified, cast, collection, provider, settings):
    allow_nothing_else(settings)
    link = invite("Ida@library.example", cast.user("administrator"), collection=collection, roles=["curator"]).link
    client = provider.newcomer("ida", email_verified=verified)
    assert bool(who(client)) == bool(verified)
    if not verified:
        page = provider.sign_in(client, "ida", link.removeprefix(settings.APP_URL), email_verified=None)
        assert "Create my account with this sign-on" in page.text
        client.post(link, {"action": "sign-on"})
    assert who(client) == "ida" and roles_of("ida") == {"curator"} and not Invitation.objects.exists()


def test_an_invitation_can_be_added_to_an_account_that_groups_made(groups, cast, collection, provider):
    link = invite(
        "i.example@library.example", cast.user("administrator"), collection=collection, roles=["curator"]
    ).link
    visitor().post(link, {"action": "add"})
    provider.newcomer("ida", groups=["qa"]).post(link, {"action": "add"})
    assert roles_of("ida") == {"curator", "reviewer"}


def test_the_first_administrator_can_come_from_the_provider(reader, provider, settings):
    allow_nothing_else(settings)
    link = reverse("collection:first_administrator", args=[first_administrator_token()])
    provider.sign_in(reader, "ida", link)
    reader.post(link, {"action": "sign-on"})
    provider.sign_in(visitor(), "ida")
    assert who(reader) == "ida" and roles_of("ida") == {"administrator"}


def test_a_mailed_link_is_no_way_round_the_provider(groups, provider, cast, reader, mailbox):
    client = provider.newcomer("ida", groups=["qa"])
    reader.post(reverse("collection:forgotten_password"), {"name": "ida"})
    assert re.findall(r"http\S+", mailbox[0].get_content()) == ["http://localhost:8000/staff/sign-in/"]
    ida = User.objects.get(username="ida")
    assert cast.api("administrator").post(reverse("api:person-password-link", args=[ida.pk])).status_code == 400
    for page in ("collection:change_password", "collection:second_factor"):
        assert "through your institution" in client.post(reverse(page), {"old_password": PASSWORD}).text


def test_an_abandoned_sign_in_is_not_kept_for_ever(provider, reader):
    reader.get(reverse("collection:sign_on"))
    for days, left in ((1, 1), (15, 0)):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            discard_expired()
        assert Session.objects.count() == left


@pytest.mark.parametrize("destination", ["//evil.example/", "https://evil.example/", "/\\evil.example", "javascript:1"])
def test_signing_in_leads_nowhere_else(destination, curator, provider, reader):
    Identity.objects.create(user=curator, issuer=provider.url, subject="curator")
    assert reader.get(provider.answer(reader, {"sub": "curator"}, destination))["Location"] == "/staff/"


ANY = ProviderSettings("https://id.example", "gleanery", "secret")


@pytest.mark.parametrize(
    ("changes", "token", "expected"),
    [
        pytest.param(
            {}, {"email_verified": True, "groups": ["/Staff/QA"]}, ["@uni.example", "staff/qa"], id="Keycloak"
        ),
        pytest.param({"groups_claim": "realm_access.roles"}, {"realm_access": {"roles": ["qa"]}}, ["qa"], id="realm"),
        pytest.param({"groups_claim": "https://id.example/g"}, {"https://id.example/g": "qa"}, ["qa"], id="one group"),
        pytest.param({}, {"email_verified": "false", "xms_edov": True}, [], id="unverified"),
        pytest.param({}, {"tid": "1", "groups": ["0A1B"]}, ["0a1b"], id="Entra"),
        pytest.param({}, {"tid": "1", "xms_edov": True}, ["@uni.example"], id="Entra's own domain"),
        pytest.param({"groups_claim": "roles"}, {"roles": ["qa"], "hasgroups": True}, ["qa"], id="Entra's app roles"),
        pytest.param({"issuer": GOOGLE}, {"email_verified": True, "hd": "uni.example"}, ["@uni.example"], id="Google"),
        pytest.param({"issuer": GOOGLE}, {"email_verified": True}, [], id="a private Google account"),
        pytest.param({}, {"groups": ["@uni.example", "/@uni.example", 7, None, "a\0", "x" * 256]}, [], id="odd groups"),
        pytest.param({}, {"email": ["a"], "email_verified": True, "name": {}, "groups": {"a": 1}}, [], id="odd types"),
    ],
)
def test_each_providers_token_gives_the_right_groups(changes, token, expected):
    assert read_claims({"sub": "1", "email": "ida@Uni.example"} | token, replace(ANY, **changes)).groups == expected
