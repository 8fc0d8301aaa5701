"""Routes that can reveal archived content.

Each tests/APP/content_routes*.py lists its own as REVEALS. tests/access/policy/test_decision.py tries them all,
as every kind of viewer and in every state of access, on one capture whose entry page is URL and holds WORD.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.test import Client

from access.models import UnlistedLink
from acquisition.models import Capture
from tests.support.make import body
from tests.support.stored import ELECTION_DAY

URL, WORD, STAMP = "http://penny.example/", "Quagga", f"{ELECTION_DAY:%Y%m%d%H%M%S}"

# Where a route is, which decides whether being staff opens it.
REPLAY = "replay"  # staff see the one site that they preview
PUBLIC_PAGES = "public pages"  # staff see what everyone does
STAFF_PAGES = "staff pages"  # only the collection's staff see anything
API = "API"  # with a token, staff see their own collections
PARTNERS = "partners"  # with a token, partners take what is public and staff all; nobody else takes anything
DATASETS = "datasets"  # everyone gets what the public may see, even staff and the reading room
LINKS = "unlisted links"  # whoever has the key needs no publication and no launch; being staff adds nothing
LINKED_REPLAY = "replay by an unlisted link"  # the same, on the replay host


@dataclass
class Reveal:
    name: str  # of the route
    place: str
    shows: Callable[[Client, Capture], bool]  # whether the client gets the content, or learns that it is there
    takes_turns: bool = False  # for slow routes that share a queryset: in each state, `make test` tries one of them


def finds(text, address):
    """For a route that reveals the capture if its reply holds `text`. `address` may name {capture} and {site}."""
    return lambda client, capture: text.encode() in body(client.get(address.format(capture=capture, site=capture.site)))


def shared_page(capture):
    """The capture's place in an unlisted link, which is made if it has none."""
    if page := capture.shared_pages.first():
        return page
    link = UnlistedLink.objects.create(collection=capture.site.collection)
    return link.pages.create(url=capture.entry_url, site=capture.site, capture=capture)


def finds_by_key(text, address):
    """As `finds`, for an address that has the {key} of a page of an unlisted link."""
    return lambda client, capture: text.encode() in body(client.get(address.format(key=shared_page(capture).key)))
