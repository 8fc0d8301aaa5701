"""Every way in, against everything that can bar it."""

import base64
import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from collection.accounts import second_factor
from collection.accounts.first_administrator import first_administrator_token
from collection.accounts.invitations import invite
from collection.accounts.passwords import reset_link
from collection.accounts.people import set_active
from collection.accounts.sessions import WAY, Way
from collection.accounts.sign_in_links import sign_in_link
from collection.models import AuditEntry, Identity
from tests.collection.accounts.signing_in import (
    CODE,
    FIRST_TIME,
    NEW,
    PASSWORD,
    allow_nothing_else,
    app_from,
    give_factor,
    sign_in,
    visitor,
    who,
)
from tests.support.forms import confirm
from tests.support.needs import ROOT

ACCOUNT = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}

# Each of these goes as far as its last press, and returns that, so that a bar can come down in between.


def by_password(client, user, provider):
    return lambda: sign_in(client)


def by_invitation(client, user, provider):
    link = invite("new@library.example", user, is_administrator=True).link
    return lambda: client.post(link, ACCOUNT)


def by_password_link(client, user, provider):
    page = client.get(reset_link(user))["Location"]
    return lambda: client.post(page, {"new_password1": NEW, "new_password2": NEW})


def as_first_administrator(client, user, provider):
    link = reverse("collection:first_administrator", args=[first_administrator_token()])
    return lambda: client.post(link, ACCOUNT)


def by_provider(client, user, provider):
    Identity.objects.create(user=user, issuer=provider.url, subject="curator")
    return lambda: provider.sign_in(client, "curator")


def joining_by_password(client, user, provider):
    provider.sign_in(client, "curator")
    return lambda: sign_in(client, page=FIRST_TIME)


def joining_by_link(client, user, provider):
    page = client.get(reset_link(user))["Location"]
    provider.sign_in(client, "curator", page)
    return lambda: client.post(page, {"action": "sign-on"})


def by_command_line(client, user, provider):
    link = sign_in_link(user)
    return lambda: client.post(link)


WAYS = {
    Way.PASSWORD: by_password,
    Way.INVITATION: by_invitation,
    Way.PASSWORD_LINK: by_password_link,
    Way.FIRST_ADMINISTRATOR: as_first_administrator,
    Way.PROVIDER: by_provider,
    Way.JOINING_BY_PASSWORD: joining_by_password,
    Way.JOINING_BY_LINK: joining_by_link,
    Way.COMMAND_LINE: by_command_line,
}
NEW_ACCOUNTS = {Way.INVITATION, Way.FIRST_ADMINISTRATOR}
BY_PASSWORD = {Way.PASSWORD, Way.PASSWORD_LINK, *NEW_ACCOUNTS}
OLD_ACCOUNTS = [way for way in WAYS if way not in NEW_ACCOUNTS]


@pytest.fixture
def press(way, reader, curator, provider):
    return WAYS[way](reader, curator, provider)


def test_these_are_all_the_ways_in():
    apps = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name not in ("tests", "benchmarks")]
    signs_in = re.compile(
        r"contrib\.auth import .*\b(login|authenticate)\b|auth\.login|reset_login|BasicAuthentication"
    )
    found = [path.name for app in apps for path in app.rglob("*.py") if signs_in.search(path.read_text())]
    assert sorted(found) == ["authentication.py", "gate.py"] and set(WAYS) == set(Way)


@pytest.mark.parametrize("way", WAYS)
def test_each_way_leads_in(way, press, reader):
    press()
    assert who(reader) == ("newcomer" if way in NEW_ACCOUNTS else "curator") and reader.session[WAY] == way


@pytest.mark.parametrize("way", OLD_ACCOUNTS)
def test_none_admits_a_deactivated_person(way, press, reader, curator):
    set_active(curator, False)
    press()
    assert WAY not in reader.session and not who(reader)


@pytest.mark.parametrize("way", OLD_ACCOUNTS)
def test_only_a_link_ends_the_lock_out(way, press, reader):
    for _try in range(5):
        sign_in(visitor(), password="wrong")
    press()
    assert bool(who(reader)) == (way in (Way.PASSWORD_LINK, Way.JOINING_BY_LINK, Way.COMMAND_LINE))


@pytest.mark.parametrize("way", [way for way in OLD_ACCOUNTS if way not in (Way.PROVIDER, Way.COMMAND_LINE)])
def test_a_second_factor_is_asked_for(way, press, reader, curator):
    app, _codes = give_factor(curator)
    assert press()["Location"] == CODE and not who(reader) and not Identity.objects.exists()
    assert reader.get(reverse("collection:tokens")).status_code == 302
    reader.post(CODE, {"code": app.now()})
    assert who(reader) == "curator"


