from functools import cache

from acquisition.models import RememberedRequest
from acquisition.repairs.switch import switch_on
from tests.qa.routes import REVIEWERS, capture, made, site
from tests.support.routes import SIGNED_IN, STAFF, Route


@cache
def repair(world):
    """Of a site of its own, whose capture no other line deletes."""
    return [switch_on(made(world, "http://repaired.example/"), world.cast.user("reviewer")).pk]


@cache
def remembered(world):
    return [RememberedRequest.objects.create(site=made(world).site, url="http://penny.example/more.json").pk]


ROUTES = [
    Route("qa:repair", REVIEWERS, capture),
    Route("qa:repair", REVIEWERS, capture, "post", lambda w: {"on": ""}),
    Route("qa:repair_browse", REVIEWERS, capture),
    Route("qa:repair_items", STAFF, capture),
    Route("qa:remembered", STAFF, site),
    Route("qa:remembered", REVIEWERS, site, "post"),
    Route("api:repair-list", SIGNED_IN),
    Route("api:repair-detail", STAFF, repair),
    Route("api:repair-requests", STAFF, repair),
    Route("api:repair-off", REVIEWERS, repair, "post"),
    Route("api:remembered-request-list", SIGNED_IN),
    Route("api:remembered-request-detail", REVIEWERS, remembered, "delete"),
]
