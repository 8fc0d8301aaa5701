"""Carrying a repair's requests from the database to its engine, and the results back. The dispatcher's thread does."""

import math
import time

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, Repair, RepairItem
from acquisition.repairs import closed, switch
from acquisition.repairs.items import digest_of, recount
from crawler.http import proxy_replies
from crawler.repair import RepairEngine, Result

CHECK_SECONDS = 3  # between looks at the site's rules, unless there are new requests

_PASSING = {"dns-failed", "connect-failed", "connection-lost", "timeout", "tls-failed", "robots-unreachable", "fault"}
_PASSING |= {proxy_replies.UNREACHABLE, proxy_replies.NO_ANSWER}

State = RepairItem.State


class Feed:
    def __init__(self, repair: Repair, engine: RepairEngine) -> None:
        self._repair = repair
        self._engine = engine
        self._checked = -math.inf
        capture = repair.patch.capture
        if capture.seed_url and capture.entry_url:
            engine.follow_seed(capture.seed_url, capture.entry_url)
        with transaction.atomic():  # an attempt that was interrupted has taken its files with it
            repair.items.filter(is_asked=False).delete()
            repair.items.filter(state__in=[State.FETCHING, State.ADDED]).update(state=State.WAITING, entry=None)
            recount(repair)

    def turn(self) -> None:
        self.store_results()
        repair = Repair.objects.select_related("patch__capture").get(pk=self._repair.pk)
        waiting = list(repair.items.filter(state=State.WAITING).order_by("pk"))
        if repair.is_discarded:
            self._engine.stop()
            return
        if waiting or time.monotonic() - self._checked >= CHECK_SECONDS:
            if problem := _why_it_must_end(repair):
                Repair.objects.filter(pk=repair.pk).update(on_until=None, why_off=problem)
                self._engine.switch_off(at_once=True)
                return
            self._engine.is_closed = closed.current_test()
            self._checked = time.monotonic()
        if waiting:
            repair.items.filter(pk__in=[item.pk for item in waiting], state=State.WAITING).update(state=State.FETCHING)
            for item in waiting:
                self._engine.ask(item.as_ask())
        if not repair.is_on:
            self._engine.switch_off()

    def store_results(self) -> None:
        results = self._engine.results
        count = len(results)
        if not count:
            return
        with transaction.atomic():
            for number in range(count):
                self._store(results[number])
            recount(self._repair)
        for _number in range(count):  # only now, as the database may have been busy
            results.popleft()

    def _store(self, result: Result) -> None:
        entry = result.entry
        if entry:
            state = State.ADDED if entry.status < 400 else State.FAILED
        else:
            state = State.FAILED if result.rule in _PASSING else State.REFUSED
        outcome = {"state": state, "rule": result.rule, "entry": entry and entry._asdict(), "at": timezone.now()}
        items = self._repair.items
        if result.ask:
            items.filter(pk=result.ask.id).update(**outcome)
        elif entry:
            digest = digest_of("GET", entry.url, "")
            found = {"url": entry.url, "page": result.page, "likeness": digest, "is_asked": False}
            items.update_or_create(digest=digest, defaults=outcome, create_defaults=found | outcome)


def _why_it_must_end(repair: Repair) -> str:
    capture = repair.patch.capture
    if capture.state != Capture.State.FINISHED:
        return _("The capture was deleted meanwhile.")
    if hold := switch.hold_on(capture):
        return hold
    if switch.settings_for(capture).to_json() != repair.patch.crawl_settings:
        return _("Repair was switched off, because the site's settings changed. Switch it on again.")
    return ""
