"""The outsider curates another collection, and so has these lists too."""

from collection.sites.bulk import Changes, change_sites
from tests.support.cast import OUTSIDER
from tests.support.routes import CAPTURERS, CURATORS, DECIDERS, STAFF, Route

REVIEWERS = CURATORS | {"reviewer"}


def task(world):
    sites = world.collection.sites.filter(pk=world.site.pk)
    return [change_sites(sites, Changes(add_tags=["tasked"]), world.cast.user("curator"))[0].pk]


ROUTES = [
    Route("site_list", STAFF | {OUTSIDER}),
    Route("site_list", DECIDERS | {OUTSIDER}, method="post", data=lambda w: {"action": "change", "id": w.site.pk}),
    Route("collection:queue", DECIDERS | {OUTSIDER}),
    Route("qa:queue", CAPTURERS | {OUTSIDER}),
    Route("qa:queue", REVIEWERS | {OUTSIDER}, method="post"),
    Route("qa:next", REVIEWERS | {OUTSIDER}, method="post"),
    Route("notification:inbox", DECIDERS | {OUTSIDER}),
    Route("api:case-next", REVIEWERS | {OUTSIDER}, method="post"),
    Route("api:sites-change", DECIDERS, method="post", data=lambda w: {"sites": [w.site.pk], "engine": "plain"}),
    Route("api:task-detail", DECIDERS, task),
]
