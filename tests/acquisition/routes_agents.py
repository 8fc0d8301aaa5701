from acquisition.agents.handovers import hand_over
from acquisition.schedule.crawls import run_due_buckets, run_now
from tests.acquisition.schedule.agents import sent
from tests.acquisition.schedule.steps import bucket, site_in
from tests.support.routes import DECIDERS, SIGNED_IN, STAFF, Route, slug
from tests.support.warcs import response

AGENT = {"agent"}


def handed(world):
    return [hand_over(bucket(world.collection, "daily"), world.cast.user("agent"), None).pk]


def its_crawl(world):
    handed(world)
    site_in(world.collection, "daily")
    made = run_now(bucket(world.collection, "daily"), None)
    run_due_buckets()
    return made


def crawl(world):
    return [its_crawl(world).pk]


def request(world):
    return [its_crawl(world).entries.get().pk]


def delivery(world):
    return [sent(its_crawl(world), response("http://site.example/")).pk]


def handover(world):
    return {"collection": world.slug, "bucket": "daily", "agent": "agent"}


ROUTES = [
    Route("acquisition:agents", STAFF, slug),
    Route("acquisition:agents", DECIDERS, slug, "post"),
    Route("acquisition:take_back", DECIDERS, handed, "post"),
    Route("acquisition:capture_overdue", DECIDERS, handed, "post"),
    Route("acquisition:capture_missing", DECIDERS, crawl, "post"),
    Route("api:crawl-capture-missing", DECIDERS, crawl, "post"),
    Route("api:handover-list", SIGNED_IN),
    Route("api:handover-list", DECIDERS, method="post", data=handover),
    Route("api:handover-detail", STAFF, handed),
    Route("api:handover-detail", DECIDERS, handed, "delete"),
    Route("api:agent-bucket-list", SIGNED_IN),
    Route("api:agent-bucket-detail", AGENT, handed),
    Route("api:agent-crawl-list", SIGNED_IN),
    Route("api:agent-crawl-detail", AGENT, crawl),
    Route("api:agent-crawl-finish", AGENT, crawl, "post"),
    Route("api:agent-file", AGENT, lambda w: [*crawl(w), "a.warc"], "put", lambda w: b"WARC/1.1"),
    Route("api:agent-request-list", SIGNED_IN),
    Route("api:agent-request-detail", AGENT, request),
    Route("api:agent-request-fail", AGENT, request, "post", lambda w: {"reason": "No such host"}),
    Route("api:agent-delivery-list", SIGNED_IN),
    Route("api:agent-delivery-detail", AGENT, delivery),
]
