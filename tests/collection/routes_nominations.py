from tests.support.routes import DECIDERS, NOMINATORS, SIGNED_IN, STAFF, Route, site, slug


def nomination(world):
    return [world.nomination.pk]


def proposal(world):
    return {"collection": world.slug, "url": "new.example"}


ROUTES = [
    Route("collection:profile_sentence", SIGNED_IN, method="post"),
    Route("collection:nominate", NOMINATORS, slug),
    Route("collection:queue", STAFF, slug),
    Route("collection:queue", DECIDERS, slug, "post", lambda w: {"action": "approve", "id": w.nomination.pk}),
    Route("collection:decide_site", DECIDERS, lambda w: [w.nomination.site_id], "post"),
    Route("api:site-list", SIGNED_IN),
    Route("api:site-detail", STAFF, site),
    Route("api:nomination-list", SIGNED_IN),
    Route("api:nomination-list", NOMINATORS | {"partner"}, method="post", data=proposal),
    Route("api:nomination-detail", STAFF, nomination),
    Route("api:nomination-approve", DECIDERS, nomination, "post"),
    Route("api:nomination-reject", DECIDERS, nomination, "post", lambda w: {"reason": "Off topic"}),
]
