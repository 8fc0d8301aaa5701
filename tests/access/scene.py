"""A launched collection with one public site, and short ways to change its access."""

from datetime import timedelta

from django.test import Client

from access.policy import permissions
from access.policy.rules import today
from access.policy.takedowns import take_down
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Collection
from tests.support import make
from tests.support.content_routes import URL, WORD
from tests.support.stored import stored_capture

IN_THE_ROOM = "192.0.2.7"


def days_ago(days):
    return today() - timedelta(days)


def replay_client(address="198.51.100.1"):
    return Client(headers={"host": "127.0.0.1:8000"}, REMOTE_ADDR=address)


def follow_preview(staff, capture, query="", client=None):
    """A client on the replay host after staff's "Replay" link, and the address to which it was sent."""
    client, link = client or replay_client(), staff.get(f"/staff/captures/{capture.pk}/replay/{query}")
    is_let_in = "/preview?" in link.get("Location", "")
    return client, client.get(link["Location"])["Location"] if is_let_in else None


class Scene:
    def __init__(self, collection, cast):
        self.collection, self.cast = collection, cast
        self.site = self.add_site(URL, "Placeholder, Penny", "candidate")
        self.capture = stored_capture(self.site, {URL: f"<h1>{WORD}</h1>"})

    def add_site(self, url, *args, collection=None):
        collection = collection or self.collection
        site = make.approved_site(collection, url, *args)
        publish_collection(collection, None)
        site.refresh_from_db()
        return site

    def twin(self, policy="open"):
        """The same site in another collection."""
        return self.add_site(URL, collection=create_collection("twin", policy=policy))

    def policy(self, policy, **details):
        permissions.set_policy(Collection.objects.get(pk=self.collection.pk), None, policy, **details)
        return self

    def notice(self, days):
        permissions.record_notice([self.site.pk], days_ago(days), None)
        return self

    def answer(self, answer, site=None):
        permissions.record_answer([(site or self.site).pk], answer, None)
        return self

    def embargo(self, **terms):
        permissions.set_embargo([self.site.pk], None, **terms)
        return self

    def override(self, level, site=None):
        permissions.set_override([(site or self.site).pk], level, "The board decided", None)
        return self

    def take_down(self, url=URL, **details):
        return take_down(self.collection, None, url=url, reason="A court's order", **details)
