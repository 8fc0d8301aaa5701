from collection.models import GuestNominator, Producer, PublicForm
from collection.nominations import decisions
from tests.support import make
from tests.support.routes import ANYONE, CURATORS, DECIDERS, NOMINATORS, SIGNED_IN, STAFF, Route, site, slug


def nomination(world):
    return [world.nomination.pk]


def proposal(world):
    return {"collection": world.slug, "url": "new.example"}


def live(world):
    return {"collection": world.slug, "url": world.site.url}


def bulk(world):
    return {"collection": world.slug, "nominations": [world.nomination.pk], "decision": "approve"}


def public_form(world):
    PublicForm.objects.create(collection=world.collection, is_on=True)
    return [world.slug]


def guests_link(world):
    return [GuestNominator.objects.create(nomination=world.nomination).token]


def of_a_listed_producer(world):
    Producer.objects.filter(sites=world.nomination.site_id).update(listed=True)
    return [world.nomination.pk]


def returned_to(who):
    def arguments(world):
        asked = make.nominated_site(world.collection, by=world.cast.user(who)).nominations.all()
        decisions.ask(asked, None, "Why?")
        return [asked.get().pk]

    return arguments


ROUTES = [
    Route("collection:profile_sentence", SIGNED_IN, method="post"),
    Route("collection:nominate", NOMINATORS, slug),
    Route("collection:live_check", NOMINATORS, slug, "post", live),
    Route("url_notes", STAFF, slug, data=proposal),
    Route("nominate_publicly", ANYONE, public_form),
    Route("collection:follow_nomination", ANYONE, guests_link),
    Route("collection:public_form", CURATORS, slug),
    Route("collection:queue", STAFF, slug),
    Route("collection:queue", DECIDERS, slug, "post", lambda w: {"action": "approve", "id": w.nomination.pk}),
    Route("collection:own_nominations", STAFF, slug),
    Route("collection:merge_nominations", DECIDERS, slug, data=lambda w: {"id": w.nomination.pk}),
    Route("collection:nomination", STAFF, nomination),
    Route("collection:nomination", DECIDERS, nomination, "post", lambda w: {"action": "approve"}),
    Route("collection:nomination", {"nominator"}, returned_to("nominator"), "post", lambda w: {"answer": "Because"}),
    Route("collection:nomination", {"partner"}, returned_to("partner"), "post", lambda w: {"answer": "Because"}),
    Route("collection:decide_site", DECIDERS, lambda w: [w.nomination.site_id], "post"),
    Route("api:site-list", SIGNED_IN),
    Route("api:site-detail", STAFF, site),
    Route("api:nomination-list", SIGNED_IN),
    Route("api:nomination-list", NOMINATORS | {"partner"}, method="post", data=proposal),
    Route(
        "api:nomination-bulk",
        NOMINATORS | {"partner"},
        method="post",
        data=lambda w: {"collection": w.slug, "nominations": "bad.example"},
    ),
    Route("api:nomination-known", SIGNED_IN, data=proposal),
    Route("api:nomination-live-check", NOMINATORS, method="post", data=live),
    Route("api:nomination-detail", STAFF, nomination),
    Route("api:nomination-detail", DECIDERS, nomination, "patch", lambda w: {"bucket": "daily"}),
    Route("api:nomination-approve", DECIDERS, nomination, "post"),
    Route("api:nomination-reject", DECIDERS, nomination, "post", lambda w: {"reason": "Off topic"}),
    Route("api:nomination-ask", DECIDERS, nomination, "post", lambda w: {"question": "Why?"}),
    Route("api:nomination-answer", {"partner"}, returned_to("partner"), "post", lambda w: {"answer": "Because"}),
    Route("api:nomination-merge", DECIDERS, nomination, "post", lambda w: {"into": w.site.pk}),
    Route("api:nomination-separate", DECIDERS, of_a_listed_producer, "post"),
    Route("api:nomination-decide", DECIDERS, method="post", data=bulk),
    Route("api:public-form", CURATORS, slug),
    Route("api:public-form", CURATORS, slug, "patch", lambda w: {"is_on": True}),
]
