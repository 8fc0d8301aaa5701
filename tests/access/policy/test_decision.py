"""Every kind of viewer, in every state of access, on every route that can reveal content.

To add a route, list it in a tests/APP/content_routes*.py: tests/support/content_routes.py says how.
"""

from datetime import date
from importlib import import_module

import pytest
from django.db import connection
from django.urls import get_resolver

from access.models import Level
from access.policy import launches, permissions, takedowns
from access.policy.explanations import copies_of, standing_of, standing_of_site
from access.policy.staff_only import close_capture
from access.policy.withholding import set_withheld
from acquisition.models import Capture
from catalog.models import Record
from catalog.records.publication import withdraw
from collection.lifecycle import create_collection
from collection.models import Collection, Site
from collection.sites import moves, twins
from collection.sites.states import set_published
from notification.responses.answers import decide
from tests.access.content_routes import HARMLESS
from tests.access.scene import IN_THE_ROOM, days_ago, follow_preview, replay_client
from tests.support import make
from tests.support.content_routes import (
    API,
    DATASETS,
    LINKED_REPLAY,
    LINKS,
    PARTNERS,
    PUBLIC_PAGES,
    REPLAY,
    STAFF_PAGES,
    URL,
)
from tests.support.needs import ROOT
from tests.support.stored import stored_capture

PUBLIC, ROOM, STAFF, NOBODY = Level.PUBLIC, Level.READING_ROOM, Level.STAFF, -1

REVEALS = [
    reveal
    for path in sorted(ROOT.glob("tests/*/content_routes*.py"))
    if path.parent.name != "support"
    for reveal in import_module(f"tests.{path.parent.name}.{path.stem}").REVEALS
]
IN_TURN = [reveal for reveal in REVEALS if reveal.takes_turns]


def unpublish(scene):
    Record.objects.filter(site=scene.site).update(state=Record.State.DRAFT)
    set_published([scene.site.pk], None)


def launch_only(scene, kind):
    launches.undo_launch(scene.collection, None)
    launches.launch(scene.collection, None, scene.collection.producer_types.get(slug=kind))


def mark(scene, **fields):
    Capture.objects.filter(pk=scene.capture.pk).update(**fields)


def embargo_twin(scene, **terms):
    permissions.set_embargo([scene.twin().pk], None, **terms)


def list_elsewhere(scene, policy="open"):
    """List the site in the launched collection of the curator who is an outsider here."""
    elsewhere = Collection.objects.get(slug="elsewhere")
    permissions.set_policy(elsewhere, None, policy)
    launches.launch(elsewhere, None)
    return make.listing(scene.site, elsewhere)


def open_through_a_listing(scene):
    listing = list_elsewhere(scene.policy("opt-in"))
    scene.answer("granted", listing).override(PUBLIC, listing)


def move_out_and_back(scene):
    moves.move_to(scene.site, create_collection("strict", policy="opt-in"), None, keep_listed=True)
    moves.move_to(scene.site, Collection.objects.get(pk=scene.collection.pk), None)


def join_a_twin(scene, answer):
    twin = scene.twin()
    scene.answer(answer, twin)
    twins.join(twin, Site.objects.get(pk=scene.site.pk), None)


