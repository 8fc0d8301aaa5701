"""A page whose controls are being worked: which it has, what has been pressed, and the way back to an earlier state.

Replay can answer only the requests that were captured. So each control is pressed in the state in which a reader meets
it, and not after other controls have sorted, filtered or paged what it asks for.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from crawler.browser.controls import Control, parse_controls
from crawler.browser.interception import Supply
from crawler.browser.pool import Visit
from crawler.browser.rendering import Gathering, News, read_views
from crawler.browser.traffic import Effects

MAX_WALLS = 3  # tries at getting past consent walls
FREE_RELOADS = 60  # after these, the page is reloaded only to find a control that has gone
MAX_RELOADS = 120
MAX_CLOSERS = 2

# Stands for scrolling on, in a page that grows as it is scrolled.
SCROLLING = Control("", "", "", "", "scroll", "", "", "", "", "", False, False, True, False, False, False)

_PAGE_NUMBER = re.compile(r"/page/\d+(?=/|$)")
_NUMBER = re.compile(r"(?:/\w{1,8})?/\d+$")
_ROUTE = re.compile(r"#[!/][^?]*")


class Trace(IntEnum):
    """How far a press may bear on what later presses ask for."""

    NONE = 0
    OTHER_KINDS = 1
    ALL = 2


class Step(NamedTuple):
    control: Control
    trace: Trace


class Result(NamedTuple):
    ending: str  # as `LiveTab.press` gives it
    effects: Effects
    news: News

    @property
    def has_failed(self) -> bool:
        return self.ending in ("hung", "waiting")


class OutOfReloadsError(Exception):
    pass


class Stage:
    def __init__(
        self, visit: Visit, supply: Supply, gathering: Gathering, seconds: float, is_served: Callable[[str], bool]
    ) -> None:
        self.controls: dict[str, Control] = {}
        self.has_moved = False  # to another of the application's pages
        self.after_reload: Callable[[], None] | None = None  # leads to the view whose controls are being worked
        self._visit = visit
        self._supply = supply
        self._gathering = gathering
        self._seconds = seconds
        self._is_served = is_served
        self._home = ""
        self._place = ""  # the same, or where a pager has taken it
        self._address = ""
        self._steps: list[Step] = []
        self._renamed: dict[str, str] = {}
        self._reloads = 0
        self._not_maps: set[str] = set()  # kinds of "+" and "-" that only fold something

    def enter(self, url: str) -> bool:
        """Get past any consent wall, and take what is left for the first view. Return whether there was a wall."""
        self.begin(url)
        had_wall = self.pass_walls()
        self._do("save")
        return had_wall

    def begin(self, url: str) -> None:
        self._home = self._place = self._address = url
        self._look(always=True)

    def pass_walls(self) -> bool:
        self._look()
        return not self._supply.keeper and self._pass_walls()  # a member's consent is recorded

    def seek(self, step: dict[str, Any], least_rank: int, seconds: float) -> dict[str, Any]:
        """Find what a curator's step names, as `StepTab.seek` does."""
        return self._visit.do("seek", step, least_rank, seconds, seconds=seconds + self._seconds)

    def take_step(self, step: dict[str, Any], *, by_mouse: bool) -> Result:
        if step["text"]:
            self._supply.note_typed(step["text"])
        # A gate that saves its answer by a write is answered as a consent wall is.
        with self._supply.pressing(is_consent=step["action"] == "press") as effects:
            ending = self._wait("use_sought", step, by_mouse)
        return Result(ending, effects, self._read_step_news())

    def linger(self, seconds: float) -> Result:
        with self._supply.pressing() as effects:
            self._visit.do("linger", seconds, seconds=seconds + self._seconds)
            ending = self._wait("finish")
        return Result(ending, effects, self._read_step_news())

    def load_anew(self) -> Result:
        """Ask the site for the page again, and take its answer for the first view."""
        with self._supply.repeating(reloads=True, afresh=True):
            self._visit.do("reload", self._home, self._seconds / 2, seconds=self._seconds)
        with self._supply.pressing(loads=True) as effects:
            self._wait("explore")
        views = read_views(self._visit, self._seconds)
        self.begin(self._home)
        return Result("done", effects, self._gathering.replace_first(views))

    def cookies(self) -> list[Any]:
        return self._do("cookies")

    def keep_state(self) -> None:
        """Make what steps have stored in the browser, such as the answer to a gate, hold for the rest of the site."""
        self._look(always=True)
        self._do("save")

    def catch_up(self) -> None:
        """Take in what has appeared without a press."""
        self._read_news()
        self._look(always=True)

    def go_to(self, url: str) -> None:
        self._home = url
        self.reload()

    def leave(self) -> None:
        """Undo what presses have stored in the browser, so that the next page looks as it does to a new reader."""
        self._do("restore")

    def press(self, control: Control, *, by_mouse: bool = False) -> Result:
        with self._supply.pressing(is_consent=by_mouse) as effects:
            if control is SCROLLING:
                ending = self._wait("scroll_on")
            else:
                is_slow = control.role == "player" or (control.is_zooming and control.kind not in self._not_maps)
                ending = self._wait("press", control.frame, control.key, by_mouse, is_slow)
        if control.is_zooming and not effects.has_asked:
            self._not_maps.add(control.kind)
        news = self._read_news(is_paging=control.is_onward or control.is_page_number)
        if ending == "hung":
            self._steps.append(Step(control, Trace.ALL))
        elif self._look() or effects.has_asked or self.has_moved:
            is_repeated = bool(self._steps) and self._steps[-1].control.id == control.id
            self._steps.append(Step(control, _trace_of(control, effects, news, is_repeated=is_repeated)))
        return Result(ending, effects, news)

    def successor_of(self, control: Control) -> Control | None:
        """Return a control that has just been pressed as it is now, with whatever words."""
        renamed = (each for each in self.controls.values() if each.former_id == control.id)
        return next(renamed, None) or self.controls.get(control.id)

    def reach(self, control: Control, path: tuple[Control, ...]) -> Control | None:
        """Bring the page to the state that the presses in `path` lead to. Return the control as it is there."""
        if self.has_moved:
            with self._supply.repeating():
                self._wait("go_back")
            self.catch_up()
        done, others = self._compare(path)
        is_loose = self._reloads >= FREE_RELOADS or (control.is_page_number and bool(path))
        is_clean = not self.has_moved and (is_loose or not any(_bears_on(step, control) for step in others))
        if is_clean:
            if not (is_loose and self._find(control, path)):
                self._repeat(path[done:])
            if not self._find(control, path) and path and others and not path[-1].is_onward:
                self._repeat(path[-1:])  # a later press has closed the menu that this one opened
            self._uncover(control)
            if (found := self._find(control, path)) or not others:
                return found
        self.reload()
        if (path[0] if path else control).id not in self.controls:  # it may have come by scrolling
            with self._supply.repeating():
                self._wait("explore")
            self._look()
        self._repeat(path)
        return self._find(control, path)

    def reload(self, *, afresh: bool = False) -> None:
        """Show the first view again. With `afresh`, ask the site for the page, whose answer may be another now."""
        if self._reloads >= MAX_RELOADS:
            raise OutOfReloadsError
        self._reloads += 1
        if not afresh:
            self._do("restore")
        with self._supply.repeating(reloads=True, afresh=afresh):
            self._visit.do("reload", self._home, self._seconds / 2, seconds=self._seconds)
            while self._supply.pacing.await_line():
                self._do("finish", self._seconds / 2)
        self.has_moved = False
        self._place = self._address = self._home
        self._gathering.add_news(self._do("news"), with_text=afresh)
        self._look(always=True)
        if not afresh:
            self.pass_walls()
        if self.after_reload and not afresh:
            self.after_reload()
            self._look(always=True)
        self._steps = []

    def _pass_walls(self) -> bool:
        tried: set[str] = set()
        for _try in range(MAX_WALLS):
            choices = [each for each in self.controls.values() if each.consent_rank and each.id not in tried]
            if not choices:
                break
            choice = max(choices, key=lambda each: each.consent_rank)
            if tried and choice.consent_rank < 3 and not choice.is_closing:  # consent once given is not taken back
                break
            tried.add(choice.id)
            if self.press(choice, by_mouse=True).news.wants_reload and self._supply.may_load_afresh:
                self.reload(afresh=True)
        if tried:
            self._steps = []
        return bool(tried)

    def _compare(self, path: tuple[Control, ...]) -> tuple[int, list[Step]]:
        """Return how many presses of `path` have been made, and the other presses."""
        done = 0
        others = []
        for step in self._steps:
            if done < len(path) and step.control.id == path[done].id:
                done += 1
            else:
                others.append(step)
        return done, others

    def _repeat(self, path: tuple[Control, ...]) -> None:
        for earlier in path:
            control = SCROLLING if earlier is SCROLLING else self._current(earlier)
            if not control or (control.may_act and not control.consent_rank):
                return
            with self._supply.repeating():
                self.press(control)

    def _find(self, control: Control, path: tuple[Control, ...]) -> Control | None:
        if control is SCROLLING:
            return control
        found = self._current(control)
        # A control of the first view answers just as well when another has folded it away.
        if not found or (path and not found.is_ready) or (found.is_behind and not control.is_behind):
            return None
        return found

    def _current(self, control: Control) -> Control | None:
        return self.controls.get(control.id) or self.controls.get(self._renamed.get(control.id, ""))

    def _uncover(self, control: Control) -> None:
        """Close any dialog that has come to lie over a control."""

        def is_covered() -> bool:
            return self.controls.get(control.id, control).is_behind and not control.is_behind

        if is_covered():
            with self._supply.pressing():
                self._wait("escape")
            self._look(always=True)
        closers = [each for each in self.controls.values() if each.is_ready and not each.is_behind and each.is_closing]
        for closer in closers[:MAX_CLOSERS]:
            if is_covered() and not closer.may_act:
                self.press(closer)

    def _read_news(self, *, is_paging: bool = False) -> News:
        reports = self._do("news")
        url = self._gathering.address_in(reports)
        if is_paging and _is_numbered_twin(_page_of(url), _page_of(self._place)):
            self._place = url
        has_moved = _page_of(url) != _page_of(self._place)
        is_new_page = has_moved and not self.has_moved
        self.has_moved = has_moved
        if url.partition("#")[0] != self._address.partition("#")[0]:
            self._gathering.add_link(url)
        self._address = url
        # The text of a page that has an address of its own is found there.
        with_text = not has_moved or (is_new_page and (bool(_ROUTE.search(url)) or not self._is_served(url)))
        return self._gathering.add_news(reports, with_text=with_text)

    def _read_step_news(self) -> News:
        reports = self._do("news")
        url = self._gathering.address_in(reports)
        if url.partition("#")[0] != self._address.partition("#")[0]:
            self._gathering.add_link(url)
        self._place = self._address = url
        return self._gathering.add_news(reports, with_text=True)

    def _look(self, *, always: bool = False) -> bool:
        """Bring the list of controls up to date. Return whether the page has changed."""
        reports = self._do("controls", always)
        if reports is not None:
            self.controls = parse_controls(reports)
            self._renamed |= {
                each.former_id: each.id for each in self.controls.values() if each.was not in ("", each.key)
            }
        return reports is not None

    def _wait(self, command: str, *arguments: Any) -> Any:
        """Run a command that waits for the page. Time spent in the host's pause does not count."""
        ending = self._do(command, *arguments, self._seconds / 2)
        if ending == "waiting" and self._supply.await_turn():
            ending = self._do("finish", self._seconds / 2)
        while ending == "waiting" and self._supply.pacing.await_line():
            ending = self._do("finish", self._seconds / 2)
        return ending

    def _do(self, command: str, *arguments: Any) -> Any:
        return self._visit.do(command, *arguments, seconds=self._seconds)


