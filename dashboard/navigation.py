"""The staff's tabs: which there are, who is offered each, and under which one a page stands.

A page stands under the sub-tab whose address is the longest start of its own. Addresses are written without
`/staff/` and `collections/SLUG/`, and with `*` for a number.
"""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from collection.permissions import Ability


@dataclass(frozen=True)
class SubTab:
    label: Any
    view: str
    addresses: str  # separated by spaces
    abilities: tuple[Ability, ...] = (Ability.VIEW,)  # of those who have work to do there

    def is_for(self, abilities: Set[Ability]) -> bool:
        return not abilities.isdisjoint(self.abilities)


@dataclass(frozen=True)
class Tab:
    label: Any
    sub_tabs: list[SubTab]


_ADDING = (Ability.NOMINATE, Ability.CURATE)
_CURATE = (Ability.CURATE,)
_SCHEDULE = (Ability.SCHEDULE,)
_CAPTURE = (Ability.CAPTURE,)
_REVIEW = (Ability.REVIEW,)
_CATALOGUE = (Ability.CATALOGUE,)
_MANAGE = (Ability.MANAGE,)

# fmt: off
COLLECTION_TABS = [
    Tab(_("Overview"), [
        SubTab(_("Progress"), "collection_overview", "overview/ capture/ publish/"),
        SubTab(_("Report"), "reports:report", "report/"),
        SubTab(_("Exports"), "exports", "exports/"),
    ]),
    Tab(_("Sites"), [
        SubTab(_("All sites"), "site_list", "sites/ seeds/ nominate/ import/"),
        SubTab(_("Nominations"), "collection:queue", "nominations/", _ADDING),
        SubTab(_("Producers"), "collection:producers", "producers/ contacts/ former-names/ coverage/ samples/"),
        SubTab(_("Suggestions"), "appraisal:suggestions", "appraisal/", _ADDING),
        SubTab(_("From feeds"), "appraisal:links", "appraisal/links/ appraisal/sources/", _ADDING),
        SubTab(_("At risk"), "appraisal:risks", "appraisal/risk/ appraisal/live-web/", _CAPTURE),
    ]),
    Tab(_("Captures"), [
        SubTab(_("All captures"), "acquisition:captures", "captures/ quality/delete appraisal/reappraisal/"),
        SubTab(_("Schedule"), "acquisition:schedule",
               "schedule/ buckets/ crawl-requests/ event-windows/ appraisal/change/", _SCHEDULE),
        SubTab(_("Calendar"), "acquisition:calendar", "schedule/calendar/ schedule/crawls/ crawls/", _CAPTURE),
        SubTab(_("Import"), "acquisition:warc_imports", "imported-files/ pulls/ release-imported/", _CURATE),
    ]),
    Tab(_("Quality"), [
        SubTab(_("Review queue"), "qa:queue",
               "quality/queue/ quality/next/ quality/worklist/ captures/*/review/ accepted-findings/", _CAPTURE),
        SubTab(_("Checked captures"), "qa:checks", "quality/captures/ quality/rounds/", _CAPTURE),
        SubTab(_("Problem reports"), "access:problems", "access/problems/ problems/", _REVIEW),
        SubTab(_("Missed in replay"), "access:misses", "access/missed/ captures/*/missed/", _CAPTURE),
        SubTab(_("Figures"), "qa:dashboard", "quality/ appraisal/samples/", _CAPTURE),
    ]),
    Tab(_("Owners"), [
        SubTab(_("Answers"), "notification:sites", "notices/ sites/*/notices/ sites/*/robots-letter/", _CURATE),
        SubTab(_("Messages"), "notification:notices", "notices/messages/ notices/rounds/ notices/*/ rounds/", _CURATE),
        SubTab(_("Inbox"), "notification:inbox", "notices/inbox/", _CURATE),
        SubTab(_("Takedowns"), "access:takedowns", "access/takedowns/", _CURATE),
        SubTab(_("Letters"), "notification:letters", "notices/letters/ notices/settings/", _CURATE),
    ]),
    Tab(_("Publish"), [
        SubTab(_("Records"), "catalog:records", "records/", _CATALOGUE),
        SubTab(_("Readiness"), "access:readiness", "access/ sites/*/access/", _CATALOGUE + _CURATE),
        SubTab(_("Access policy"), "access:policy", "access/policy/", _CURATE),
        SubTab(_("Patterns"), "catalog:patterns", "records/patterns/", _CATALOGUE),
        SubTab(_("Search pages"), "catalog:layouts", "records/search/", _CATALOGUE),
    ]),
    Tab(_("Settings"), [
        SubTab(_("General"), "collection:settings", "settings/", _MANAGE),
        SubTab(_("Default profile"), "collection:default_profile", "settings/profile/ settings/rules/", _MANAGE),
        SubTab(_("Producer types"), "collection:types", "settings/types/ settings/vocabularies/", _MANAGE),
        SubTab(_("Public pages"), "collection:pages",
               "settings/pages/ settings/public-form/ settings/datasets/", _MANAGE),
        SubTab(_("People"), "collection:members", "settings/people/", _MANAGE),
    ]),
]

ALL_COLLECTIONS = [
    SubTab(_("Sites"), "site_list", "sites/"),
    SubTab(_("Nominations"), "collection:queue", "nominations/", (Ability.DECIDE,)),
    SubTab(_("Review queue"), "qa:queue", "quality/", _CAPTURE),
    SubTab(_("Inbox"), "notification:inbox", "inbox/", _CURATE),
]

ADMINISTRATION = [
    SubTab(_("People"), "collection:people", "people/ tokens/all/ administration/sign-in/"),
    SubTab(_("Mail"), "notification:mail", "mail/"),
    SubTab(_("Webhooks"), "webhooks:list", "webhooks/"),
    SubTab(_("Storage"), "preservation:storage", "storage/ erasures/"),
    SubTab(_("Settings"), "collection:archive_settings", "administration/"),
    SubTab(_("Audit log"), "audit_log", "audit/"),
]
# fmt: on


def sub_tab_of(path: str, sub_tabs: Iterable[SubTab]) -> SubTab | None:
    """Return the sub-tab under which the page at this path stands."""
    address = re.sub(r"^/staff/(collections/[^/]+/)?", "", path) or "overview/"
    address = re.sub(r"/\d+/", "/*/", address)
    starts = {start: sub_tab for sub_tab in sub_tabs for start in sub_tab.addresses.split()}
    longest = max((start for start in starts if address.startswith(start)), key=len, default="")
    return starts.get(longest)
