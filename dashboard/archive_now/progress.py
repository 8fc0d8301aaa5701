"""How each address of a link stands, in words for staff."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import TextChoices
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from access.models import SharedPage, UnlistedLink
from access.policy.cautions import cautions_for
from access.policy.decision import PUBLIC, Condition
from access.policy.unlisted_links import conditions_of, open_at_front
from access.replay.links import entry_path
from acquisition.models import Capture
from collection.permissions import Visitor
from core.web.listing import Badge
from dashboard.archive_now.batches import can_be_tried_again, usable_by
from dashboard.archive_now.placing import Placer


class State(TextChoices):
    LEFT_OUT = "left-out", _("Left out")
    UNDER_WAY = "under-way", _("Under way")
    FAILED = "failed", _("Failed")
    CLOSED = "closed", _("Captured, but closed")
    SHARED = "shared", _("In the link")
    PUBLIC = "public", _("Public")


_TONES = {State.UNDER_WAY: "", State.CLOSED: "busy", State.SHARED: "good", State.PUBLIC: "good"}
_ELSEWHERE = _("Its site belongs to another collection, which does not show it to the public.")
_OF_A_LINK = {
    Condition.UNPUBLISHED: _("its record is withdrawn, or the site needs a password and is not published"),
    Condition.UNFINISHED: _("the capture is deleted"),
}


@dataclass
class Entry:
    page: SharedPage
    state: State
    why: str = ""
    is_own: bool = True  # its site is in a collection of the person who is looking
    can_widen: bool = False

    @property
    def badge(self) -> Badge:
        capture = self.page.capture
        label = capture.get_state_display() if capture and capture.is_under_way else self.state.label
        return Badge(str(label), _TONES.get(self.state, "bad"))

    @property
    def is_one_page(self) -> bool:
        capture = self.page.capture
        return bool(capture and capture.crawl_settings.get("scope") in ("page", "file"))

    @property
    def can_try_again(self) -> bool:
        return can_be_tried_again(self.page) and not self.page.link.revoked_at

    @property
    def replay_url(self) -> str:
        is_open = self.state in (State.SHARED, State.PUBLIC) and not self.page.link.revoked_at
        return shared_replay_url(self.page) if is_open else ""


def shared_replay_url(page: SharedPage) -> str:
    return settings.REPLAY_URL + entry_path(page.capture, key=page.key) if page.capture else ""


def entries_of(link: UnlistedLink, user: Visitor | None) -> list[Entry]:
    """Return the link's addresses, each as it stands for someone outside the library."""
    pages = list(link.pages.select_related("capture", "site__collection", "site__producer__type"))
    ids = [page.capture_id for page in pages if page.capture_id]
    conditions = conditions_of(link)
    public = open_at_front(PUBLIC, ids)
    cautions = cautions_for(ids)
    usable = usable_by(user)
    own = set(usable.values_list("pk", flat=True))
    placer = Placer(link.collection, usable, None)
    listed = {page.url for page in pages}
    entries = []
    for page in pages:
        entry = _entry(page, conditions, public, is_revoked=bool(link.revoked_at))
        if entry.replay_url and (caution := cautions.get(page.capture_id or 0)) and caution.findings:
            entry.why = _("Look at it before you share it. The checks found: %s.") % caution.findings
        if page.site and page.site.collection_id not in own:
            entry.is_own = False
            entry.why = str(_ELSEWHERE) if entry.state == State.CLOSED and not link.revoked_at else ""
        elif entry.is_one_page and not link.revoked_at:
            entry.can_widen = placer.front_for(page) not in {"", *listed}
        entries.append(entry)
    return entries


def _entry(page: SharedPage, conditions: dict[int, Condition], public: set[int], *, is_revoked: bool) -> Entry:
    capture = page.capture
    if not capture:
        return Entry(page, State.LEFT_OUT, page.problem)
    if capture.state in (Capture.State.FAILED, Capture.State.STOPPED):
        return Entry(page, State.FAILED, capture.message)
    condition = conditions[capture.pk]
    if capture.is_under_way:
        is_closed = condition not in (Condition.OPEN, Condition.UNFINISHED)
        return Entry(page, State.UNDER_WAY, _("It will stay closed: %s.") % _in_words(condition) if is_closed else "")
    if capture.pk in public:
        return Entry(page, State.PUBLIC)
    if condition == Condition.UNPUBLISHED and page.public_only:
        return Entry(page, State.CLOSED, str(_ELSEWHERE))
    if condition != Condition.OPEN:
        return Entry(page, State.CLOSED, f"{capfirst(_in_words(condition))}.")
    return Entry(page, State.CLOSED if is_revoked else State.SHARED)


def _in_words(condition: Condition) -> str:
    return str(_OF_A_LINK.get(condition, condition.label))
