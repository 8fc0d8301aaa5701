from functools import cache

from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture
from qa.checks.runner import check_waiting
from qa.models import Case, Check
from qa.remedies.actions import refer
from qa.review.queue import add_to_queue
from qa.review.rounds import start_round
from tests.qa.steps import review, stored
from tests.support import make
from tests.support.routes import CAPTURERS, CURATORS, DECIDERS, SIGNED_IN, STAFF, Route, slug

REVIEWERS = CURATORS | {"reviewer"}


@cache
def made(world, url="http://penny.example/"):
    capture = stored(make.approved_site(world.collection, url))
    check_waiting()
    add_to_queue(Check.objects.filter(capture__site__collection=world.collection))
    return capture


def capture(world):
    return [made(world).pk]


def site(world):
    return [made(world).site_id]


def case(world):
    """Of a site of its own, which no other line's review takes out of the queue."""
    return [Case.objects.get(capture=made(world, "http://queued.example/")).pk]


def reviewed(world):
    return [review(made(world), None).pk]


def accepted(world):
    return [reviewed(world) and made(world).site.qa_acceptances.get().pk]


def referral(world):
    return [refer(made(world), None, "Look") and made(world).referrals.get().pk]


def deleted(world):
    return [delete_captures(Capture.objects.filter(pk=made(world).pk), "Empty", None) and made(world).pk]


def both(world):
    return {"old": made(world).pk, "new": made(world).pk, "url": made(world).entry_url}


ROUTES = [
    Route("qa:dashboard", STAFF, slug),
    Route("qa:policy", CURATORS, slug, "post"),
    Route("qa:queue", REVIEWERS, slug, "post"),
    Route("qa:next", REVIEWERS, slug, "post"),
    Route("qa:checks", REVIEWERS, slug, "post"),
    Route("qa:rounds", REVIEWERS, slug, "post"),
    Route("qa:worklist", DECIDERS, slug, "post"),
    Route("qa:delete", CURATORS, slug),
    Route("qa:deleted", CURATORS, slug, "post"),
    Route("qa:review", STAFF, capture),
    Route("qa:review", REVIEWERS, capture, "post", lambda w: {"verdict": "accept"}),
    Route("qa:hold", REVIEWERS, capture, "post"),
    Route("qa:pages", STAFF, capture),
    Route("qa:why", STAFF, capture),
    Route("qa:remedy", DECIDERS, lambda w: [*capture(w), "deactivate"], "post"),
    Route("qa:unaccept", REVIEWERS, accepted, "post"),
    Route("qa:compare", STAFF, site),
    Route("qa:diff", STAFF, site, data=both),
    Route("api:check-list", SIGNED_IN),
    Route("api:check-detail", STAFF, capture),
    Route("api:check-pages", STAFF, capture),
    Route("api:check-why", STAFF, capture, data=lambda w: {"url": made(w).entry_url}),
    Route("api:check-compare", STAFF, capture, data=lambda w: {"old": made(w).pk}),
    Route("api:check-queue", REVIEWERS, capture, "post"),
    Route("api:check-review", REVIEWERS, capture, "post", lambda w: {"verdict": "accept"}),
    Route("api:check-remedy", CAPTURERS, capture, "post", lambda w: {"remedy": "recapture"}),
    Route("api:review-list", SIGNED_IN),
    Route("api:review-detail", REVIEWERS, reviewed),
    Route("api:acceptance-list", SIGNED_IN),
    Route("api:acceptance-detail", REVIEWERS, accepted, "delete"),
    Route("api:case-list", SIGNED_IN),
    Route("api:case-detail", STAFF, case),
    Route("api:case-claim", REVIEWERS, case, "post"),
    Route("api:review-round-list", REVIEWERS, method="post", data=lambda w: made(w) and {"collection": w.slug}),
    Route("api:review-round-detail", STAFF, lambda w: made(w) and [start_round(w.collection, None).pk]),
    Route("api:referral-list", SIGNED_IN),
    Route("api:referral-detail", CAPTURERS, referral),
    Route("api:referral-close", DECIDERS, referral, "post", lambda w: {"answer": "Done"}),
    Route("api:verification-detail", CURATORS, slug, "patch", lambda w: {"rate": 5}),
    Route("api:verification-rate", STAFF, slug),
    Route(
        "api:deletion-list",
        CURATORS,
        method="post",
        data=lambda w: {"capture": made(w).pk, "reason": "Empty", "despite_gap": True},
    ),
    Route("api:deletion-detail", CURATORS, deleted, "delete"),
]
