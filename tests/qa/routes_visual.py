from qa.models import ReplayedPage, VisualCheck
from tests.support.routes import CURATORS, SIGNED_IN, STAFF, Route, capture

REVIEWERS = CURATORS | {"reviewer"}


def checked(world):
    return [VisualCheck.objects.get_or_create(capture=world.capture)[0].pk]


def picture(world):
    page = ReplayedPage.objects.create(visual_check_id=checked(world)[0], url=world.site.url, picture=b"a picture")
    return [world.capture.pk, page.pk, "replayed"]


ROUTES = [
    Route("qa:visual", STAFF, capture),
    Route("qa:ask_for_visual", REVIEWERS, capture, "post"),
    Route("qa:visual_picture", STAFF, picture),
    Route("api:visualcheck-list", SIGNED_IN),
    Route("api:visualcheck-detail", STAFF, checked),
    Route("api:visualcheck-run", REVIEWERS, capture, "post"),
    Route("api:visualcheck-picture", STAFF, picture),
]