STATES = {
    "open": (PUBLIC, lambda s: None),
    "unpublished": (STAFF, unpublish),
    "withdrawn": (STAFF, lambda s: withdraw(Record.objects.filter(site=s.site), None)),
    "private seed": (STAFF, lambda s: permissions.close_as_private([s.site.pk], "seeds.csv", None)),
    "dark": (STAFF, lambda s: launches.undo_launch(s.collection, None)),
    "its type launched": (PUBLIC, lambda s: launch_only(s, "candidate")),
    "another type launched": (STAFF, lambda s: launch_only(s, "press")),
    "open, but refused": (STAFF, lambda s: s.answer("refused")),
    "open, but for the room": (ROOM, lambda s: s.answer("reading-room")),
    "opt-out, no notice": (STAFF, lambda s: s.policy("opt-out")),
    "opt-out, last day of notice": (STAFF, lambda s: s.policy("opt-out", notice_days=10).notice(9)),
    "opt-out, notice run out": (PUBLIC, lambda s: s.policy("opt-out", notice_days=10).notice(10)),
    "opt-out, granted early": (PUBLIC, lambda s: s.policy("opt-out").notice(0).answer("granted")),
    "opt-out, refused late": (STAFF, lambda s: s.policy("opt-out").notice(99).answer("refused")),
    "opt-in, silent": (STAFF, lambda s: s.policy("opt-in").notice(99)),
    "opt-in, granted": (PUBLIC, lambda s: s.policy("opt-in").answer("granted")),
    "deposit, silent": (ROOM, lambda s: s.policy("legal-deposit")),
    "deposit, refused": (ROOM, lambda s: s.answer("refused").policy("legal-deposit")),
    "deposit, granted": (PUBLIC, lambda s: s.policy("legal-deposit").answer("granted")),
    "embargo until tomorrow": (STAFF, lambda s: s.answer("granted").embargo(until=days_ago(-1))),
    "embargoes over": (PUBLIC, lambda s: s.embargo(until=days_ago(0), days=365)),
    "rolling embargo but for the room": (ROOM, lambda s: s.embargo(days=36_000, spares_reading_room=True)),
    "collection's rolling embargo": (STAFF, lambda s: s.policy("open", embargo_days=36_000)),
    "override beats refusal": (PUBLIC, lambda s: s.policy("opt-in").answer("refused").override(PUBLIC)),
    "override to the room": (ROOM, lambda s: s.answer("refused").override(ROOM)),
    "override closes": (STAFF, lambda s: s.answer("granted").override(STAFF)),
    "override under embargo": (STAFF, lambda s: s.override(PUBLIC).policy("open", embargo_until=days_ago(-1))),
    "test capture": (STAFF, lambda s: mark(s.override(PUBLIC), is_test=True)),
    "withheld": (STAFF, lambda s: set_withheld(s.capture, True, "Defaced", None)),
    "signed in": (STAFF, lambda s: close_capture(s.override(PUBLIC).capture, "", None)),
    "unlisted page": (STAFF, lambda s: mark(s, is_single_page=True, staff_only=True)),
    "still indexing": (NOBODY, lambda s: mark(s, state=Capture.State.INDEXING)),
    "taken down": (STAFF, lambda s: s.override(PUBLIC).take_down("https://www.penny.example")),
    "taken down but for the room": (ROOM, lambda s: s.take_down(extent="prefix", spares_reading_room=True)),
    "taken down for other dates": (PUBLIC, lambda s: s.take_down(captured_from=date(2002, 11, 6))),
    "takedown lifted": (PUBLIC, lambda s: takedowns.lift(s.take_down(), None)),
    "refused in another collection": (STAFF, lambda s: s.answer("refused", s.twin())),
    "refused there, overridden here": (PUBLIC, lambda s: s.answer("refused", s.twin()).override(PUBLIC)),
    "embargoed in another collection": (STAFF, lambda s: embargo_twin(s.override(PUBLIC), until=days_ago(-1))),
    "rolling embargo there, but for the room": (ROOM, lambda s: embargo_twin(s, days=36_000, spares_reading_room=True)),
    "embargoes over there": (PUBLIC, lambda s: embargo_twin(s, until=days_ago(0), days=365)),
    "its owner's embargo there": (
        STAFF,
        lambda s: decide([s.twin().pk], "granted", "call", None, embargo_until=days_ago(-1)),
    ),
    "listed in an opt-in collection": (PUBLIC, lambda s: list_elsewhere(s, "opt-in")),
    "listed, and dark at home": (STAFF, lambda s: (list_elsewhere(s), launches.undo_launch(s.collection, None))),
    "opt-in, and opened where it is listed": (STAFF, open_through_a_listing),
    "refused where it is listed": (STAFF, lambda s: s.answer("refused", list_elsewhere(s))),
    "moved out of an opt-in collection": (STAFF, move_out_and_back),
    "joined with a twin for the room": (ROOM, lambda s: join_a_twin(s, "reading-room")),
}
# The only states in which an unlisted link opens more than the public has.
OPENED_BY_LINK = ("unpublished", "dark", "another type launched", "listed, and dark at home", "unlisted page")


