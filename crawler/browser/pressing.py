"""Which of a page's controls are pressed, in what order, and for how long."""

import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from crawler.browser.controls import Control
from crawler.browser.remarks import Remarks
from crawler.browser.routes import Routes
from crawler.browser.stage import SCROLLING, Result, Stage
from crawler.traps.novelty import DATE_WORD, Recent
from crawler.urls import origin_of

MAX_PRESSES = 1000  # on one page
MAX_REPEATS = 250  # of one control, or of scrolling on
MAX_SECONDS = 900  # for one page's presses, pauses included
# Presses in a row that bring nothing, after which the other controls of a kind are passed over.
SAME_LABEL_TRIES, SAME_KIND_TRIES, PROVEN_KIND_TRIES = 3, 12, 100
NESTED_TRIES = 15  # the same among those that one control revealed, such as the parts of a date picker
# Pages on which a control brought the capture nothing, after which it is passed over.
SHARED_PAGES, OTHER_PAGES = 1, 3
MAX_REMEMBERED = 50_000
MIN_TILES = 3  # from one press, which make it a map's

_WORD = re.compile(r"[^\W\d_]+")


class Gain(IntEnum):
    NOTHING = 0
    LITTLE = 1  # such as the next month of an empty calendar
    NEW = 2


# A control is pressed again until it has used up its patience. "Next" may pass slides that were loaded in advance.
_COSTS = {Gain.NOTHING: 3, Gain.LITTLE: 1}
ONWARD_PATIENCE, OTHER_PATIENCE = 12, 2


class Task(NamedTuple):
    control: Control
    path: tuple[Control, ...] = ()  # the presses after which it appeared
    is_again: bool = False  # it pages a list that the last of them has replaced


@dataclass
class _Record:
    """How the controls of one kind have done on this page."""

    misses: int = 0  # in a row
    gains: int = 0
    has_fetched: bool = False
    idle_repeats: int = 0
    idle_pagings: int = 0


class Experience:
    """What a capture has learned of its site's controls, so that those on every page are not pressed on each."""

    def __init__(self, routes: Routes) -> None:
        self.routes = routes
        self._route_kinds: set[int] = set()
        self._idle_pages: Counter[int] = Counter()
        self._idle_labels: Counter[int] = Counter()
        self._met = Recent()

    def is_spent(self, control: Control) -> bool:
        is_route = self.routes.has_followed(control.href) or hash(control.kind) in self._route_kinds
        if control.href and is_route and not control.is_onward:  # it is followed as a link
            return True
        if control.is_onward or control.is_page_number or control.is_zooming or control.role in ("player", "scroll"):
            return False
        if self._idle_labels[hash((control.kind, control.label))] >= SAME_LABEL_TRIES * OTHER_PAGES:
            return True
        return self._idle_pages[hash(control.id)] >= (SHARED_PAGES if control.is_shared else OTHER_PAGES)

    def note(self, control: Control, result: Result, *, has_moved: bool) -> None:
        if has_moved and control.href:
            self._route_kinds.add(hash(control.kind))
        is_new = bool(self._met.unseen([*result.news.lines, *result.news.links]))
        effects = result.effects
        label = hash((control.kind, control.label))
        # An empty answer to this page's own control says nothing of the next page's.
        if is_new or (effects.has_reached_site and (effects.data or effects.files or not control.is_shared)):
            self._idle_pages.pop(hash(control.id), None)
            self._idle_labels[label] = -PROVEN_KIND_TRIES
        elif len(self._idle_pages) < MAX_REMEMBERED:
            self._idle_pages[hash(control.id)] += 1
            self._idle_labels[label] += not effects.has_asked


