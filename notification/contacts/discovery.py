"""Suggesting contacts from a site's own captured pages."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from urllib.parse import unquote

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.content import read_body
from acquisition.models import Capture, Resource
from acquisition.sweeps import Sweep
from collection.models import Contact, Site
from collection.sites.contacts import save_contact
from collection.timeline import Actor
from core.db.id_lists import among
from core.text import one_line
from crawler.content.html import parse_html
from crawler.content.text import NOT_TEXT, visible_lines
from crawler.platforms import account_of, platform_of
from crawler.shortages import raise_if_shortage
from crawler.urls import domain_of, host_of, place_of, without_www
from notification.models import FoundContact, Progress
from notification.responses import outcomes

log = logging.getLogger(__name__)

Kind = Contact.Kind
MAX_PAGES = 6
MAX_FOUND = 12
PAGE_BYTES = 500_000
SITES_PER_RUN = 150
SEARCH_AGAIN_AFTER = timedelta(days=7)
_CONTACT_WORDS = ("contact", "kontakt", "contato", "contatt", "impressum", "imprint", "get-in-touch", "mentions")
_ABOUT_WORDS = ("about", "legal", "privacy", "staff", "team", "press")
# Latin, Greek and Cyrillic letters. Scripts that use no spaces run straight into an address.
_LETTER = "a-zA-ZÀ-ÖØ-öø-ɏΆ-ԯẞ"
_ADDRESS = re.compile(
    rf"(?<![{_LETTER}\d_.+-])[{_LETTER}\d_.+-]{{1,64}}@(?:[{_LETTER}\d-]{{1,63}}\.){{1,8}}"
    rf"(?:xn--[a-z\d-]{{2,59}}|[{_LETTER}]{{2,24}})(?![{_LETTER}\d_])",
    re.ASCII,
)
_SPELT_OUT = re.compile(r" ?[\[({] ?(at|dot) ?[\])}] ?", re.IGNORECASE)
_USELESS = re.compile(r"^(no-?reply|do-?not-?reply|you|your-?(name|email)|name|email)@|\.(png|jpe?g|gif|svg|webp)$")
_IN_CHARGE = re.compile(r"(info|contact|office|hello|web(master)?|editors?|press|campaign|mail|admin)@")


def search_unsearched() -> None:
    """Search each site once, and again after a week if it still needs a contact and has a newer capture."""
    sweep = Sweep("contacts", Capture)
    latest = dict(sweep.narrow(_captures()).values_list("site").annotate(Max("finished_at")))
    sites = Site.objects.filter(pk__in=among(latest), state__in=Site.COLLECTED)
    new = list(sites.filter(notice_progress__searched_at=None)[:SITES_PER_RUN])
    long_ago = sites.filter(notice_progress__searched_at__lt=timezone.now() - SEARCH_AGAIN_AFTER)
    searches = long_ago.values_list("pk", "notice_progress__searched_at")
    stale = Site.objects.filter(pk__in=among(pk for pk, at in searches if latest[pk] and latest[pk] > at))
    due = new or list(outcomes.needing_contact(stale)[:SITES_PER_RUN])
    search(due)
    if not new and len(due) < SITES_PER_RUN:
        sweep.finish()


def search(sites: Sequence[Site]) -> int:
    """Search each site's latest capture, and return how many suggestions these sites then have."""
    found = [each for site in sites for each in _suggestions(site)]
    if sites:
        with transaction.atomic():
            FoundContact.objects.bulk_create(found, ignore_conflicts=True)
            rows = [Progress(site=site, searched_at=timezone.now()) for site in sites]
            fields = {"unique_fields": ["site"], "update_fields": ["searched_at"]}
            Progress.objects.bulk_create(rows, update_conflicts=True, **fields)  # type: ignore[arg-type]
    return suggested().filter(site__in=sites).count()


def suggested() -> QuerySet[FoundContact]:
    """Return the found contacts that nobody has decided on, and that the producer does not have."""
    known = Contact.objects.filter(producer=OuterRef("site__producer"), address__iexact=OuterRef("address"))
    return FoundContact.objects.filter(~Exists(known), state=FoundContact.State.SUGGESTED)


@transaction.atomic
def accept(found: FoundContact, actor: Actor) -> None:
    producer = found.site.producer
    if not producer.contacts.filter(kind=found.kind, address__iexact=found.address).exists():
        source = (_("The captured page %s") % found.page)[:300]
        save_contact(Contact(producer=producer, kind=found.kind, address=found.address, source=source), actor)
    found.state = FoundContact.State.ACCEPTED
    found.save(update_fields=["state"])


@transaction.atomic
def accept_best(sites: QuerySet[Site], actor: Actor) -> int:
    """Make each site's likeliest e-mail address a contact, and return how many there were."""
    best: dict[int, FoundContact] = {}
    for found in suggested().filter(site__in=sites.values("pk"), kind=Kind.EMAIL).select_related("site__producer"):
        best.setdefault(found.site_id, found)
    for found in best.values():
        accept(found, actor)
    return len(best)


