from acquisition.captures.on_demand import capture_now
from acquisition.captures.trial_captures import start_test
from crawler.traps.report import Trap, write_traps
from tests.support import make
from tests.support.routes import ANYONE, CAPTURERS, DECIDERS, SIGNED_IN, STAFF, Route, capture, site, slug

WATCHERS = STAFF | {"outsider"}  # who sees only their own collection's captures


def waiting(world):
    return capture_now(world.collection.sites.filter(pk=world.site.pk), None)


def paused(world):
    ids = waiting(world)
    world.site.captures.update(state="paused", halt="pause")
    return ids


def ended_test(world):
    return [make.run_capture(start_test(world.site, None, make.WITHOUT_PAUSES).pk).pk]


def trapped(world):
    write_traps(world.capture.folder, [Trap("trap-calendar", "/calendar/", "http://site.example/calendar/1")])
    return capture(world)


def with_workers(world):
    make.listed_workers()
    return []


def giving(**data):
    return lambda world: data


ROUTES = [
    Route("acquisition:monitor", WATCHERS),
    Route("acquisition:monitor", CAPTURERS | {"outsider"}, method="post", data=giving(action="pause")),
    Route("acquisition:captures", STAFF, slug),
    Route("acquisition:capture", STAFF, capture),
    Route("acquisition:capture_log", STAFF, capture),
    Route("acquisition:capture_log_file", STAFF, capture),
    Route("acquisition:capture_site", CAPTURERS, site, "post"),
    Route("acquisition:capture_collection", CAPTURERS, slug, "post"),
    Route("acquisition:order_capture", CAPTURERS, waiting, "post", giving(action="stop")),
    Route("acquisition:exclude", CAPTURERS, waiting, "post", giving(kind="pattern", value="print")),
    Route("acquisition:adopt_trap", CAPTURERS, trapped, "post", giving(pattern="/calendar/")),
    Route("acquisition:site_steps", DECIDERS, site),
    Route("acquisition:start_test", CAPTURERS, site, "post"),
    Route("acquisition:decide_on_test", CAPTURERS, ended_test, "post", giving(action="keep")),
    Route("acquisition:scope", STAFF, site),
    Route("api:capture-list", SIGNED_IN),
    Route("api:capture-list", CAPTURERS, method="post", data=lambda w: {"site": w.site.pk}),
    Route("api:capture-detail", STAFF, capture),
    Route("api:capture-log", STAFF, capture),
    Route("api:capture-reports", STAFF, capture),
    Route("api:capture-pause", CAPTURERS, waiting, "post"),
    Route("api:capture-resume", CAPTURERS, paused, "post"),
    Route("api:capture-stop", CAPTURERS, waiting, "post"),
    Route("api:capture-exclude", CAPTURERS, waiting, "post", giving(kind="pattern", value="print")),
    Route("api:capture-adopt", CAPTURERS, trapped, "post", giving(pattern="/calendar/")),
    Route("api:capture-keep", CAPTURERS, ended_test, "post"),
    Route("api:capture-discard", CAPTURERS, ended_test, "post"),
    Route("api:monitor-list", WATCHERS),
    Route("api:scope-list", STAFF, data=lambda w: {"site": w.site.pk, "url": w.site.url}),
    Route("health", ANYONE, with_workers),
]
