from datetime import timedelta

from django.utils import timezone

from acquisition.models import Alert, CrawlEntry
from acquisition.schedule.requests import start_requests
from collection.buckets import add_bucket
from tests.acquisition.schedule.steps import bucket, capture_by_hand, just, window_for
from tests.support.routes import DECIDERS, SIGNED_IN, STAFF, Route, site, slug


def own_bucket(world):
    return [
        (world.collection.buckets.filter(slug="own").first() or add_bucket(world.collection, "Own", "0 5 * * *")).pk
    ]


def used_bucket(world):
    start_requests(just(world.site), daily := bucket(world.collection, "daily"), None)
    return [daily.pk]


def request(world):
    return [world.site.crawl_requests.first().pk]


def entry(world):
    capture_by_hand(world.site)
    return CrawlEntry.objects.get()


def times():
    return {"starts_at": timezone.now() + timedelta(days=1), "ends_at": timezone.now() + timedelta(days=2)}


def window(world):
    return [window_for(world.collection, [world.site], **times()).pk]


def alert(world):
    return [Alert.objects.create(kind="late", key=world.slug, collection=world.collection, text="Late.").pk]


def new_stays(world):
    return {"collection": world.slug, "bucket": "daily", "sites": [world.site.pk]}


ROUTES = [
    *(Route(f"acquisition:{name}", STAFF, slug) for name in ("schedule", "calendar", "crawls")),
    *(Route(f"acquisition:{name}", STAFF, slug) for name in ("requests", "windows", "alerts")),
    *(Route(f"acquisition:{name}", DECIDERS, slug, "post") for name in ("requests", "alerts", "alert_recipients")),
    *(Route(f"acquisition:{name}", DECIDERS, slug) for name in ("new_bucket", "new_requests", "new_window")),
    Route("acquisition:edit_bucket", DECIDERS, own_bucket),
    Route("acquisition:run_bucket", DECIDERS, used_bucket, "post"),
    Route("acquisition:schedule_site", DECIDERS, site),
    Route("acquisition:stop_request", DECIDERS, request, "post"),
    Route("acquisition:crawl", STAFF, lambda w: [entry(w).crawl_id]),
    Route("acquisition:window", STAFF, window),
    Route("acquisition:window", DECIDERS, window, "post"),
    Route("acquisition:edit_window", DECIDERS, window),
    *(Route(f"api:{name}-list", SIGNED_IN) for name in ("bucket", "crawlrequest", "crawl", "crawlentry")),
    *(Route(f"api:{name}-list", SIGNED_IN) for name in ("eventwindow", "alert")),
    Route(
        "api:bucket-list",
        DECIDERS,
        method="post",
        data=lambda w: {"collection": w.slug, "name": "A", "rule": "0 5 * * *"},
    ),
    Route("api:bucket-detail", STAFF, own_bucket),
    Route("api:bucket-detail", DECIDERS, own_bucket, "patch"),
    Route("api:bucket-detail", DECIDERS, own_bucket, "delete"),
    Route("api:bucket-run", DECIDERS, used_bucket, "post"),
    Route("api:crawlrequest-list", DECIDERS, method="post", data=new_stays),
    Route("api:crawlrequest-detail", STAFF, request),
    Route("api:crawlrequest-stop", DECIDERS, request, "post"),
    Route("api:crawl-detail", STAFF, lambda w: [entry(w).crawl_id]),
    Route("api:crawlentry-detail", STAFF, lambda w: [entry(w).pk]),
    Route("api:eventwindow-list", DECIDERS, method="post", data=lambda w: new_stays(w) | times() | {"name": "Vote"}),
    Route("api:eventwindow-detail", STAFF, window),
    Route("api:eventwindow-detail", DECIDERS, window, "patch"),
    Route("api:eventwindow-detail", DECIDERS, window, "delete"),
    Route("api:eventwindow-forecast", STAFF, window),
    Route("api:alert-detail", STAFF, alert),
]
