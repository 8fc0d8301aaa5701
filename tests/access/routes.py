from access.models import Miss, ProblemReport, Takedown
from access.policy.takedowns import take_down
from access.problem_reports import report_link, report_problem
from access.replay.misses import record_miss
from tests.support.routes import ANYONE, CURATORS, DECIDERS, SIGNED_IN, STAFF, Route, capture, site, slug

REVIEWERS = CURATORS | {"reviewer"}
ANY_STAFF = STAFF | {"outsider"}


def takedown(world):
    return [(Takedown.objects.first() or take_down(world.collection, None, url="a.example", reason="Order")).pk]


def problem(world):
    return [(ProblemReport.objects.first() or report_problem(world.capture, world.site.url, None, kind="looks")).pk]


def miss(world):
    record_miss(world.capture.pk, "http://a.example/")
    return [Miss.objects.get().pk]


def given(**values):
    return lambda world: values


ROUTES = [
    Route("access:report", ANYONE, data=lambda w: {"page": report_link(w.capture.pk, w.site.url).split("=")[1]}),
    Route("access:look_up", ANY_STAFF, data=lambda world: {"url": world.capture.entry_url}),
    Route("access:readiness", STAFF, slug),
    Route("access:readiness", DECIDERS, slug, "post", lambda world: {"action": "notice", "id": world.site.pk}),
    Route("access:launch", CURATORS, slug, "post"),
    Route("access:policy", STAFF, slug),
    Route("access:policy", CURATORS, slug, "post", given(policy="opt-in", notice_days=3)),
    Route("access:begin_rehearsal", STAFF, slug, "post", given(level=2)),
    Route("access:end_rehearsal", STAFF, slug, "post"),
    Route("access:takedowns", STAFF, slug),
    Route("access:takedowns", CURATORS, slug, "post", lambda world: {"id": takedown(world)}),
    Route("access:new_takedown", CURATORS, slug),
    Route("access:problems", REVIEWERS, slug),
    Route("access:problem", REVIEWERS, problem),
    Route("access:misses", STAFF, slug),
    Route("access:capture_misses", STAFF, capture),
    Route("access:site", STAFF, site),
    Route("access:site", DECIDERS, site, "post", given(part="answer", answer="granted")),
    Route("access:site", CURATORS, site, "post", given(part="override", override=2, override_reason="Licence")),
    Route("access:preview", STAFF, capture),
    Route("access:release_imported", DECIDERS, slug, "post"),
    Route("access:withhold", REVIEWERS, capture, "post", given(reason="Defaced")),
    Route("api:permission-list", SIGNED_IN),
    Route("api:permission-detail", STAFF, site),
    Route("api:permission-detail", DECIDERS, site, "patch", given(answer="refused")),
    Route("api:permission-detail", CURATORS, site, "patch", given(override="public", override_reason="Licence")),
    Route("api:access-policy", STAFF, slug),
    Route("api:access-policy", CURATORS, slug, "patch", given(notice_days=3)),
    Route("api:access-launch", CURATORS, slug, "post"),
    Route("api:takedown-list", SIGNED_IN),
    Route("api:takedown-list", CURATORS, method="post", data=given(collection="vote", url="a.example", reason="Order")),
    Route("api:takedown-detail", STAFF, takedown),
    Route("api:takedown-lift", CURATORS, takedown, "post"),
    Route("access:open_capture", CURATORS, capture, "post"),
    Route("api:withholding-staff-only", CURATORS, capture, "put", given(staff_only=False)),
    Route("api:withholding-withheld", REVIEWERS, capture, "put", given(withheld=True, reason="Defaced")),
    Route("api:look-up-list", SIGNED_IN, data=given(url="a.example")),
    Route("api:problemreport-list", SIGNED_IN),
    Route("api:problemreport-detail", REVIEWERS, problem),
    Route("api:problemreport-close", REVIEWERS, problem, "post"),
    Route("api:miss-list", SIGNED_IN),
    Route("api:miss-detail", STAFF, miss),
    Route("access:old_address", ANYONE, lambda world: [1234, "2002/http://old.example/"]),
]
