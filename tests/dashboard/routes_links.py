from access.models import UnlistedLink
from dashboard.archive_now.batches import archive_now
from dashboard.archive_now.pasted import read_addresses
from tests.support.routes import ANYONE, CURATORS, DECIDERS, SIGNED_IN, Route

ANY_DECIDER = DECIDERS | {"outsider"}


def made(world):
    # A host of its own, since a page is kept under whichever collection has its site.
    pasted = read_addresses(f"news{world.collection.pk}.example/story")
    return UnlistedLink.objects.first() or archive_now(pasted, world.collection, None)


def link(world):
    return [made(world).pk]


def page(name):
    return lambda world: {name: made(world).pages.first().pk}


ROUTES = [
    Route("archive_now", ANY_DECIDER),
    Route("unlisted_links", ANY_DECIDER),
    Route("unlisted_link", DECIDERS, link),
    Route("change_link", DECIDERS, link, "post", page("widen")),
    Route("publish_link", CURATORS, link, "post"),
    Route("revoke_link", DECIDERS, link, "post"),
    Route("shared", ANYONE, lambda world: [made(world).key]),
    Route("api:unlisted-link-list", SIGNED_IN),
    Route(
        "api:unlisted-link-list", DECIDERS, method="post", data=lambda w: {"collection": w.slug, "urls": ["a.example"]}
    ),
    Route("api:unlisted-link-detail", DECIDERS, link),
    Route("api:unlisted-link-widen", DECIDERS, link, "post", page("page")),
    Route("api:unlisted-link-retry", DECIDERS, link, "post", page("page")),
    Route("api:unlisted-link-revoke", DECIDERS, link, "post"),
]
