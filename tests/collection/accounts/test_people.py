"""Invitations, roles and deactivation."""

import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from collection.accounts import invitations, people
from collection.lifecycle import create_collection
from collection.models import Invitation
from tests.support import make
from tests.support.forms import as_shown, confirm
from tests.support.servers import free_port

JSON = {"content_type": "application/json"}
ACCOUNT = {"username": "nina", "password1": "a long test password", "password2": "a long test password"}


@pytest.fixture
def administrator(cast):
    return cast.client("administrator")


def invite(client, **changes):
    data = {"email": "nina@library.example", "collection": "vote", "roles": ["nominator", "reviewer"]}
    return client.post(reverse("collection:invite"), data | changes)


def roles_of(name):
    return sorted(User.objects.get(username=name).roles.values_list("name", flat=True))


def test_a_mailed_invitation_makes_one_account_with_its_roles(administrator, cast, reader, mailbox):
    page = invite(administrator)
    link = page.context["link"]
    assert "has been mailed" in page.text and link in mailbox[0].get_content()
    assert "Nominator, QA reviewer in Test Election" in reader.get(link).text
    assert "Nominate a site" in reader.post(link, ACCOUNT | {"email": "other@library.example"}, follow=True).text
    nina = User.objects.get(username="nina")
    assert (nina.email, nina.is_superuser, roles_of("nina")) == (mailbox[0]["To"], False, ["nominator", "reviewer"])
    assert cast.client("anonymous").post(link, ACCOUNT | {"username": "second"}).status_code == 404


def test_without_mail_the_link_is_handed_over(administrator, reader, mailoutbox):
    page = invite(administrator, collection="", roles=[], is_administrator="on")
    assert "nothing was sent" in page.text and page.context["link"] in page.text and not mailoutbox
    reader.post(page.context["link"], ACCOUNT)
    assert User.objects.get(username="nina").is_superuser


def test_a_mail_outage_is_reported_and_the_link_still_works(administrator, reader, mailbox, settings):
    settings.EMAIL_PORT = free_port()
    page = invite(administrator)
    assert "could not be used" in page.text and reader.get(page.context["link"]).status_code == 200


@pytest.mark.parametrize(
    "wrong", [{"email": "ADMINISTRATOR@library.example"}, {"email": "nina"}, {"roles": []}, {"collection": ""}]
)
def test_a_wrong_invitation_is_refused_beside_its_field(administrator, wrong):
    assert list(invite(administrator, **wrong).context["form"].errors) == list(wrong)


def test_a_link_works_until_it_expires_or_is_withdrawn(administrator, reader):
    first, second = (invite(administrator).context["link"] for _twice in range(2))
    assert (reader.get(first).status_code, reader.get(second).status_code) == (200, 200)
    Invitation.objects.update(expires_at=timezone.now())
    assert reader.get(second).status_code == 404 and "Expired" in administrator.get(reverse("collection:people")).text
    pk = Invitation.objects.latest("pk").pk
    third = confirm(administrator.post(reverse("collection:renew_invitation", args=[pk]))).context["link"]
    assert reader.get(third).status_code == 200
    confirm(administrator.post(reverse("collection:withdraw_invitation", args=[pk])))
    assert reader.get(third).status_code == 404


def test_a_curator_gives_and_takes_roles_in_their_own_collection_only(cast):
    client, outsider = cast.client("curator"), cast.user("outsider")
    client.post(reverse("collection:members", args=["vote"]), {"person": outsider.pk, "roles": ["partner"]})
    assert roles_of("outsider") == ["curator", "partner"]
    page = reverse("collection:member_roles", args=["vote", outsider.pk])
    client.post(page, {"roles": ["cataloguer"]})
    assert roles_of("outsider") == ["cataloguer", "curator"]
    confirm(client.post(page))
    assert outsider.roles.get().collection.slug == "elsewhere"


def test_a_deactivated_person_is_shut_out_at_once(administrator, cast):
    browser, program, people = cast.client("curator"), cast.api("curator"), reverse("collection:people")
    confirm(administrator.post(people, {"action": "deactivate", "id": cast.user("curator").pk}))
    assert (browser.get("/staff/").status_code, program.get("/api/v1/collections/").status_code) == (302, 401)
    assert list(administrator.get(people, {"state": "deactivated", "collection": "vote"}).context["listing"].page) == [
        cast.user("curator")
    ]
    assert list(administrator.get(people, {"state": "active"}).context["listing"].page) == [cast.user("administrator")]
    administrator.post(people, {"action": "reactivate", "id": cast.user("curator").pk})
    assert cast.client("curator").get(reverse("collection:settings", args=["vote"])).status_code == 200
    assert program.get("/api/v1/collections/").status_code == 401