@pytest.mark.parametrize("way", WAYS)
def test_a_required_second_factor_is_set_up_before_a_password_leads_in(way, press, reader):
    second_factor.set_required(True)
    press()
    if way in BY_PASSWORD:
        assert not who(reader)
        assert "recovery codes" in reader.post(CODE, {"code": app_from(reader.get(CODE).text).now()}).text
    assert who(reader)
    assert not AuditEntry.objects.filter(by="visitor").exclude(kind=AuditEntry.Kind.FAILURE).values("action")


@pytest.mark.parametrize("way", WAYS)
def test_the_provider_can_be_the_only_way(way, press, reader, curator, settings):
    allow_nothing_else(settings)
    press()
    assert (WAY in reader.session) == bool(who(reader)) == (way not in BY_PASSWORD)
    assert User.objects.count() == 1 and not User.objects.get().check_password(NEW)


@pytest.mark.parametrize("way", [Way.PASSWORD, Way.PROVIDER])
def test_allowing_nothing_else_ends_sessions_by_password_and_no_token(way, press, reader, cast, settings):
    press()
    api = cast.api("curator")
    allow_nothing_else(settings)
    assert bool(who(reader)) == (way == Way.PROVIDER)
    assert api.get(reverse("api:collection-list")).status_code == 200


def test_where_passwords_are_barred_one_does_not_connect_a_stranger(curator, reader, provider, settings):
    allow_nothing_else(settings)
    assert "password" not in reader.get(reverse("collection:sign_in")).text.lower()
    provider.sign_in(reader, "stranger")
    assert sign_in(reader, page=FIRST_TIME).status_code == 403 and not who(reader)


@pytest.mark.parametrize("bar", ["deactivation", "a new password", "nothing else", "time"])
def test_what_happens_while_a_code_is_awaited_counts(bar, curator, reader, provider, settings):
    _app, codes = give_factor(curator)
    sign_in(reader)
    if bar == "deactivation":
        set_active(curator, False)
    elif bar == "a new password":
        curator.set_password(NEW)
        curator.save()
    elif bar == "nothing else":
        allow_nothing_else(settings)
    with time_machine.travel(timezone.now() + timedelta(minutes=31 if bar == "time" else 0)):
        reader.post(CODE, {"code": codes[0]})
    assert WAY not in reader.session


def with_password(password=PASSWORD):
    return {"authorization": "Basic " + base64.b64encode(f"curator:{password}".encode()).decode()}


def test_the_api_takes_no_password_and_no_session(curator, cast, reader):
    assert reader.get(reverse("api:site-list"), headers=with_password()).status_code == 401
    assert cast.client("curator").get(reverse("api:site-list")).status_code == 401


@pytest.mark.parametrize("bar", ["deactivation", "lock-out", "a second factor", "a required one", "nothing else"])
def test_wasapi_takes_a_password_only_where_that_alone_signs_in(bar, curator, cast, reader, provider, settings):
    files = "/wasapi/v1/webdata"
    api = cast.api("curator")
    assert reader.get(files, headers=with_password()).status_code == 200
    if bar == "deactivation":
        set_active(curator, False)
    elif bar == "lock-out":
        for _try in range(5):
            reader.get(files, headers=with_password("wrong"))
    elif bar == "a second factor":
        give_factor(curator)
        sign_in(reader)
        assert reader.get(files).status_code == 401
    elif bar == "a required one":
        second_factor.set_required(True)
    else:
        allow_nothing_else(settings)
    assert reader.get(files, headers=with_password()).status_code in (403, 429)
    assert (api.get(files).status_code == 200) == (bar != "deactivation")


def printed_link(capsys, *arguments):
    call_command("sign_in_link", *arguments)
    return capsys.readouterr().out.split()[-1]


def test_the_command_line_gets_an_administrator_back_in_whatever_is_wrong(curator, reader, provider, settings, capsys):
    give_factor(curator)
    second_factor.set_required(True)
    set_active(curator, False)
    allow_nothing_else(settings)
    with pytest.raises(CommandError, match="deactivated"):
        call_command("sign_in_link", "curator")
    link = printed_link(capsys, "Curator@library.example", "--administrator")
    assert reader.get(link).status_code == 200 and not who(reader)
    reader.post(link)
    assert visitor().post(link).status_code == 404
    confirm(reader.post(reverse("collection:person", args=[curator.pk]), {"action": "reset"}))
    assert reader.get(reverse("collection:people")).status_code == 200 and not second_factor.factor_of(curator)
    with pytest.raises(CommandError, match="The administrators are: curator"):
        call_command("sign_in_link", "nobody")


def test_a_link_from_the_command_line_soon_expires(curator, reader, capsys):
    link = printed_link(capsys, "curator")
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert reader.post(link).status_code == 404
