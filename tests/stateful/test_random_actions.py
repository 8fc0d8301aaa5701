"""Random sequences of everyday actions, played against tests/stateful/model.py.

Two sites of one collection share a page, and the first is in another collection too. For a long run:
STATEFUL_RUNS=200 STATEFUL_SEED=2 pytest -s tests/stateful
"""

import os
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.exceptions import ValidationError
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from access.models import Span, Takedown, UnlistedLink
from access.policy import permissions, surt_ranges, takedowns, unlisted_links
from access.policy.launches import launch
from access.policy.withholding import set_withheld
from acquisition.models import Capture, Resource
from catalog.fulltext.indexer import index_all
from catalog.models import Record
from catalog.records import publication
from catalog.tasks import refresh_records
from collection.accounts.tokens import create_token
from collection.lifecycle import create_collection
from collection.models import Collection, Site
from collection.sites import moves, twins
from collection.sites.listing_actions import remove_listings
from collection.sites.merge import merge_sites
from dashboard.archive_now.batches import archive_now
from dashboard.archive_now.pasted import Pasted
from notification.responses import answers
from preservation.closures import reapplication
from preservation.erasure import index_removal, orders
from preservation.stores.rounds import look_after_stores
from preservation.tasks import write_closures
from research.changes.tasks import catch_up
from tests.access.policy.test_decision import REVEALS
from tests.preservation.steps import files_holding
from tests.preservation.stores.test_audit import body_of
from tests.stateful import model
from tests.stateful.installation import Installation
from tests.stateful.probes import PROBES, Expected
from tests.support import make
from tests.support.cast import Cast, make_collection
from tests.support.content_routes import STAFF_PAGES
from tests.testweb.casebook import page

RUNS, STEPS = int(os.environ.get("STATEFUL_RUNS", 4)), 25
START = datetime(2026, 3, 2, tzinfo=UTC)
# /a and /b hold the same bytes, and so are stored once.
WORDS = {"/": "Quagga", "/a": "Okapi", "/b": "Okapi", "/Case.html": "Tapir", "/case.html": "Numbat"}
OTHER_FRONT_PAGE = "Pangolin"

some = st.integers(0, 29)  # picks one of whatever there is at that step
days = st.sampled_from([None, 2, 30])


def pick(items, number):
    return list(items)[number % len(items)]


def holding(word, more=""):
    return page(f"<p>{word}</p>{more}")


class World:
    """What every run starts from."""

    def __init__(self, web, installation, clock):
        self.installation, self.clock, self.steps = installation, clock, 0
        links = "".join(f"<a href={path}>.</a>" for path in WORDS)
        first = web({path: holding(word, links * (path == "/")) for path, word in WORDS.items()})
        second = web({"/": holding(OTHER_FRONT_PAGE, f"<iframe src={first.url('/a')}></iframe>")})
        self.words = {first.url(path): word for path, word in WORDS.items()} | {second.url(): OTHER_FRONT_PAGE}
        vote, other = make_collection(), create_collection("other")
        self.sites, self.notices = {}, {}
        for collection, server in ((vote, first), (vote, second), (other, first)):
            site = make.approved_site(collection, server.url())
            publication.publish_collection(collection, None)
            self.sites[site.pk] = model.Site(collection.slug, {server.url().split("/")[2]})
            self.notices[site.pk] = answers.log_contact(site, None, channel="email", address="owner@site.example")
        Capture.objects.all().delete()  # approval asks for one
        partner = Cast(vote).user("partner")
        partner.roles.create(collection=other, name="partner")
        for further in (create_collection("third"), create_collection(model.OPT_IN, policy="opt-in")):
            launch(further, None)
            partner.roles.create(collection=further, name="partner")
        token = create_token(partner, "tests")
        self.partner = Client(headers={"host": "localhost:8000", "authorization": f"Token {token}"})
        look_after_stores()
        installation.keep_as_start()


