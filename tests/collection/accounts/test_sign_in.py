"""The first administrator, signing in, passwords and tokens."""

import re
from datetime import timedelta
from ipaddress import ip_network

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.urls import reverse

from collection.accounts.first_administrator import first_administrator_token
from collection.accounts.passwords import reset_link
from collection.accounts.people import set_active
from collection.models import Role
from tests.collection.accounts.signing_in import NEW, PASSWORD

FORGOTTEN = reverse("collection:forgotten_password")


def sign_in(client, name="curator", password=PASSWORD):
    return client.post(reverse("collection:sign_in"), {"username": name, "password": password}).status_code


def follow_reset(client, link):
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], {"new_password1": NEW, "new_password2": NEW}, follow=True)


def test_the_first_administrators_link_works_once(reader):
    link = reverse("collection:first_administrator", args=[first_administrator_token()])
    assert reader.get(link[:-3] + "/").status_code == 404
    assert "too short" in reader.post(link, {"username": "first", "password1": "x", "password2": "x"}).text
    page = reader.post(link, {"username": "first", "password1": PASSWORD, "password2": PASSWORD}, follow=True)
    assert "Archive your first pages" in page.text and User.objects.get().is_superuser
    assert reader.get(link).status_code == 404 and first_administrator_token() is None


@pytest.mark.parametrize("name", ["curator", " Curator ", "CURATOR@library.example"])
def test_people_sign_in_by_name_or_address(curator, reader, name):
    assert sign_in(reader, name) == 302


def test_an_address_that_two_accounts_share_names_neither(curator, reader):
    User.objects.create_user("twin", curator.email, PASSWORD)
    assert (sign_in(reader, curator.email), sign_in(reader, "twin")) == (200, 302)


def test_wrong_passwords_pause_one_account_for_a_while(curator, reader):
    User.objects.create_user("colleague", password=PASSWORD)
    names = ["curator", "Curator", curator.email, "CURATOR", "curator"]
    assert [sign_in(reader, name, "wrong") for name in names] == [200, 200, 200, 200, 429]
    assert (sign_in(reader), sign_in(reader, "colleague")) == (429, 302)
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in(reader) == 302


def test_behind_a_trusted_proxy_a_stranger_cannot_pause_someone_else(curator, reader, settings):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    reader.defaults["HTTP_X_FORWARDED_FOR"] = "192.0.2.1"
    assert [sign_in(reader, password="wrong") for _try in range(5)][-1] == 429
    reader.defaults["HTTP_X_FORWARDED_FOR"] = "192.0.2.2"
    assert sign_in(reader) == 302


def test_a_mailed_link_sets_a_password_once_and_ends_the_pause(curator, cast, reader, mailbox):
    for _try in range(5):
        sign_in(reader, password="wrong")
    answers = [reader.post(FORGOTTEN, {"name": name}).text for name in ("nobody", curator.email, "curator")]
    assert len(set(answers)) == 1 and [message["To"] for message in mailbox] == [curator.email]
    link = re.search(r"http\S+", mailbox[0].get_content())[0]
    assert "Your new password is set" in follow_reset(reader, link).text
    assert sign_in(cast.client("anonymous"), password=NEW) == 302
    assert "no longer works" in cast.client("anonymous").get(link, follow=True).text


def test_without_mail_the_page_says_so_and_an_administrator_hands_over_a_link(curator, cast, reader, mailoutbox):
    assert "Mail is not set up" in reader.post(FORGOTTEN, {"name": "curator"}).text and not mailoutbox
    page = cast.client("administrator").post(reverse("collection:person", args=[curator.pk]), {"action": "link"})
    assert "Your new password is set" in follow_reset(reader, page.context["link"]).text


def test_a_deactivated_persons_link_is_dead(curator, reader):
    link = reset_link(curator)
    set_active(curator, False)
    assert "no longer works" in follow_reset(reader, link).text


def test_changing_a_password_signs_out_other_browsers(curator, cast):
    here, there = cast.client("curator"), cast.client("curator")
    page, data = reverse("collection:change_password"), {"new_password1": NEW, "new_password2": NEW}
    assert here.post(page, data | {"old_password": "wrong"}).status_code == 200
    here.post(page, data | {"old_password": PASSWORD})
    assert (here.get("/staff/").status_code, there.get("/staff/").status_code) == (200, 302)


def test_a_new_address_needs_the_password_and_must_be_free(curator, cast):
    client, page = cast.client("curator"), reverse("collection:account")
    data = {"username": "curator", "email": "new@library.example", "current_password": PASSWORD}
    assert "current password" in client.post(page, data | {"current_password": ""}).text
    assert "Another account has" in client.post(page, data | {"email": cast.user("partner").email.upper()}).text
    client.post(page, data)
    assert User.objects.get(pk=curator.pk).email == "new@library.example"


@pytest.mark.parametrize("role", Role.Name.values)
def test_every_role_lands_on_a_way_to_its_work(cast, role):
    client = cast.client(role)
    home = client.get("/staff/")
    (start,) = home.context["starts"]
    assert start.href in home.text and client.get(start.href).status_code == 200
