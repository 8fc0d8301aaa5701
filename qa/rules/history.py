"""Rules that set a capture against the site's earlier ones."""

from datetime import timedelta
from statistics import median_low

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.web.pieces import moment
from qa.checks.text import telling_words
from qa.models import Severity
from qa.rules.base import Facts, Seen

USUAL_OF = 5  # captures
MIN_FILES, MIN_BYTES = 8, 1_000_000  # of difference
MIN_WORDS = 8


def size_jump(facts: Facts) -> Seen | None:
    earlier = facts.alike[:USUAL_OF]
    if facts.evidence.has_failed or not earlier:
        return None
    files = len(facts.evidence.files)
    size = facts.byte_count
    factor = facts.policy.size_factor
    usual_files = median_low(c.file_count for c in earlier)
    usual_size = median_low(c.byte_count for c in earlier)
    # The last capture must differ too, or one change would be reported until it had become the usual.
    measures = (
        (files, usual_files, earlier[0].file_count, MIN_FILES),
        (size, usual_size, earlier[0].byte_count, MIN_BYTES),
    )
    shrank = any(min(before) >= max(factor * now, now + least) for now, *before, least in measures)
    grew = any(now >= max(factor * max(before), max(before) + least) for now, *before, least in measures)
    if not shrank and not grew:
        return None
    lines = [
        ngettext("%(when)s: %(files)s file, %(size)s", "%(when)s: %(files)s files, %(size)s", round(count))
        % {"when": when, "files": f"{count:,}", "size": filesizeformat(total)}
        for when, count, total in ((_("Now"), files, size), (_("Usually"), usual_files, usual_size))
    ]
    if shrank:
        return Seen(Severity.SERIOUS, _("It is much smaller than the site's usual capture."), lines, "recapture")
    return Seen(Severity.WARNING, _("It is much larger than the site's usual capture."), lines, "narrow")


def content_drift(facts: Facts) -> Seen | None:
    """Find a site that has become another. A newspaper changes all its stories, but keeps its name and menus."""
    before = next((check for check in facts.history if check.words and check.is_sound), None)
    front = facts.evidence.front
    if not (before and front):
        return None
    old = set(before.words.split())
    new = facts.words
    if min(len(old), len(new)) < MIN_WORDS:
        return None
    percent = 100 * len(old & new) / min(len(old), len(new))
    name = set(telling_words(before.title))
    keeps_name = 2 * len(name.intersection(telling_words(front.title))) > len(name)
    if percent >= facts.policy.drift_percent or keeps_name:
        return None
    text = _("The site keeps %(share).0f%% of its words since %(date)s. It may have a new owner.")
    lines = [_("Title then: “%s”") % before.title, _("Title now: “%s”") % front.title]
    return Seen(Severity.SERIOUS, text % {"share": percent, "date": moment(before.at)}, lines, "retire")


def dormant(facts: Facts) -> Seen | None:
    if not (before := facts.same_as):
        return None
    since, count = before.same_since or before.at, before.same_count + 1
    unchanged_for = facts.evidence.capture.at - since
    if count < facts.policy.dormant_captures or unchanged_for < timedelta(facts.policy.dormant_days):
        return None
    read = len(facts.evidence.steady_sample)
    same = ngettext(
        "%d capture has the same pages and files.", "%d captures in a row have the same pages and files.", count
    )
    compared = ngettext(
        "The text of %d page was compared, leaving out dates and counters.",
        "The text of %d pages was compared, leaving out dates and counters.",
        read,
    )
    lines = [f"{same % count} {compared % read}"]
    return Seen(Severity.WARNING, _("Nothing has changed since %s.") % moment(since), lines, "deactivate")
