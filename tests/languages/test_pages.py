"""A French visitor meets no English, and leaves no French behind."""

import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.core import mail
from django.test import Client
from django.urls import reverse
from django.utils.translation.trans_real import DjangoTranslation
from lxml import html

from access.models import PolicyDetails
from access.policy.permissions import set_embargo
from access.policy.rules import today
from catalog.fulltext.tasks import index_text
from collection.models import GuestNominator, Nomination, PublicForm
from collection.nominations import decisions
from collection.nominations.news import mail_nominators
from notification.responses.answers import log_contact
from preservation.erasure import orders
from preservation.tasks import look_after_stores
from research.changes.tasks import catch_up
from research.datasets.tasks import build_datasets
from research.models import Dataset
from tests.access.scene import Scene
from tests.catalog.test_readers_words import APP, REPLAY, readers_pages
from tests.support.cast import ANONYMOUS
from tests.support.content_routes import STAMP, URL
from tests.support.forms import as_shown
from tests.support.make import body
from tests.support.routes import World
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.test_permissions import ROUTES

ENGLISH = re.compile(r"\b(the|of|and|this|is|are|to|with|not|your?|for|from|November|words|days?)\b", re.IGNORECASE)
OURS = "[not(ancestor-or-self::*[@lang][1][not(starts-with(@lang, 'fr'))] | ancestor::script | ancestor::style)]"
NOMINATE = "/collections/vote/nominate/"


@pytest.fixture
def lacking(monkeypatch):
    """Collects the texts that were asked for in French, and that no catalogue has."""
    found = set()

    def watch(name):
        translate = getattr(DjangoTranslation, name)

        def watched(self, text, *more):
            if self.language() == "fr" and text not in self._catalog and (text, 0) not in self._catalog:
                found.add(text)
            return translate(self, text, *more)

        monkeypatch.setattr(DjangoTranslation, name, watched)

    watch("gettext")
    watch("ngettext")
    return found


def english_on(page, lacking):
    """Return what is English on a page, and is not marked as such."""
    if page.get("lang") != "fr":
        return ["the whole page"]
    texts = page.xpath(f"//body//text(){OURS} | //@aria-label | //@title | //@placeholder")
    texts = [re.sub(r"\S*[/@]\S*|“.*”", "", text).strip() for text in texts]
    return [text for text in texts if ENGLISH.search(text) or text in lacking]


@pytest.fixture
def scene(collection, cast):
    scene = Scene(collection, cast)
    stored_capture(scene.site, {URL: "<h1>Quagga</h1><p>Zebra okapi tapir.</p>"}, ELECTION_DAY + timedelta(40))
    PublicForm.objects.create(collection=collection, is_on=True)
    PolicyDetails.objects.update_or_create({"datasets": "everyone"}, collection=collection)
    index_text()
    catch_up()
    return scene


def test_every_public_route_is_in_french_or_is_the_same_for_everyone(collection, cast, web, french, reader, lacking):
    world = World(collection, cast, web)
    found = {}
    for route in ROUTES:
        if ANONYMOUS not in route.allowed or route.method != "get" or route.name.startswith("collection:first"):
            continue
        address = reverse(route.name, args=route.args(world))
        if address.startswith("/staff/") or route.name == "api:schema":
            continue
        response = french.get(address, route.data(world))
        if "text/html" in response.get("Content-Type", "") and response.content and not address.startswith("/api/"):
            found[route.name] = english_on(html.fromstring(response.text), lacking)
        else:
            answers = (response, reader.get(address, route.data(world)))
            one, other = (re.sub(rb"\d\d:\d\d:[\d.]+", b"", body(each)) for each in answers)
            assert one == other and not response.has_header("Content-Language"), route.name
    assert len(found) > 15
    left = "\n".join(f"{name}: {text}" for name, texts in found.items() for text in texts)
    assert not left, left


def test_no_link_leads_to_english(scene, french, french_replay, lacking):
    dataset = french.post("/collections/vote/datasets/", {"dataset": "files.csv"})["Location"]
    build_datasets()
    searches = ["q=quagga", "q=(a", "q=a&since=3/4/2026&until=x&kind=y", "q=quagga&colection=a", "q=gnu&page=9"]
    starts = [f"{APP}/", f"{APP}/nothing/", f"{APP}/%00", APP + dataset, f"{APP}/answer/wrong/"]
    starts += [f"{APP}/search/?{query}" for query in searches] + [f"{APP}/collections/?by-x=1&sort=x&q=gnu"]
    starts += [f"{APP}/sites/{scene.site.pk}/changes/phrase/?phrase=okapi", f"{APP}/search/chart/?q=okapi"]
    starts += [f"{REPLAY}/web/2002/http://missing.example/", f"{REPLAY}/web/?url=mailto:a", f"{REPLAY}/nothing"]
    pages = dict(readers_pages(french, french_replay, starts))
    without_token = Client(enforce_csrf_checks=True, **french.defaults)
    pages["expired form"] = html.fromstring(without_token.post("/takedown/").text)
    assert len(pages) > 30
    lacking -= {"Office.", "State.", "District."}  # the library's own fields, as columns of the dataset
    left = "\n".join(f"{url}: {text}" for url, page in pages.items() for text in english_on(page, lacking))
    assert not left, left
    for page in pages.values():
        numbers = page.xpath("//svg//@*[name() != 'points' and name() != 'aria-label'] | //@value | //@id | //@href")
        assert not [each for each in numbers if re.search(r"\d[,\u00a0\u202f]\d", each)]


