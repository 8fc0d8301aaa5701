from tests.support.routes import ANYONE, CAPTURERS, CATALOGUERS, DECIDERS, SIGNED_IN, STAFF, Route, site, slug


def logo(world):
    from django.conf import settings

    from tests.support.needs import ROOT

    settings.LOGO = str(ROOT / "static" / "icon.svg")  # the `settings` fixture, which every test has, restores it
    return []


ROUTES = [
    Route("staff_home", SIGNED_IN),
    Route("collection_overview", STAFF, slug),
    Route("site_list", STAFF, slug),
    Route("site_list", DECIDERS, slug, "post", lambda w: {"action": "approve", "id": w.nomination.site_id}),
    Route("site_list", CAPTURERS, slug, "post", lambda w: {"action": "capture", "id": w.site.pk}),
    Route("site_list", CATALOGUERS, slug, "post", lambda w: {"action": "publish", "id": w.site.pk}),
    Route("site", STAFF, site),
    Route("exports", STAFF, slug),
    Route("export", DECIDERS, lambda w: [w.slug, "seeds"]),
    Route("api:export", DECIDERS, lambda w: [w.slug, "seeds"]),
    Route("metrics", set()),  # it takes its own token, and no account's
    Route("logo", ANYONE, logo),
    Route("api:api-root", SIGNED_IN),
    Route("api:no_such_route", set()),
    Route("api:schema", ANYONE),
]
