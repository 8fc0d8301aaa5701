"""Appraisal's steps touch what they say, and undo nobody's work."""

from django.urls import reverse

from acquisition.models import Capture
from appraisal.models import Reading, Source
from collection.models import Producer
from tests.appraisal.steps import archived, link, suggested
from tests.support import make
from tests.support.forms import as_shown


def test_a_suggestion_for_a_listed_producer_makes_no_second_one(collection, cast):
    ann, bo, _cy = (
        Producer.objects.create(collection=collection, name=name, listed=True)
        for name in ("Smith, Ann", "Bo Brown", "Cy Clay")
    )
    links = [
        link("http://vote4ann.example/", "Ann Smith"),
        link("http://www.bo-brown.example/", "Flood shelter"),
        link("http://against.example/", "Stop Ann Smith"),
    ]
    archived(collection, "levee", *links, link("http://news.example/", "Cy Clay"))
    archived(collection, "dyke", *links, link("http://news.example/", "Bo Brown"))
    suggested(collection)
    address = reverse("appraisal:suggestions", args=["vote"])
    page = cast.client("curator").post(address, {"action": "approve", "everything": "on"}, follow=True)
    producers = dict(collection.sites.filter(producer__listed=True).values_list("url", "producer"))
    assert producers == {"http://vote4ann.example/": ann.pk, "http://www.bo-brown.example/": bo.pk}
    assert "vote4ann.example (Smith, Ann)" in page.text


def test_reappraisal_deletes_every_capture_that_was_chosen(collection, cast):
    first = archived(collection, "levee")
    suggested(collection)
    reading = Reading.objects.get()
    copy = Capture.objects.get()
    for _number in range(320):
        copy.pk = None
        copy.save()
        reading.pk = copy.pk
        reading.is_redundant = True
        reading.save(force_insert=True)
    client, address = cast.client("curator"), reverse("appraisal:reappraisal", args=["vote"])
    asking = client.post(address, {"action": "delete", "everything": "on"}).url
    assert "Delete these 320 captures?" in client.get(asking).text
    assert "320 captures are deleted" in client.post(asking, {"reason": "Redundant"}, follow=True).text
    assert Capture.objects.exclude(state="deleted").get() == first


def test_two_people_edit_one_source(collection, cast):
    source = Source.objects.create(collection=collection, url="http://feed.example/rss", daily_cap=5)
    client = cast.client("curator")
    stale = as_shown(client.get(source.get_absolute_url()), "keywords")
    Source.objects.update(daily_cap=0)
    client.post(source.get_absolute_url(), stale | {"name": "Flood news"})
    source.refresh_from_db()
    assert (source.name, source.daily_cap) == ("Flood news", 0)


def test_a_shared_link_that_the_collection_has_is_named_as_left_out(collection, cast):
    for name in "ab":
        collection.sharedlinks.create(url=f"http://{name}.example/", key=f"{name}.example", author_count=1)
    make.approved_site(collection, "http://a.example/")
    address = reverse("appraisal:links", args=["vote"])
    page = cast.client("curator").post(address, {"action": "nominate", "everything": "on"}, follow=True)
    assert "Left out, because the collection already has them: a.example" in page.text