@pytest.mark.parametrize("action", ["deactivate", "demote"])
def test_the_last_administrator_stays_and_a_former_ones_invitations_go(administrator, cast, action):
    own_page = reverse("collection:person", args=[cast.user("administrator").pk])
    invite(administrator)
    assert "needs an administrator" in confirm(administrator.post(own_page, {"action": action}), follow=True).text
    administrator.post(reverse("collection:person", args=[cast.user("curator").pk]), {"action": "promote"})
    confirm(administrator.post(own_page, {"action": action}))
    assert administrator.get(own_page).status_code in (302, 403) and not Invitation.objects.exists()


def test_a_program_invites_gives_roles_and_deactivates(cast, reader):
    api, new = cast.api("administrator"), {"email": "nina@library.example", "collection": "vote", "roles": ["partner"]}
    invited = api.post("/api/v1/invitations/", new, **JSON).json()
    assert invited["mailed"] is False and invited["link"] not in api.get("/api/v1/invitations/").text
    reader.post(invited["link"], ACCOUNT)
    for _twice in range(2):
        api.post("/api/v1/roles/", {"collection": "vote", "user": "nina", "name": "curator"})
    assert roles_of("nina") == ["curator", "partner"]
    (nina,) = api.get("/api/v1/people/", {"q": "nina"}).json()["results"]
    assert api.patch(f"/api/v1/people/{nina['id']}/", {"is_active": False}, **JSON).json()["is_active"] is False
    assert api.post(f"/api/v1/people/{nina['id']}/password-link/").status_code == 400


def test_a_nominator_sees_sites_but_no_notes_or_contacts(collection, cast):
    site = make.nominated_site(collection, name="Sample, Sam")
    collection.sites.update(notes="Private words")
    site.producer.contacts.create(address="private@site.example")
    pages = [site.get_absolute_url(), reverse("site_list", args=["vote"]) + "?export=csv"]
    pages += [reverse("collection:queue", args=["vote"]), reverse("export", args=["vote", "seeds"])]
    routes = ["/api/v1/sites/", f"/api/v1/sites/{site.pk}/", "/api/v1/nominations/", "/api/v1/producers/"]

    def seen_by(role):
        browser, program = cast.client(role), cast.api(role)
        return b"".join(map(make.body, [*map(browser.get, pages), *map(program.get, routes)])).decode()

    limited, whole = seen_by("nominator"), seen_by("curator")
    assert "Sample, Sam" in limited
    for secret in ("Private words", "private@site.example"):
        assert secret in whole and secret not in limited


def test_reactivating_does_not_revive_an_old_session(cast):
    browser = cast.client("nominator")
    colleague = cast.client("curator")
    for active in (False, True):
        people.set_active(cast.user("nominator"), active)
    assert browser.get("/staff/").status_code == 302
    assert colleague.get("/staff/").status_code == 200


@pytest.mark.parametrize("used", [0, 1])
def test_either_of_two_invitations_gives_the_roles_of_both(collection, cast, reader, used):
    offers = [(collection, "nominator"), (create_collection("other"), "curator")]
    administrator = cast.user("administrator")
    links = [invitations.invite("ada@library.example", administrator, collection=c, roles=[r]).link for c, r in offers]
    assert "Nominator in Test Election; Curator in Other" in reader.get(links[used]).text
    reader.post(links[used], {"username": "ada", "password1": "quite a long one", "password2": "quite a long one"})
    assert {(role.collection, role.name) for role in User.objects.get(username="ada").roles.all()} == set(offers)
    assert not Invitation.objects.exists()


def test_a_stale_form_undoes_no_colleagues_change_to_a_person(collection, cast):
    administrator, member = cast.client("administrator"), cast.user("nominator")
    details = reverse("collection:person", args=[member.pk])
    roles = reverse("collection:member_roles", args=["vote", member.pk])
    shown = {details: as_shown(administrator.get(details), "email"), roles: as_shown(administrator.get(roles), "roles")}
    User.objects.filter(pk=member.pk).update(email="new@library.example")
    people.set_roles(member, collection, ["reviewer"])
    administrator.post(details, shown[details] | {"first_name": "Ada"})
    assert "Someone else has changed this" in administrator.post(roles, shown[roles] | {"roles": ["curator"]}).text
    member.refresh_from_db()
    assert (member.first_name, member.email, member.roles.get().name) == ("Ada", "new@library.example", "reviewer")