def _trace_of(control: Control, effects: Effects, news: News, *, is_repeated: bool) -> Trace:
    if effects.redraws or effects.tiles or (control.is_zooming and effects.has_asked):
        return Trace.ALL
    # What only adds to the page, as an accordion or a lightbox does, leaves the rest as it was.
    replaces = news.gone > 0 or control.role in ("tab", "option") or control.is_onward or is_repeated
    return Trace.OTHER_KINDS if effects.has_asked and replaces and control is not SCROLLING else Trace.NONE


def _bears_on(step: Step, control: Control) -> bool:
    is_alike = step.control.kind == control.kind and not step.control.is_onward
    return step.trace == Trace.ALL or (step.trace == Trace.OTHER_KINDS and not is_alike)


def _is_numbered_twin(page: str, other: str) -> bool:
    """Return whether two pages differ only in a number at the end, as /news, /news/2 and /news/seite/3 do."""
    stems = [{each, each.rstrip("0123456789").rstrip("/"), _NUMBER.sub("", each)} for each in (page, other)]
    return bool(stems[0] & stems[1]) and bool(_NUMBER.search(page))


def _page_of(url: str) -> str:
    """Return an address without the parts in which a page keeps its state: a query, a page number, a fragment."""
    route = _ROUTE.search(url)
    place = re.split(r"[?#]", url)[0].rstrip("/") + (route[0] if route else "")
    return _PAGE_NUMBER.sub("", place).rstrip("#!/")