class Presser:
    """Works the controls of one page and of its routes. With `only_pages`, it presses none but those for paging."""

    def __init__(
        self, stage: Stage, experience: Experience, remarks: Remarks, limit: Callable[[], str], *, only_pages: bool
    ) -> None:
        self._only_pages = only_pages
        self.has_player = False  # whose film is not named in the page
        self.has_met_limit = False
        self._stage = stage
        self._experience = experience
        self._remarks = remarks
        self._outer_limit = limit
        self._deadline = 0.0
        self._presses = 0
        self._origin = ""
        self._tasks: deque[Task] = deque()
        self._queued: set[str] = set()
        self._pagers: set[str] = set()
        self._kinds: defaultdict[str, _Record] = defaultdict(_Record)
        self._barren: Counter[str] = Counter()  # by the control that revealed them
        self._label_misses: Counter[tuple[str, str]] = Counter()

    def wants_any(self, controls: Iterable[Control]) -> bool:
        return any(_is_workable(each) and not each.may_act and self._is_wanted(each) for each in controls)

    def press_all(self, url: str, *, has_more: bool, but: Iterable[str] = ()) -> None:
        """Work the controls of the view that the stage shows, `but` those ids. With `has_more`, scroll on first."""
        self._deadline = self._deadline or time.monotonic() + MAX_SECONDS
        self._origin = origin_of(url)
        self._queued = set(but)
        self._tasks = deque([Task(SCROLLING)] * has_more + self._appeared(()))
        try:
            while self._tasks:
                self._do(self._tasks[0])
        except _LimitError as met:
            self.has_met_limit = True
            self._remarks.limit(str(met))
        finally:  # also if the browser has died
            for task in self._tasks:
                if task.control is not SCROLLING and self._is_wanted(task.control):
                    self._remarks.left(task.control.name)

    def _do(self, task: Task) -> None:
        later: list[Task] = []
        is_paged_in_vain = task.is_again and self._kinds[task.path[-1].kind].idle_pagings > 1
        is_barren = task.path and self._barren[task.path[0].id] >= NESTED_TRIES
        if self._is_wanted(task.control) and not (is_paged_in_vain or is_barren):
            self._check_limits()
            control = self._stage.reach(task.control, task.path)
            if control and not control.may_act and not self._is_barred(control):
                later = self._work(task._replace(control=control))
        self._tasks.popleft()
        # What a press has shown is worked while it is there. Page numbers are taken in their order.
        self._tasks.extendleft(reversed([each for each in later if not each.control.is_page_number]))
        self._tasks.extend(each for each in later if each.control.is_page_number)

    def _work(self, task: Task) -> list[Task]:
        """Press a control for as long as it brings more. Return the work that this has led to."""
        control = task.control
        path = task.path
        later: list[Task] = []
        spent = 0
        for count in range(1, MAX_REPEATS + 1):
            self._check_limits()
            self._presses += 1
            result = self._stage.press(control)
            # What a link brought when it was tried as a route is no longer news, but more may follow it.
            is_known = count == 1 and self._experience.routes.has_pressed(control.href)
            gain = Gain.NEW if is_known else _gain_of(result)
            self._learn(task, result, gain, count)
            path = (*path, control)
            if self._stage.has_moved:
                return later
            if count == 1 and gain == Gain.NEW and not task.is_again:
                later += self._pagers_again(path, result)
            later += self._appeared(path)
            spent = 0 if gain == Gain.NEW else spent + _COSTS[gain]
            again = self._again(task._replace(control=control), result, spent)
            if not again:
                return later + [Task(SCROLLING, path)] * (result.ending == "more" and control is not SCROLLING)
            control = again
        self._remarks.limit("scrolling" if control is SCROLLING else "presses")
        if control is not SCROLLING:
            self._remarks.left(control.name)
        return later

    def _again(self, task: Task, result: Result, spent: int) -> Control | None:
        """Return the control as it now is, if it is worth another press."""
        first = task.control
        if first is SCROLLING:
            return first if result.ending == "more" and spent < ONWARD_PATIENCE else None
        control = self._stage.successor_of(first)
        if (
            not control
            or control.role != "button"
            or not control.is_ready
            or control.may_act
            or self._is_barred(control)
        ):
            return None
        if result.ending not in ("done", "more") or control.is_behind > first.is_behind or control.is_page_number:
            return None
        if control.is_zooming or result.effects.tiles >= MIN_TILES or (result.effects.refusals and spent):
            return None
        if self._is_pager(control) and not task.is_again:
            has_asked_in_vain = result.effects.has_asked and not (result.effects.data or result.effects.files) and spent
            return control if spent < ONWARD_PATIENCE and not has_asked_in_vain else None
        is_promising = self._is_pager(control) or self._kinds[control.kind].idle_repeats < SAME_LABEL_TRIES
        return control if spent < OTHER_PATIENCE and is_promising else None

    def _learn(self, task: Task, result: Result, gain: Gain, count: int) -> None:
        control = task.control
        effects = result.effects
        record = self._kinds[control.kind]
        if task.path and not self._is_pager(task.path[0]):
            root = task.path[0].id
            self._barren[root] = 0 if gain == Gain.NEW else self._barren[root] + 1
        if result.has_failed or (effects.failures and not gain):
            if result.has_failed:
                self._remarks.limit("time")
            self._remarks.left(control.name)
        elif effects.refusals and not (effects.data or effects.files):
            self._remarks.refused(control.name)
        if count > 1:
            record.idle_repeats = 0 if gain == Gain.NEW else record.idle_repeats + 1
            if gain == Gain.NEW and effects.data:
                self._pagers.add(control.id)
        elif task.is_again:
            self._kinds[task.path[-1].kind].idle_pagings += gain != Gain.NEW
        else:
            self._experience.note(control, result, has_moved=self._stage.has_moved)
            record.gains += bool(gain)
            record.has_fetched |= bool(effects.data or effects.files)
            is_plain_link = control.href and result.ending == "idle"
            record.misses = 0 if gain else record.misses + (SAME_KIND_TRIES // 2 if is_plain_link else 1)
            label = (control.kind, control.label)
            self._label_misses[label] = 0 if gain else self._label_misses[label] + 1

    def _appeared(self, path: tuple[Control, ...]) -> list[Task]:
        """Return a task for each control that has not been met before."""
        is_paging = bool(path) and self._is_pager(path[-1])
        found = []
        for control in self._stage.controls.values():
            if control.id in self._queued or not _is_workable(control):
                continue
            self._queued.add(control.id)
            if control.former_id in self._queued and control.was not in ("", control.key):
                continue
            is_foreign = control.frame.startswith("http") and not control.frame.startswith(f"{self._origin}/")
            self.has_player |= control.role == "player" and not is_foreign
            if is_foreign and (control.is_plain or control.href) and not control.is_onward:  # it may be an advert
                continue
            if is_paging and (control.is_backward or control.is_page_number):  # other ways to the same pages
                continue
            if control.may_act:
                self._remarks.refused(control.name)
            else:
                found.append(Task(control, path))
        return sorted(found, key=lambda task: _turn_of(task.control))

    def _pagers_again(self, path: tuple[Control, ...], result: Result) -> list[Task]:
        """After a tab or a filter has replaced a list, page through the new one."""
        pressed = path[-1]
        has_replaced = result.effects.data and (result.news.gone > 1 or pressed.role in ("tab", "option"))
        if not has_replaced or self._is_pager(pressed) or pressed.is_page_number or pressed is SCROLLING:
            return []
        pagers = (each for each in self._stage.controls.values() if each.is_ready and self._is_pager(each))
        return [Task(each, path, is_again=True) for each in pagers if not each.may_act and each.id in self._queued][:2]

    def _is_pager(self, control: Control) -> bool:
        return control.is_onward or control.id in self._pagers

    def _is_wanted(self, control: Control) -> bool:
        if control is SCROLLING:
            return True
        if self._experience.is_spent(control) or self._is_barred(control):
            return False
        record = self._kinds[control.kind]
        if record.has_fetched or record.gains > 1:
            return record.misses < PROVEN_KIND_TRIES
        is_label_spent = self._label_misses[control.kind, control.label] >= SAME_LABEL_TRIES
        return record.misses < SAME_KIND_TRIES and not is_label_spent

    def _is_barred(self, control: Control) -> bool:
        return self._only_pages and control is not SCROLLING and not control.is_plainly_paging

    def _check_limits(self) -> None:
        if self._presses >= MAX_PRESSES:
            raise _LimitError("presses")
        if time.monotonic() > self._deadline:
            raise _LimitError("time")
        if name := self._outer_limit():
            raise _LimitError(name)


class _LimitError(Exception):
    """Its text is the limit's name."""


def _is_workable(control: Control) -> bool:
    return control.is_ready and control.role != "open" and not control.is_declining


def _turn_of(control: Control) -> int:
    if control.is_onward or control.is_zooming:
        return 0
    if control.is_closing:
        return 3
    return 2 if control.role in ("tab", "option", "player") else 1


def _gain_of(result: Result) -> Gain:
    """Judge what a press has brought. Dates and counters change for ever, so they count for little."""
    news = result.news
    effects = result.effects
    words = [_WORD.findall(line.lower()) for line in news.lines]
    dates = sum(bool(line) and all(map(DATE_WORD.fullmatch, line)) for line in words)
    worded = sum(map(bool, words)) - dates
    has_figures = effects.data and len(news.lines) > 1
    if effects.files or (worded and (effects.data or news.has_new_words or worded > 2)):
        return Gain.NEW
    if (news.links or has_figures) and not dates:
        return Gain.NEW
    return Gain.LITTLE if worded or effects.data or news.links else Gain.NOTHING