class Actions(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.model = world, model.Model(deepcopy(world.sites))
        self.erased, self.backed_up, self.step = set(), None, 0
        world.installation.start_again()
        world.clock.move_to(START)

    @property
    def today(self):
        return timezone.localdate()

    def site(self, number):
        """A site that is not merged, and the model's."""
        pk = pick(self.model.sites, number)
        return Site.objects.get(pk=pk), self.model.sites[pk]

    def day_in(self, count):
        return count and self.today + timedelta(count)

    def keep(self, capture):
        self.model.site_of[capture.pk] = capture.site_id
        rows = list(capture.resources.values_list("url", "at"))
        self.model.copies += [model.Copy(capture.pk, url, at, self.world.words.get(url, "")) for url, at in rows]
        return rows

    @initialize(embargo=days)
    def capture_each_site(self, embargo=None):
        for number in (*range(len(self.model.sites)), 0):  # a second capture makes revisits
            self.capture(number)
        if embargo:
            self.owner_answers(1, "granted", embargo)

    @rule(site=some)
    def capture(self, site):
        self.world.clock.shift(timedelta(hours=1))
        site, modelled = self.site(site)
        if modelled.answer == "refused":  # which stops capture
            return
        capture = make.capture(site.listings.first() or site)
        rows = self.keep(capture)
        own = {url for url in self.world.words if url.split("/")[2] in modelled.hosts}
        fronts = {url for url in own if url.endswith("/")}
        assert {url for url, _at in rows} >= (own if len(fronts) == 1 else fronts) - self.erased
        look_after_stores()

    @rule()
    def let_days_pass(self):
        self.world.clock.shift(timedelta(3))

    @rule(site=some, answer=st.sampled_from(["granted", "granted", "reading-room", "refused"]), embargo=days)
    def owner_answers(self, site, answer, embargo):
        site, modelled = self.site(site)
        until = None if answer == "refused" else self.day_in(embargo)
        answers.answer_as_owner(self.world.notices[site.pk], [site.pk], [answers.OwnerAnswer([site.pk], answer, until)])
        modelled.answer, modelled.owners_embargo = answer, until or modelled.owners_embargo

    @rule(site=some, answer=st.sampled_from(["granted", "granted", "reading-room", "refused"]))
    def staff_record_an_answer_with_no_date(self, site, answer):
        embargoed = [n for n, each in enumerate(self.model.sites.values()) if each.owners_embargo]
        site, modelled = self.site(pick(embargoed, site) if embargoed else site)  # where it could do harm
        answers.decide([site.pk], answer, "licence", None, source="A licence")
        modelled.answer = answer

    @rule(site=some, until=days, rolling=days)
    def staff_set_an_embargo(self, site, until, rolling):
        site, modelled = self.site(site)
        modelled.staff_embargo, modelled.rolling_days = self.day_in(until), rolling
        permissions.set_embargo([site.pk], None, until=modelled.staff_embargo, days=rolling)

    @rule(site=some, url=some)
    def take_down(self, site, url):
        url = pick(self.world.words, url)
        takedown = takedowns.take_down(self.site(site)[0].collection, None, url=url, reason="A court's order")
        self.model.takedowns[takedown.pk] = url

    @precondition(lambda self: self.model.takedowns)
    @rule(takedown=some)
    def lift_a_takedown(self, takedown):
        pk = pick(self.model.takedowns, takedown)
        takedowns.lift(Takedown.objects.get(pk=pk), None)
        del self.model.takedowns[pk]

    @precondition(lambda self: self.model.site_of)
    @rule(capture=some)
    def withhold_or_release(self, capture):
        pk = pick(self.model.site_of, capture)
        self.model.withheld ^= {pk}
        set_withheld(Capture.objects.get(pk=pk), pk in self.model.withheld, "Defaced", None)

    @rule(site=some, collection=st.sampled_from(["third", model.OPT_IN]))
    def list_or_take_out(self, site, collection):
        site, _modelled = self.site(site)
        if not remove_listings(site.listings.filter(collection__slug=collection), None):
            with suppress(ValidationError):  # it is at home there, or its twin is
                moves.list_site(site, Collection.objects.get(slug=collection), None)

    @rule(site=some, collection=st.sampled_from(["vote", "third", model.OPT_IN]), keep_listed=st.booleans())
    def move(self, site, collection, keep_listed):
        site, modelled = self.site(site)
        keep_listed &= modelled.collection != "vote"  # the probes of datasets and packages know of no listings
        with suppress(ValidationError):
            moves.move_to(site, Collection.objects.get(slug=collection), None, keep_listed=keep_listed)
            modelled.move(collection)

    @rule(site=some)
    def join(self, site):
        home, _modelled = self.site(site)
        twin = twins.twins_of(home).exclude(collection__slug="vote").first()
        closed = [copy for copy in self.model.copies if not self.model.is_open(copy, self.today)]
        with suppress(ValidationError):  # it would open something
            if twin and twins.join(twin, home, None):
                self.model.merge(twin.pk, home.pk)
                self.model.withheld |= set(home.captures.filter(withheld=True).values_list("pk", flat=True))
        assert not any(self.model.is_open(copy, self.today) for copy in closed)

    @precondition(lambda self: [each.collection for each in self.model.sites.values()][:2] == ["vote", "vote"])
    @rule(keep_first=st.booleans())
    def merge(self, keep_first):
        merged, modelled = self.site(keep_first)
        kept, modelled_kept = self.site(not keep_first)
        if modelled.record == "withdrawn" and modelled_kept.record != "withdrawn":
            with pytest.raises(ValidationError):
                merge_sites(merged, kept, None)
            return
        closed = [copy for copy in self.model.copies if not self.model.is_open(copy, self.today)]
        merge_sites(merged, kept, None)
        self.model.merge(merged.pk, kept.pk)
        assert not any(self.model.is_open(copy, self.today) for copy in closed)

    @rule(site=some)
    def withdraw(self, site):
        site, modelled = self.site(site)
        publication.withdraw(Record.objects.filter(site=site), None)
        modelled.record = "withdrawn"

    @rule(site=some)
    def publish(self, site):
        site, modelled = self.site(site)
        publication.publish(
            site.collection, Record.objects.filter(site=site), None, launching=False, withdrawn_too=True
        )
        modelled.record = "published"

    @rule(site=some)
    def publish_all_which_leaves_the_withdrawn(self, site):
        publication.publish_collection(self.site(site)[0].collection, None)

    @rule(url=some)
    def erase(self, url):
        twins = [url for url, word in self.world.words.items() if word == WORDS["/b"]]
        url = pick([*reversed(twins), *self.world.words], url)
        orders.order_erasure(orders.draft([url], "Case 7"), None)
        look_after_stores()
        self.erased.add(url)

    @rule(site=some)
    def archive_a_page_now(self, site):
        self.world.clock.shift(timedelta(hours=1))
        site = self.site(site)[0]
        url = next(url for url in self.world.words if url.endswith("/a"))
        link = archive_now(Pasted([url], []), site.collection, None)
        if link.pages.get().capture_id:
            capture = make.run_capture(link.pages.get().capture_id)
            self.keep(capture)
            self.model.links[link.key] = capture.pk
            look_after_stores()

    @precondition(lambda self: self.model.links)
    @rule(link=some)
    def revoke_a_link(self, link):
        key = pick(self.model.links, link)
        unlisted_links.revoke(UnlistedLink.objects.filter(key=key), None)
        self.model.revoked.add(key)

    @rule()
    def back_up(self):
        self.world.installation.back_up()
        self.backed_up = deepcopy(self.model)

    @precondition(lambda self: self.backed_up)
    @rule()
    def restore(self):
        write_closures()  # as the worker does every few seconds
        self.world.installation.restore()
        look_after_stores()
        self.model = deepcopy(self.backed_up).closed_as(self.model)
        urls = set(self.model.takedowns.values())
        self.model.takedowns = dict(Takedown.objects.filter(lifted_at=None).values_list("pk", "url"))
        assert set(self.model.takedowns.values()) == urls
        self.backed_up = deepcopy(self.model)  # the backup keeps the list that it has now

    @invariant()
    def every_route_shows_what_is_open(self):
        self.world.steps += 1
        self.step += 1
        index_all()
        catch_up()
        refresh_records()
        held = [copy for copy in self.model.copies if copy.url not in self.erased]
        shown = [copy for copy in held if self.model.is_open(copy, self.today)]
        words = self.world.words
        expected = Expected(self.model, held, shown, list(words), list(words.values()), self.world.partner, self.step)
        for check in dict.fromkeys(PROBES.values()):
            check(expected)

    @invariant()
    def only_what_was_named_is_erased(self):
        rows = {(row.capture_id, row.url): row for row in Resource.objects.select_related("file", "original__file")}
        held = [copy for copy in self.model.copies if copy.url not in self.erased]
        assert set(rows) == {(copy.capture, copy.url) for copy in held}
        for copy in held:
            assert copy.word.encode() in body_of(rows[copy.capture, copy.url]), copy
        installation, words = self.world.installation, self.world.words
        for word in set(words.values()) - {word for url, word in words.items() if url not in self.erased}:
            assert not files_holding(word.encode(), installation.data, installation.replica), word


def test_every_route_that_can_show_content_has_a_probe():
    assert set(PROBES) == {reveal.name for reveal in REVEALS if reveal.place != STAFF_PAGES}


@pytest.fixture
def world(transactional_db, settings, tmp_path, web):
    with Installation(tmp_path, settings).connected() as installation, time_machine.travel(START) as clock:
        yield World(web, installation, clock)


@pytest.mark.sqlite_only  # as backups are
def test_no_sequence_of_actions_opens_or_destroys_anything_else(world):
    limits = settings(
        max_examples=RUNS,
        stateful_step_count=STEPS,
        derandomize=False,
        report_multiple_bugs=False,
        phases=[Phase.generate],  # shrinking would take hours; a failure prints its steps
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(int(os.environ.get("STATEFUL_SEED", 1)))(lambda: Actions(world))
    run_state_machine_as_test(machine, settings=limits)
    print(f"{world.steps} steps were checked.")


@pytest.mark.sqlite_only
def test_listing_moving_and_joining_open_nothing_and_outlast_a_restore(world):
    machine = Actions(world)
    machine.capture_each_site()
    for name, *arguments in [
        ("list_or_take_out", 0, "third"),
        ("back_up",),
        ("move", 1, model.OPT_IN, False),
        ("withdraw", 0),
        ("join", 0),
        ("publish", 0),
        ("move", 1, "third", True),
        ("restore",),
    ]:
        getattr(machine, name)(*arguments)
        machine.every_route_shows_what_is_open()
    assert machine.site(1)[1].is_overridden


def destroy_the_twins(monkeypatch):
    monkeypatch.setattr(index_removal, "lend_payloads", lambda ids: Resource.objects.filter(original__in=ids).delete())


def let_an_empty_date_lift_the_embargo(monkeypatch):
    decide = answers.decide

    def lifting(*args, **kwargs):
        return decide(*args, **kwargs | {"lift_embargo": not kwargs.get("embargo_until")})

    monkeypatch.setattr(answers, "decide", lifting)


def keep_an_embargo_to_its_own_site(monkeypatch):
    refresh = surt_ranges.refresh_sites

    def without_embargoes(site_ids):
        refresh(site_ids)
        Span.objects.filter(kind=Span.Kind.EMBARGO).delete()

    monkeypatch.setattr(surt_ranges, "refresh_sites", without_embargoes)


def forget_revoked_links(monkeypatch):
    monkeypatch.setattr(reapplication, "_links", lambda snapshot: [])


FAULTS = {
    forget_revoked_links: [
        ("archive_a_page_now", {"site": 0}),
        ("back_up", {}),
        ("revoke_a_link", {"link": 0}),
        ("restore", {}),
    ],
    destroy_the_twins: [("erase", {"url": 0})],
    let_an_empty_date_lift_the_embargo: [
        ("owner_answers", {"site": 0, "answer": "granted", "embargo": 30}),
        ("staff_record_an_answer_with_no_date", {"site": 0, "answer": "granted"}),
    ],
    keep_an_embargo_to_its_own_site: [("staff_set_an_embargo", {"site": 0, "until": 30, "rolling": None})],
}


@pytest.mark.sqlite_only
@pytest.mark.parametrize("take_out_the_fix", FAULTS, ids=lambda fault: fault.__name__)
def test_the_checks_catch_a_fault_whose_fix_is_taken_out(take_out_the_fix, world, monkeypatch):
    def play():
        machine = Actions(world)
        machine.capture_each_site()
        for name, arguments in FAULTS[take_out_the_fix]:
            getattr(machine, name)(**arguments)
            machine.only_what_was_named_is_erased()
            machine.every_route_shows_what_is_open()

    play()
    take_out_the_fix(monkeypatch)
    with pytest.raises(AssertionError):
        play()
