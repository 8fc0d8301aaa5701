"""Fills a new archive with the demo, and with what the demo lacks. This runs inside it, through `gleanery shell`."""

import json
from pathlib import Path

import pyotp
from django.contrib.auth.models import User
from django.core.management import call_command

from access.policy.takedowns import take_down
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture, Resource
from catalog.drill.layouts import levels_of, set_layout
from catalog.fulltext.indexer import index_all
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from collection.accounts import second_factor
from collection.accounts.tokens import create_token
from collection.models import Collection, FooterPage, Site
from collection.sites.credentials import set_password
from demo.archive import SLUG, build_archive
from demo.web import fictional_web
from notification.outgoing.letters import letter_of, save_letter
from notification.responses.blankets import add_blanket
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from research.datasets.orders import request_dataset
from research.datasets.subjects import Subject
from research.datasets.tasks import build_datasets
from webhooks.actions import add_webhook

PASSWORD = "a fictional password"


def fill(secrets_path):
    with fictional_web() as sites:
        build_archive(sites, print)
        call_command("crawl", sites[0].url, "--out", "elsewhere", "--delay", "0")
    call_command("import_warcs", *map(str, Path("elsewhere").glob("*.warc.gz")), collection=SLUG)
    orders.order_erasure(orders.draft([sites[1].url + "news.html"], "A fictional court order"), None)
    look_after_stores()
    index_all()
    _decide(Collection.objects.get(slug=SLUG))
    _describe()
    request_dataset(Subject([Collection.objects.get(slug=SLUG)]), "text", "csv", User.objects.get(username="cora"))
    build_datasets()
    _administer()
    set_password(Site.objects.earliest("pk"), "archivist", PASSWORD, None)
    curator = User.objects.get(username="cora")
    curator.set_password(PASSWORD)
    curator.save()
    token = create_token(User.objects.create_superuser("admin", "admin@library.example"), "Reads everything")
    Path(secrets_path).write_text(json.dumps({"token": token, "password": PASSWORD}))


def _describe():
    values = {"rights": "Fictional, and free to use.", "notes": ["A fictional note."], "identifiers": ["WA-1"]}
    edit_record(Record.objects.earliest("pk"), Edit(values | {"finding_aid": "https://library.example/aid"}), None)


def _administer():
    """This comes last, so that nothing waits to be sent to the webhook."""
    FooterPage.objects.create(kind=FooterPage.Kind.PRIVACY, text="We keep no record of what you read.")
    user, secret = User.objects.create_user("careful"), second_factor.new_sealed_secret()
    code = pyotp.TOTP(second_factor.offer(user, secret).key.replace(" ", "")).now()
    second_factor.set_up(user, secret, code, session_key=None)
    add_webhook("The catalogue", "https://catalogue.library.example/hook", ["record.published"])


def _decide(collection):
    captures = Capture.objects.filter(site__collection=collection, state="finished", is_test=False).order_by("pk")
    assert delete_captures(captures.filter(pk=captures[1].pk), "A holding page", None)
    picture = Resource.objects.filter(capture__in=captures, mime__startswith="image/").earliest("pk")
    take_down(collection, None, url=picture.url, reason="The photographer asked")
    add_blanket(collection, None, domain="council.example", answer="granted", source="A fictional agreement")
    save_letter(collection, "notice", "About your site", letter_of(collection, "notice").text)
    save_letter(collection, "notice", "Votre site", letter_of(collection, "notice", "fr").text, "fr")
    level = levels_of(collection)[1]
    set_layout(level, list(level.possible_facets)[:1], list(level.possible_columns)[:2], 25)
