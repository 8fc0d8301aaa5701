from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.urls import reverse
from django.utils import timezone

from collection.accounts import second_factor
from collection.accounts.passwords import reset_link
from collection.models import SecondFactor
from collection.signals import sign_in_refused
from tests.collection.accounts.signing_in import (
    CODE,
    NEW,
    PASSWORD,
    app_from,
    give_factor,
    next_code,
    sign_in,
    visitor,
    who,
)

OWN, SETTINGS = reverse("collection:second_factor"), reverse("collection:sign_in_settings")


def with_code(code, password=PASSWORD, **headers):
    client = visitor()
    sign_in(client, password=password)
    return client, client.post(CODE, {"code": code}, **headers)


def test_setting_up_needs_the_password_and_a_code_and_stores_no_secret_in_the_clear(curator, cast):
    here, there = cast.client("curator"), cast.client("curator")
    app = app_from(here.get(OWN).text)
    assert app.secret not in str([session.get_decoded() for session in Session.objects.all()])
    assert "not your password" in here.post(OWN, {"code": app.now(), "password": "wrong"}).text
    assert "not right" in here.post(OWN, {"code": "12345", "password": PASSWORD}).text
    page = here.post(OWN, {"code": app.now(), "password": PASSWORD})
    codes = page.context["codes"]
    stored = str(list(SecondFactor.objects.values()))
    assert len(set(codes)) == 10 and "no-store" in page["Cache-Control"]
    assert not any(secret in stored for secret in (app.secret, codes[0], codes[0].replace("-", "")))
    assert (who(here), who(there)) == ("curator", None)
    assert who(with_code(next_code(app))[0]) == "curator"


@pytest.mark.both_databases
def test_each_code_works_once_however_it_is_typed(curator):
    app, codes = give_factor(curator)
    code = app.now()
    assert who(with_code(f" {code[:3]} {code[3:]}")[0]) and "has been used" in with_code(code)[1].text
    assert who(with_code(codes[3].upper().replace("-", " "))[0]) and not who(with_code(codes[3])[0])
    assert "not right" in with_code("é\N{SNOWMAN}")[1].text


def test_the_code_leads_on_to_the_page_that_was_asked_for(curator, reader):
    app, _codes = give_factor(curator)
    sign_in(reader, page=reverse("collection:sign_in") + "?next=/staff/tokens/")
    assert reader.post(CODE, {"code": app.now()})["Location"] == "/staff/tokens/"


def test_wrong_codes_lock_the_account_from_everywhere_for_longer_and_longer(curator, reader):
    _app, codes = give_factor(curator)
    refused = []

    def note(username, **signal):
        refused.append(username)

    sign_in_refused.connect(note)
    answers = [with_code("0", REMOTE_ADDR=f"127.0.0.{number}")[1].status_code for number in range(1, 6)]
    assert answers == [200, 200, 200, 200, 429] and refused == ["curator"] * 5
    curator.refresh_from_db()
    reader.post(reader.get(reset_link(curator))["Location"], {"new_password1": NEW, "new_password2": NEW})
    assert reader.post(CODE, {"code": codes[0]}).status_code == 429
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert "30 minutes" in with_code("0", NEW)[1].text
    with time_machine.travel(timezone.now() + timedelta(minutes=47)):
        assert who(with_code(codes[0], NEW)[0]) and SecondFactor.objects.get().failures == 0


def test_after_the_secret_key_has_changed_recovery_codes_still_work(curator, settings):
    app, codes = give_factor(curator)
    settings.SECRET_KEY = "another"
    assert "GLEANERY_SECRET_KEY" in with_code(app.now())[1].text and who(with_code(codes[0])[0])


def test_renewing_the_recovery_codes_and_removing_the_factor_take_a_code(curator):
    app, old = give_factor(curator)
    client, _page = with_code(old[0])
    assert "9 recovery codes left" in client.get(OWN).text
    assert "not right" in client.post(OWN, {"action": "remove", "code": "0"}).text
    new = client.post(OWN, {"action": "renew", "code": app.now()}).context["codes"]
    assert not who(with_code(old[1])[0])
    client.post(OWN, {"action": "remove", "code": new[0]})
    assert who(client) and not SecondFactor.objects.exists()


def test_removing_a_required_factor_signs_out(curator):
    _app, codes = give_factor(curator)
    second_factor.set_required(True)
    client, _page = with_code(codes[0])
    assert "is removed" in client.post(OWN, {"action": "remove", "code": codes[1]}, follow=True).text
    assert not who(client)


def test_requiring_it_signs_out_those_who_have_none_and_spares_tokens(curator, cast):
    _app, codes = give_factor(curator)
    ready, _page = with_code(codes[0])
    administrator, reviewer, api = cast.client("administrator"), cast.client("reviewer"), cast.api("administrator")
    assert "now needs a second factor" in administrator.post(SETTINGS, {"action": "require"}, follow=True).text
    assert (who(ready), who(administrator), who(reviewer)) == ("curator", None, None)
    policy = reverse("api:sign-in-policy")
    assert api.get(policy).json() == {"requires_second_factor": True}
    api.put(policy, {"requires_second_factor": False}, content_type="application/json")
    assert not second_factor.is_required()


@pytest.mark.both_databases
def test_an_administrator_resets_a_lost_factor(curator, cast, reader):
    _app, codes = give_factor(curator)
    on_the_phone, _page = with_code(codes[0])
    api = cast.api("administrator")
    before = api.get(reverse("api:person-detail", args=[curator.pk])).json()
    after = api.post(reverse("api:person-reset-second-factor", args=[curator.pk])).json()
    assert before["has_second_factor"] and not after["has_second_factor"] and after["changed_at"] > before["changed_at"]
    sign_in(reader)
    assert (who(on_the_phone), who(reader)) == (None, "curator")
