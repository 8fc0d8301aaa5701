"""What the tests of scheduling share. No worker runs here: they say themselves how a capture goes."""

from django.utils import timezone

from acquisition.captures.on_demand import capture_now
from acquisition.models import Capture, CrawlEntry, EventWindow
from acquisition.schedule import windows
from acquisition.schedule.requests import start_requests
from acquisition.signals import captures_finished
from collection.models import Site
from collection.profiles import Profile
from tests.support import make

FRONT_PAGE = Profile(scope="page")


def just(*sites):
    return Site.objects.filter(pk__in=[site.pk for site in sites])


def bucket(collection, slug):
    return collection.buckets.get(slug=slug)


def site_in(collection, *slugs, url="http://site.example/", profile=None):
    """In these buckets and no others."""
    site = make.approved_site(collection, url)
    site.crawl_requests.all().delete()
    for slug in slugs:
        start_requests(just(site), bucket(collection, slug), None, profile)
    return site


def window_for(collection, sites, starts_at, ends_at, actor=None, profile=FRONT_PAGE):
    times = {"starts_at": starts_at, "ends_at": ends_at}
    window = EventWindow(collection=collection, name="Polling day", bucket=bucket(collection, "hourly"), **times)
    window.profile = profile
    windows.add_sites(windows.save_window(window, actor), just(*sites), actor)
    return window


def begin(capture):
    Capture.objects.filter(pk=capture.pk).update(state="running", attempt=1, started_at=timezone.now())


def end(capture, state="finished", **results):
    results |= {"state": state, "finished_at": timezone.now()}
    Capture.objects.filter(pk=capture.pk).update(**results)
    vars(capture).update(results)
    captures_finished.send(Capture, captures=[capture])


def end_all(state="finished", **results):
    for capture in Capture.objects.filter(state__in=Capture.UNDER_WAY):
        end(capture, state, **results)


def outcomes(slug):
    """Each entry's crawl number, and its reason or else its state."""
    entries = CrawlEntry.objects.filter(crawl__bucket__slug=slug).order_by("pk")
    return [(number, why or state) for number, state, why in entries.values_list("crawl__number", "state", "reason")]


def stays(site):
    return sorted(site.crawl_requests.filter(stopped_at=None).values_list("bucket__slug", flat=True))


def capture_by_hand(site):
    (pk,) = capture_now(just(site), None)
    return Capture.objects.get(pk=pk)
