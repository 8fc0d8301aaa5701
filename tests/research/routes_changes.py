from access.replay.links import timestamp
from research.changes.tasks import catch_up
from tests.support.routes import ANYONE, STAFF, Route, site, slug


def launched(world):
    return [world.public_capture.site.collection.slug]


def public_site(world):
    return [world.public_capture.site_id]


def front_page(world):
    capture = world.public_capture
    catch_up()
    return {"url": capture.entry_url}


def two_captures(world):
    stamp = timestamp(world.public_capture.captured_at)
    return front_page(world) | {"old": stamp, "new": stamp}


ROUTES = [
    Route("research:collection_changes", set(), slug),  # not launched
    Route("research:collection_changes", ANYONE, launched),
    Route("research:collection_feed", ANYONE, launched),
    Route("research:site_changes", set(), site),
    Route("research:site_changes", ANYONE, public_site),
    Route("research:site_feed", ANYONE, public_site),
    Route("research:phrase", ANYONE, public_site),
    Route("research:page_history", ANYONE),
    Route("research:comparison", ANYONE),
    Route("api:changes-pages", STAFF, data=lambda world: {"collection": world.slug}),
    Route("api:changes-phrase", STAFF, data=lambda world: {"site": world.site.pk, "phrase": "welcome"}),
    Route("api:changes-history", ANYONE, data=front_page),
    Route("api:changes-comparison", ANYONE, data=two_captures),
]
