"""The administrators' page for mail, and its API."""

from django.urls import reverse

from notification import tasks
from notification.models import Incoming
from tests.notification.connections.provider import SECRET, USER

PAGE = reverse("notification:mail")


def test_a_test_message_is_sent_and_found_in_the_mailbox(provider, cast):
    client = cast.client("administrator")
    page = client.post(PAGE, {"action": "send", "address": USER}, follow=True).text
    assert f"took the message for {USER}" in page and f"As {USER}, by OAuth" in page and SECRET not in page
    provider.imap.deliver(bytes(provider.post.delivered[0]))
    page = client.post(PAGE, {"action": "read"}, follow=True).text
    assert "INBOX holds 1 message. The newest is “[Gleanery] Test message”." in page
    assert not Incoming.objects.exists()
    tasks.read_mailbox()
    assert Incoming.objects.get().subject == "[Gleanery] Test message"


def test_an_expired_secret_shows_although_a_token_is_at_hand(provider, cast):
    api = cast.api("administrator")
    assert api.post(reverse("api:mail-check-mailbox")).json() == {"problem": ""}
    provider.tokens.answer = 401, {"error": "invalid_client", "error_description": "<b>Expired</b>"}
    client = cast.client("administrator")
    for data in ({"action": "read"}, {"action": "send", "address": "tester@library.example"}):
        page = client.post(PAGE, data, follow=True).text
        assert "GLEANERY_MAIL_CLIENT_SECRET" in page and "&lt;b&gt;Expired" in page
    assert 'value="tester@library.example"' in page
    answer = api.post(reverse("api:mail-test-message"), {"address": "tester@library.example"}).json()
    assert "GLEANERY_MAIL_CLIENT_SECRET" in answer["problem"] and not provider.post.delivered


def test_a_refused_address_is_told_from_a_refused_sender(provider, cast):
    for reply, words in (("550 5.1.1 No such user", "refuses that address"), ("554 Relay denied", "GLEANERY_CONTACT")):
        provider.post.replies["tester@library.example"] = reply
        page = cast.client("administrator").post(PAGE, {"action": "send", "address": "tester@library.example"})
        assert words in page.text and reply in page.text


def test_without_servers_the_page_says_what_to_set(cast):
    page = cast.client("administrator").post(PAGE, {"action": "read"}, follow=True).text
    assert "set EMAIL_URL" in page and "Set IMAP_URL" in page
