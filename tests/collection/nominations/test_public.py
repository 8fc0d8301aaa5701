from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db.models import F
from django.utils import timezone

from collection.models import Nomination, PublicForm, PublicSubmission, Site
from collection.nominations import decisions
from collection.nominations.news import mail_nominators
from tests.support import make

FORM = "/collections/vote/nominate/"


@pytest.fixture
def form(collection):
    return PublicForm.objects.create(collection=collection, is_on=True, most_an_hour=2, most_a_day=5)


def test_the_form_exists_only_while_it_is_switched_on(cast, reader):
    switch, limits = "/staff/collections/vote/settings/public-form/", {"most_an_hour": 5, "most_a_day": 9}
    assert reader.get(FORM).status_code == 404
    cast.client("curator").post(switch, limits | {"is_on": "on", "introduction": "Local sites, please"})
    assert "Local sites, please" in reader.get(FORM).text
    cast.client("curator").post(switch, limits)
    assert reader.post(FORM, {"url": "quill.example"}).status_code == 404


def test_a_closed_collection_says_so(collection, form, reader):
    collection.closed_at = timezone.now()
    collection.save()
    assert "is closed" in reader.post(FORM, {"url": "quill.example"}).text
    assert not Site.objects.exists()


def test_a_visitor_answers_a_question_by_their_link_and_the_site_is_never_contacted(form, reader, web, mailoutbox):
    server = web()
    link = reader.post(FORM, {"url": server.url(), "your_name": "Fran", "your_email": "fran@home.example"}).url
    assert Site.objects.get().events.get().text == "Nominated through the public form, by Fran"
    decisions.ask(Nomination.objects.all(), None, "Whose is it?")
    mail_nominators()
    (mail,) = mailoutbox
    assert mail.to == ["fran@home.example"] and "Whose is it?" in mail.body and link in mail.body
    assert "Whose is it?" in reader.get(link).text
    reader.post(link, {"answer": "Mine"})
    assert Nomination.objects.get().state == "pending" and not server.log
    assert reader.get(link[:-2] + "/").status_code == 404


def test_only_deciders_see_a_visitors_address(form, reader, cast):
    reader.post(FORM, {"url": "quill.example", "your_email": "fran@home.example"})
    page = Nomination.objects.get().get_absolute_url()
    assert ["fran@" in cast.client(who).get(page).text for who in ("curator", "cataloguer")] == [True, False]
    assert "quill.example" not in cast.client("curator").get("/staff/collections/vote/nominations/?public=no").text
    assert "quill.example" in cast.client("curator").get("/staff/collections/vote/nominations/?public=yes").text


def test_a_duplicate_keeps_its_reason_and_reveals_nothing_of_the_site(collection, form, reader):
    site = make.nominated_site(collection, "http://quill.example/", "Secret name")
    page = reader.post(FORM, {"url": "www.quill.example", "reason": "It closes on Friday"}, follow=True).text
    assert "nominated before" in page and "will not hear from us" in page and "Secret name" not in page
    assert "It closes on Friday" in site.events.get(kind="seconded").text


def test_the_limits_hold_for_a_visitor_and_for_everyone(form, reader):
    def send(number, address):
        return reader.post(FORM, {"url": f"site{number}.example", "reason": "Typed"}, REMOTE_ADDR=address)

    assert [send(n, f"2001:db8::{n}").status_code for n in range(3)] == [302, 302, 429]
    assert "Typed" in send(3, "2001:db8::3").text
    assert send(4, "192.0.2.1").status_code == 302
    PublicSubmission.objects.update(at=F("at") - timedelta(hours=2))
    assert [send(n, f"192.0.2.{n}").status_code for n in range(5, 8)] == [302, 302, 429]
    PublicSubmission.objects.update(at=F("at") - timedelta(days=1))
    assert send(8, "2001:db8::1").status_code == 302
    assert (Site.objects.count(), PublicSubmission.objects.count()) == (6, 1)


@pytest.mark.parametrize(("proxies", "last"), [([], 429), ([ip_network("127.0.0.1")], 302)])
def test_visitors_are_told_apart_only_by_a_trusted_proxy(form, reader, settings, proxies, last):
    settings.TRUSTED_PROXIES = proxies
    sent = [reader.post(FORM, {"url": f"s{n}.example"}, HTTP_X_FORWARDED_FOR=f"192.0.2.{n}") for n in range(3)]
    assert sent[-1].status_code == last