def viewers(scene):
    """By place, each viewer's client and the most restricted level that they may see there."""
    cast, places = scene.cast, {REPLAY: {}, PUBLIC_PAGES: {}, STAFF_PAGES: {}, API: {}, PARTNERS: {}}
    for name, who, address, level in [
        ("public", "anonymous", "198.51.100.1", PUBLIC),
        ("reading room", "anonymous", IN_THE_ROOM, ROOM),
        ("partner", "partner", "198.51.100.1", PUBLIC),
        ("another collection's curator", "outsider", "198.51.100.1", PUBLIC),
        ("staff", "reviewer", "198.51.100.1", STAFF),
    ]:
        app, api = cast.client(who), cast.api(who)
        app.defaults["REMOTE_ADDR"] = api.defaults["REMOTE_ADDR"] = address
        places[REPLAY][name] = follow_preview(app, scene.capture, client=replay_client(address))[0], level
        places[PUBLIC_PAGES][name] = app, level or PUBLIC
        places[STAFF_PAGES][name] = app, STAFF if level == STAFF else PUBLIC + 1
        places[API][name] = api, level
        places[PARTNERS][name] = api, level if who in ("partner", "reviewer") else PUBLIC + 1
    researcher = cast.api("researcher")
    places[API]["researcher"] = researcher, PUBLIC
    places[DATASETS] = {name: (places[PUBLIC_PAGES][name][0], PUBLIC) for name in ("reading room", "staff")}
    other = stored_capture(scene.add_site("http://other.example/"), {"http://other.example/": "Other"})
    places[REPLAY]["staff previewing another site"] = follow_preview(cast.client("reviewer"), other)[0], PUBLIC
    # Their previews are beside the point: with a key, staff see what anyone does.
    for place, like in ((LINKS, PUBLIC_PAGES), (LINKED_REPLAY, REPLAY)):
        levels = {"public": PUBLIC, "reading room": ROOM, "staff": PUBLIC}
        places[place] = {name: (places[like][name][0], level) for name, level in levels.items()}
    return places


@pytest.mark.parametrize("state", STATES)
def test_every_route_shows_the_same_to_the_same_viewers(state, scene):
    turn = IN_TURN[list(STATES).index(state) % len(IN_TURN)]
    check_routes([reveal for reveal in REVEALS if reveal is turn or not reveal.takes_turns], state, scene)


@pytest.mark.long
@pytest.mark.parametrize("state", STATES)
def test_so_do_all_the_routes_that_take_turns(state, scene):
    check_routes(IN_TURN, state, scene)


def check_routes(tried, state, scene):
    level, arrange = STATES[state]
    places = viewers(scene)
    raw = REVEALS[0]
    assert raw.shows(places[raw.place]["public"][0], scene.capture)  # so that anything cached would now be wrong
    arrange(scene)
    # Every route starts from the same querysets, so on PostgreSQL one is enough to try each state's SQL.
    reveals = tried if connection.vendor == "sqlite" or state == next(iter(STATES)) else [raw]
    if connection.vendor != "sqlite":
        reveals = [*reveals, *(reveal for reveal in tried if reveal.place == LINKS)]
    levels = dict.fromkeys(places, level)
    if state in OPENED_BY_LINK:
        levels |= {LINKS: PUBLIC, LINKED_REPLAY: PUBLIC}
    wrong = [
        f"{reveal.name} ({reveal.place}) {'hides it from' if levels[reveal.place] >= least else 'shows it to'} {who}"
        for reveal in reveals
        for who, (client, least) in places[reveal.place].items()
        if reveal.shows(client, scene.capture) != (levels[reveal.place] >= least)
    ]
    assert not wrong
    explained = standing_of(copies_of(URL, scene.cast.user("reviewer")).get()), standing_of_site(scene.site)
    assert [(each.level, bool(each.reasons)) for each in explained] == [(max(level, STAFF), level != PUBLIC)] * 2


def test_every_route_of_the_replay_host_is_in_the_table():
    names = {name for name in get_resolver("access.replay.urls").reverse_dict if isinstance(name, str)}
    assert names == HARMLESS | {reveal.name for reveal in REVEALS if reveal.place == REPLAY}