def dismiss(found: FoundContact) -> None:
    found.state = FoundContact.State.DISMISSED
    found.save(update_fields=["state"])


def contacts_in(url: str, content_type: str, content: bytes) -> Iterator[tuple[str, str, int]]:
    """Yield each contact's kind and address, with a score for how plainly the page offers it."""
    tree = parse_html(content_type, content)
    is_contact_page = any(word in url.lower() for word in _CONTACT_WORDS)
    for link in tree.css("a[href]"):
        scheme, _colon, rest = unquote(link.attributes.get("href") or "").strip().partition(":")
        if scheme.lower() == "mailto":
            yield from ((Kind.EMAIL, each, 30) for each in _ADDRESS.findall(rest.partition("?")[0][:1000]))
        elif scheme.lower() == "tel" and re.fullmatch(r"[+\d ()./-]{6,30}", rest):
            yield Kind.PHONE, rest.strip(), 5
    for hidden in tree.css("[data-cfemail]"):  # Cloudflare's disguise: each byte is XORed with the first
        code = hidden.attributes.get("data-cfemail") or ""
        if re.fullmatch(r"([0-9a-f]{2}){2,300}", code):
            key, *letters = bytes.fromhex(code)
            yield from ((Kind.EMAIL, each, 30) for each in _ADDRESS.findall("".join(chr(c ^ key) for c in letters)))
    text = one_line(" ".join(visible_lines(tree.root, NOT_TEXT)))  # a <noscript> often holds the address
    text = _SPELT_OUT.sub(lambda word: "@" if word[1].lower() == "at" else ".", text)
    yield from ((Kind.EMAIL, each, 20) for each in _ADDRESS.findall(text))
    for block in tree.css("address"):
        words = one_line(" ".join(visible_lines(block)))
        if re.search(r"\d", words) and 15 < len(words) < 300 and "@" not in words:
            yield Kind.POST, words, 3
    if is_contact_page and len(url) <= 500 and tree.css_first("form textarea"):
        yield Kind.FORM, url, 8


def _captures() -> QuerySet[Capture]:
    """Return the captures to search. A withheld one may show a defaced or resold site."""
    return Capture.objects.filter(state=Capture.State.FINISHED, is_test=False, withheld=False, staff_only=False)


def _suggestions(site: Site) -> list[FoundContact]:
    if not (
        capture := _captures()
        .filter(site=site)
        .exclude(entry_url="")
        .order_by("is_single_page", "-captured_at")
        .first()
    ):
        return []
    own = domain_of(host_of(capture.entry_url))
    platform = platform_of(capture.entry_url)
    best: dict[tuple[str, str], FoundContact] = {}
    for page in _pages(capture):
        try:
            content_type, content = read_body(page, PAGE_BYTES)
        except OSError as error:
            raise_if_shortage(error)
            log.warning("%s in %s cannot be read: %s", page, capture, error)
            continue
        for kind, address, score in contacts_in(page.url, content_type, content):
            score += 10 * any(word in page.url.lower() for word in _CONTACT_WORDS)
            if kind == Kind.EMAIL:
                address = address.lower()
                domain = address.rpartition("@")[2]
                if not _is_usable(address) or (platform and platform_of(f"https://{domain}/")):
                    continue
                score += 40 * f".{domain}".endswith(f".{own}") + 5 * bool(_IN_CHARGE.match(address))
            if (kind, address) not in best or best[kind, address].score < score:
                best[kind, address] = FoundContact(site=site, kind=kind, address=address, page=page.url, score=score)
    return sorted(best.values(), key=lambda found: -found.score)[:MAX_FOUND]


def _pages(capture: Capture) -> list[Resource]:
    """Return the entry page, contact pages and pages about the owner. On a platform, only the account's own."""
    words = (*_CONTACT_WORDS, *_ABOUT_WORDS)
    likely = Q(Q(url=capture.entry_url), *(Q(key__contains=word) for word in words), _connector=Q.OR)
    pages = capture.resources.filter(likely, status=200, mime__contains="html", method="GET", is_orphan=False)
    account = account_of(capture.entry_url)
    home = place_of(account.prefix) if account else without_www(host_of(capture.entry_url)) + "/"
    found = pages.select_related("file", "original__file").order_by(Length("url"))[:100]
    ours = [page for page in found if page.url == capture.entry_url or place_of(page.url).startswith(home)]

    def order(page: Resource) -> tuple[bool, bool]:
        return page.url != capture.entry_url, not any(word in page.url.lower() for word in _CONTACT_WORDS)

    return sorted(ours, key=order)[:MAX_PAGES]


def _is_usable(address: str) -> bool:
    try:
        validate_email(address)
    except ValidationError:
        return False
    return not _USELESS.search(address)
