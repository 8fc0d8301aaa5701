"""Sending and reading mail by XOAUTH2."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from collection.models import Contact
from core import mail_oauth
from core.mail import send_to_each
from core.mail_oauth_settings import read_settings
from core.server_connections import ServerError
from notification import tasks
from notification.mail_checks import check_mailbox, check_sending
from notification.models import MailLink, Notice
from notification.outgoing.sender import send_due
from tests.notification.connections.provider import ACCOUNT, SECRET, USER
from tests.notification.servers import delivery_report
from tests.notification.steps import notify, owned_site
from tests.support.servers import free_port

FIRST = "the-first-refresh-token"
OUTLOOK = "https://outlook.office.com/"
PERMISSIONS = ("SMTP.Send", "IMAP.AccessAsUser.All")


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


@pytest.mark.parametrize(
    ("name", "way", "scopes"),
    [
        ("microsoft", "secret", ["https://outlook.office365.com/.default"]),
        (
            "microsoft",
            "refresh",
            [f"{OUTLOOK}{each} offline_access" for each in PERMISSIONS],
        ),
        ("google", "refresh", [None]),
        ("google", "key", [None]),
    ],
)
def test_a_notice_goes_out_and_its_bounce_is_read(provider, opt_out, settings, name, way, scopes):
    changes = {"secret": {}, "refresh": {"REFRESH_TOKEN": FIRST}, "key": {"KEY_FILE": provider.key_file}}[way]
    settings.MAIL_OAUTH = read_settings(provider.variables(name, **changes))
    owned_site(opt_out, "a.example", "gone@a.example", "penny@a.example")
    notify(opt_out)
    provider.imap.deliver(delivery_report(provider.post.delivered[0], "gone@a.example"))
    tasks.read_mailbox()
    send_due()
    assert provider.post.recipients == ["gone@a.example", "penny@a.example"]
    assert [request.get("scope") for request in provider.tokens.requests] == scopes  # tokens are used again
    if way == "key":
        claims = provider.tokens.requests[0]["claims"]
        wanted = {"iss": ACCOUNT, "sub": USER, "aud": provider.tokens.url, "scope": "https://mail.google.com/"}
        assert claims.items() >= wanted.items() and 0 < claims["exp"] - claims["iat"] <= 3600


def test_a_round_outlasts_its_tokens_and_a_restart(provider, opt_out, settings):
    settings.MAIL_OAUTH = read_settings(provider.variables(REFRESH_TOKEN=FIRST))
    settings.MAIL_PER_MINUTE = 1
    for name in "abcde":
        owned_site(opt_out, f"{name}.example", f"owner@{name}.example")
    notify(opt_out)
    asked = []
    for minutes, event in (
        (2, None),
        (57, None),  # the token is still good, but not for long
        (59, provider.tokens.ends.clear),
        (61, mail_oauth.forget_tokens),
    ):
        if event:
            event()
        with later(minutes=minutes):
            send_due()
        asked.append(len(provider.tokens.requests))
    assert asked == [1, 2, 3, 4]
    assert sorted(provider.post.recipients) == [f"owner@{name}.example" for name in "abcde"]
    assert provider.tokens.refresh_token not in (settings.DATA_DIR / mail_oauth.KEPT_TOKEN).read_text()


def test_a_new_refresh_token_in_the_settings_replaces_the_kept_one(provider, settings):
    settings.MAIL_OAUTH = read_settings(provider.variables(REFRESH_TOKEN=FIRST))
    check_sending()
    provider.tokens.refresh_token = "given-by-hand"
    with pytest.raises(ServerError, match="GLEANERY_MAIL_REFRESH_TOKEN has expired"):
        check_mailbox()
    settings.MAIL_OAUTH = read_settings(provider.variables(REFRESH_TOKEN="given-by-hand"))
    assert check_mailbox().messages == 0


EXPIRED = {
    "error": "invalid_client",
    "error_description": "AADSTS7000222: The client secret keys are expired.",
}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, EXPIRED), "GLEANERY_MAIL_CLIENT_SECRET has expired"),
        ((503, "<h1>Mailbox does not exist</h1>"), r"not working \(status 503\).*GLEANERY_MAIL_TOKEN_URL"),
        ((200, "<h1>Welcome</h1>"), "holds no token. Check GLEANERY_MAIL_TOKEN_URL"),
        ((200, ["odd"]), "holds no token"),
        ((200, {"access_token": 5}), "holds no token"),
        ((200, {"access_token": "forged", "expires_in": 60}), f"refuses the token for {USER}. Check that user in"),
        (None, "cannot be reached.*GLEANERY_MAIL_OAUTH"),
    ],
)
def test_a_failed_sign_in_names_the_setting_and_costs_no_notice(provider, opt_out, settings, answer, words):
    working = settings.MAIL_OAUTH
    provider.tokens.answer = answer
    if not answer:
        settings.MAIL_OAUTH = read_settings(provider.variables(TOKEN_URL=f"http://127.0.0.1:{free_port()}/"))
    owned_site(opt_out, "a.example", "penny@a.example")
    notify(opt_out)
    tasks.read_mailbox()
    assert MailLink.objects.filter(trouble__regex=words).count() == 2
    assert list(Notice.objects.values_list("state", "deferrals", "refused_at")) == [("queued", 0, None)]
    assert not send_to_each(["staff@library.example"], "Hello", "")
    provider.tokens.answer = None
    settings.MAIL_OAUTH = working
    send_due()
    tasks.read_mailbox()
    assert provider.post.recipients == ["penny@a.example"] and not MailLink.objects.exclude(trouble="")


@pytest.mark.parametrize(
    "reply",
    [
        "535 5.7.8 The account is disabled",
        "430 4.2.0 STOREDRV; mailbox logon failure",
        "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException",
    ],
)
def test_a_fault_of_our_own_mailbox_is_not_the_owners(provider, opt_out, reply):
    owned_site(opt_out, "a.example", "penny@a.example")
    provider.post.replies["penny@a.example"] = reply
    notify(opt_out)
    assert Notice.objects.get().state == "queued" and not Contact.objects.filter(works=False)
    provider.post.replies.clear()
    with later(minutes=5):
        send_due()
    assert provider.post.recipients == ["penny@a.example"]


def test_no_message_repeats_a_secret(provider, settings):
    settings.MAIL_OAUTH = read_settings(provider.variables(CLIENT_SECRET="hunter2"))
    with pytest.raises(ServerError, match=r"GLEANERY_MAIL_CLIENT_SECRET.*Not …"):
        check_sending()
    assert "hunter2" not in repr(settings.MAIL_OAUTH)


def test_no_token_travels_in_the_clear(provider):
    server = mail_oauth.Server("EMAIL_URL", "mail.example", 25)
    with pytest.raises(ServerError, match=r"Begin EMAIL_URL with smtp\+tls://"):
        mail_oauth.sign_in(server, USER, pytest.fail, is_encrypted=False)


def given(**values):
    return read_settings({f"GLEANERY_MAIL_{name}": value for name, value in values.items()})


def test_the_providers_addresses_are_known():
    client = {"CLIENT_ID": "id", "CLIENT_SECRET": SECRET}
    microsoft = given(OAUTH=" Microsoft", TENANT='"library.example"', **client)
    assert microsoft.token_url == "https://login.microsoftonline.com/library.example/oauth2/v2.0/token"
    assert given(OAUTH="google", REFRESH_TOKEN="r", **client).token_url == "https://oauth2.googleapis.com/token"
    assert given() is None


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"CLIENT_ID": "id"}, "OAUTH must be"),
        ({"OAUTH": "microsoft"}, "TENANT"),
        ({"OAUTH": "microsoft", "TENANT": "t", "CLIENT_ID": "id"}, "CLIENT_SECRET"),
        ({"OAUTH": "google", "CLIENT_ID": "id"}, "REFRESH_TOKEN"),
        ({"OAUTH": "google", "KEY_FILE": "/nowhere"}, "KEY_FILE names cannot be read"),
        ({"OAUTH": "google", "KEY_FILE": __file__}, "KEY_FILE must name the JSON key"),
        ({"OAUTH": "other", "TOKEN_URL": "http://tokens.example/"}, "TOKEN_URL must be the https"),
    ],
)
def test_wrong_settings_are_named(values, named):
    with pytest.raises(ValueError, match=f"GLEANERY_MAIL_{named}"):
        given(**values)