def test_pages_stay_french_after_a_takedown_and_an_erasure(scene, french, french_replay, lacking):
    dataset = french.post("/collections/vote/datasets/", {"dataset": "text.csv"})["Location"]
    build_datasets()
    link = log_contact(scene.site, None, channel="email", address="owner@penny.example").link
    starts = [APP + dataset, link, f"{APP}/sites/{scene.site.pk}/changes/", f"{REPLAY}/web/{STAMP}/{URL}"]
    starts += [f"{APP}/records/{scene.site.record.pk}/", f"{APP}/changes/history/?url={URL}"]

    def erase():
        orders.order_erasure(orders.draft([URL], "Case 7"), None)
        look_after_stores()

    for close in (scene.take_down, erase):
        close()
        for url in starts:
            page = (french if url.startswith(APP) else french_replay).get(url).text
            assert "Quagga" not in page and not english_on(html.fromstring(page), lacking), url


def test_nothing_that_a_french_visitor_sends_in_is_stored_in_french(scene, french, french_replay, monkeypatch, lacking):
    """Every translated text gets a mark here, so that one which has no French yet would be noticed too."""
    pages = []

    def send(address, **data):
        pages.append(french.post(address, data, follow=True))
        return pages[-1].text

    def everything():
        rows = [model.objects.values_list() for model in apps.get_models() if model._meta.app_label != "sessions"]
        return str([list(each) for each in rows]) + "".join(each.subject + each.body for each in mail.outbox)

    translate = DjangoTranslation.gettext
    monkeypatch.setattr(
        DjangoTranslation,
        "gettext",
        lambda self, text: translate(self, text) + ("¤" if self.language() == "fr" and "\x04" not in text else ""),
    )
    report = re.search(r'"http://localhost:8000(/report[^"]+)', french_replay.get(f"/web/{STAMP}/{URL}").text)[1]
    assert "Merci" in send(report, kind="missing", text="A", email="a@a.example")
    request = {"name": "A", "email": "a@a.example", "reason": "A"}
    assert "pas une adresse web" in send("/takedown/", url="3.5", **request)
    assert "Merci" in send("/takedown/", url=URL, **request)
    assert "pas une adresse web" in send(NOMINATE, url="3.5")
    assert "bien reçu" in send(NOMINATE, url="new.example", reason="A")
    assert "déjà été proposé" in send(NOMINATE, url="new.example", reason="A")
    guest = GuestNominator.objects.get()
    decisions.ask(Nomination.objects.filter(guest=guest), None, "Qui ?")
    assert "de nouveau à l’étude" in send(guest.get_absolute_url(), answer="A")
    PublicForm.objects.update(most_an_hour=1)
    assert "nombre maximal" in send(NOMINATE, url="newer.example")

    send("/collections/vote/datasets/?search=q%3Dquagga%26since%3Dmars+2002", dataset="text.csv")
    build_datasets()
    dataset = Dataset.objects.get(state="finished")
    dataset.path.unlink()
    assert "plus sur le serveur" in french.get(dataset.get_absolute_url()).text

    link = log_contact(scene.site, None, channel="email", address="owner@penny.example").link
    set_embargo([scene.site.pk], None, until=today() + timedelta(9))
    scene.override(0)
    answer = as_shown(french.get(link), "comment") | {"comment": "A", "contact_email": "b@penny.example"}
    assert "Merci" in send(link, **answer | {"answer": "granted", "embargo_until": today() + timedelta(30)})
    assert "Choisissez une date" in send(link, **answer | {"answer": "granted", "embargo_until": "2001-01-01"})

    assert "The owner's embargo: until" in everything() and "From the owner's page: Public access" in everything()
    assert not re.findall(".{0,80}¤", everything())
    assert [text for page in pages for text in english_on(html.fromstring(page.text), lacking)] == []


def test_a_nominator_hears_the_decision_in_the_language_of_the_form(scene, french, reader):
    link = french.post(NOMINATE, {"url": "new.example", "your_email": "a@a.example"})["Location"]
    decisions.reject(Nomination.objects.filter(guest__isnull=False), None, "Hors sujet: oui")
    mail_nominators()
    [letter] = mail.outbox
    assert "Des nouvelles de votre proposition" in letter.subject and "Traduction automatique" in letter.body
    assert "Refusée\u00a0: Hors sujet: oui" in letter.body and "Refusée\u00a0: Hors" in french.get(link).text
    assert "Rejected: Hors sujet: oui" in reader.get(link).text
