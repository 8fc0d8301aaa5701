from collection.models import Contact
from notification.models import Blanket, FoundContact, Incoming, Notice, Round
from notification.outgoing import rounds
from notification.responses import blankets
from notification.responses.answers import log_contact
from tests.support.routes import (
    ADMINISTRATORS,
    ANYONE,
    CAPTURERS,
    CURATORS,
    DECIDERS,
    SIGNED_IN,
    STAFF,
    Route,
    site,
    slug,
)


def draft(world):
    Contact.objects.get_or_create(producer=world.site.producer, address="owner@site.example")
    return [(Round.objects.first() or rounds.draft_round(world.collection, world.collection.sites, "notice", None)).pk]


def released(world):
    for each in Round.objects.filter(pk=draft(world)[0], state=Round.State.DRAFT):
        rounds.release(each, None)
    return draft(world)


def paused(world):
    Round.objects.filter(pk=released(world)[0]).update(state="paused")
    return draft(world)


def notice(world):
    return [(Notice.objects.first() or log_contact(world.site, None, channel="phone", address="555 0100")).pk]


def incoming(world):
    item = Incoming.objects.get_or_create(digest=world.slug, kind="takedown", collection=world.collection)[0]
    item.sites.add(world.site)
    return [item.pk]


def blanket(world):
    terms = {"domain": "a.example", "answer": "granted", "source": "A law"}
    return [(Blanket.objects.first() or blankets.add_blanket(world.collection, None, **terms)).pk]


def found(world):
    return [FoundContact.objects.get_or_create(site=world.site, kind="email", address="a@a.example", score=1)[0].pk]


def in_inbox(world):
    return [world.slug, *incoming(world)]


def letter(world):
    return [world.slug, "notice"]


def given(**values):
    return lambda world: values


ROUTES = [
    Route("notification:answer", ANYONE, lambda world: [Notice.objects.get(pk=notice(world)[0]).token]),
    Route("notification:takedown_form", ANYONE),
    Route("notification:dashboard", STAFF, slug),
    Route("notification:sites", STAFF, slug),
    Route("notification:sites", DECIDERS, slug, "post", lambda world: {"kind": "notice", "id": world.site.pk}),
    Route("notification:worklist", DECIDERS, slug),
    Route("notification:rounds", DECIDERS, slug),
    Route("notification:new_round", DECIDERS, slug),
    Route("notification:notices", DECIDERS, slug),
    Route("notification:inbox", DECIDERS, slug),
    Route("notification:incoming", DECIDERS, in_inbox),
    Route(
        "notification:incoming", CURATORS, in_inbox, "post", given(action="take-down", url="a.example", extent="url")
    ),
    Route("notification:letters", DECIDERS, slug),
    Route("notification:letter", DECIDERS, letter),
    Route("notification:blankets", DECIDERS, slug),
    Route("notification:settings", CURATORS, slug),
    Route("notification:round", DECIDERS, draft),
    Route("notification:notice", DECIDERS, notice),
    Route("notification:site", DECIDERS, site),
    Route("notification:robots_letter", CAPTURERS, site),
    Route(
        "api:round-list",
        DECIDERS,
        method="post",
        data=lambda w: {"collection": w.site.collection.slug, "kind": "notice"},
    ),
    Route("api:round-detail", DECIDERS, draft, "delete"),
    Route("api:round-release", DECIDERS, draft, "post"),
    Route("api:round-resume", DECIDERS, paused, "post"),
    Route("api:round-stop", DECIDERS, released, "post"),
    Route("api:notice-list", SIGNED_IN),
    Route("api:notice-detail", DECIDERS, notice),
    Route("api:notice-settle", DECIDERS, notice, "post", given(step="close-link")),
    Route("api:incoming-list", SIGNED_IN),
    Route("notification:mail", ADMINISTRATORS),
    Route("api:mail-test-message", ADMINISTRATORS, method="post", data=given(address="tester@library.example")),
    Route("api:mail-check-mailbox", ADMINISTRATORS, method="post"),
    Route("api:incoming-detail", DECIDERS, incoming),
    Route("api:incoming-decide", DECIDERS, incoming, "post", given(answer="refused")),
    Route("api:incoming-close", DECIDERS, incoming, "post"),
    Route(
        "api:blanket-list",
        DECIDERS,
        method="post",
        data=given(collection="vote", domain="b.example", answer="granted", source="A law"),
    ),
    Route("api:blanket-detail", DECIDERS, blanket),
    Route("api:blanket-withdraw", DECIDERS, blanket, "post"),
    Route("api:foundcontact-list", SIGNED_IN),
    Route("api:foundcontact-detail", DECIDERS, found),
    Route("api:foundcontact-decide", DECIDERS, found, "post", given(accept=True)),
    Route("api:site-notices-log", DECIDERS, site, "post", given(channel="phone", address="555 0100")),
    Route("api:site-notices-answers", DECIDERS, site, "post", given(answer="granted", basis="licence")),
    Route("api:notification-outcomes", STAFF, slug),
    Route("api:notification-settings", CURATORS, slug, "patch", given(automatic=True)),
    Route("api:notification-letter", DECIDERS, letter),
]
