"""Fills a new archive with the demo, and with what the demo lacks. This runs inside it, through `gleanery shell`."""

import json
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import call_command

from access.policy.takedowns import take_down
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture, Resource
from catalog.drill.layouts import levels_of, set_layout
from catalog.fulltext.indexer import index_all
from collection.accounts.tokens import create_token
from collection.models import Collection, Site
from collection.sites.credentials import set_password
from demo.archive import SLUG, build_archive
from demo.web import fictional_web
from notification.outgoing.letters import letter_of, save_letter
from notification.responses.blankets import add_blanket
from preservation.stores.rounds import look_after_stores

PASSWORD = "a fictional password"


def fill(secrets_path):
    with fictional_web() as sites:
        build_archive(sites, print)
        call_command("crawl", sites[0].url, "--out", "elsewhere", "--delay", "0")
    call_command("import_warcs", *map(str, Path("elsewhere").glob("*.warc.gz")), collection=SLUG)
    index_all()
    look_after_stores()
    _decide(Collection.objects.get(slug=SLUG))
    set_password(Site.objects.earliest("pk"), "archivist", PASSWORD, None)
    curator = User.objects.get(username="cora")
    curator.set_password(PASSWORD)
    curator.save()
    token = create_token(User.objects.create_superuser("admin", "admin@library.example"), "Reads everything")
    Path(secrets_path).write_text(json.dumps({"token": token, "password": PASSWORD}))


def _decide(collection):
    captures = Capture.objects.filter(site__collection=collection, state="finished", is_test=False).order_by("pk")
    assert delete_captures(captures.filter(pk=captures[1].pk), "A holding page", None)
    picture = Resource.objects.filter(capture__in=captures, mime__startswith="image/").earliest("pk")
    take_down(collection, None, url=picture.url, reason="The photographer asked")
    add_blanket(collection, None, domain="council.example", answer="granted", source="A fictional agreement")
    save_letter(collection, "notice", "About your site", letter_of(collection, "notice").text)
    level = levels_of(collection)[1]
    set_layout(level, list(level.possible_facets)[:1], list(level.possible_columns)[:2], 25)
