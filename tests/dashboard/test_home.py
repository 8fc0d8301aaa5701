from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from access.models import ProblemReport
from access.policy.permissions import set_policy
from acquisition.models import Alert, Capture, CrawlEntry, Reason, WarcImport
from acquisition.schedule.crawls import begin_crawl
from appraisal.models import Source, Suggestion, Survey
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.nominations.decisions import ask, reject
from dashboard.todo import TODO_RULES
from notification.models import Attempt, Incoming, Notice, Round
from preservation.models import Backup
from qa.models import Case, Check, Referral
from tests.support import make


def lines(cast, who):
    page = cast.client(who).get("/staff/").context
    return [item.text for item in (*page["of_archive"], *(m for desk in page["desks"] for m in desk.todo_items))]


@pytest.fixture
def busy(collection, cast):
    """Work of every kind, each beside something like it that needs nobody."""
    make.listed_workers()
    set_policy(collection, None, "opt-out")
    now = timezone.now()
    sites = [make.approved_site(collection, f"http://site{n}.example/") for n in range(5)]
    Capture.objects.all().delete()
    sites[0].record.waiting_imports.create(xml="<mods/>")
    tries = ((0, "failed"), (1, "failed"), (1, "finished"), (2, "finished"), (3, "finished"))
    captures = [Capture.objects.create(site=sites[n], state=state, crawl_settings={}) for n, state in tries]
    for site in sites[2:4]:  # the second is captured afterwards
        Capture.objects.create(site=site, state="stopped", halt="proxy", crawl_settings={})
    Alert.objects.create(kind="site", key="1", collection=collection, site=sites[0], text="It failed.")
    for who in ("nominator", "curator", "partner"):
        own = [make.nominated_site(collection, f"http://{who}{n}.example/", by=cast.user(who)) for n in range(3)]
        ask(own[0].nominations.all(), None, "Whose is it?")
        reject(own[1].nominations.all(), None, "Not <about> the vote")
    for capture, hours, holder in zip(captures[2:], (-1, 5, 5), (None, "reviewer", "curator"), strict=True):
        Check.objects.create(capture=capture, site=capture.site, at=now)
        due = {"due_at": now + timedelta(hours=hours), "holder": holder and cast.user(holder)}
        Case.objects.create(site=capture.site, capture=capture, reason="sample", **due)
    Capture.objects.filter(pk=captures[3].pk).update(attempt=1)
    Check.objects.filter(capture=captures[3]).update(checked_at=now)
    captures[3].findings.create(code="needs-browser", severity=3, remedy="recapture-with-browser")
    for closed_at in (None, now):
        Referral.objects.create(capture=captures[2], request="Add a seed", closed_at=closed_at)
    for kind, state in (("objection", "pending"), ("looks", "pending"), ("looks", "closed")):
        ProblemReport.objects.create(capture=captures[2], url=sites[1].url, kind=kind, state=state)
    for kind in ("takedown", "other", "comment"):
        for of, state in ((collection, "pending"), (collection, "done"), (None, "pending")):
            Incoming.objects.create(digest=f"{kind}{of}{state}", kind=kind, collection=of, state=state)
    Round.objects.create(collection=collection, name="First", kind="notice")
    Round.objects.create(collection=collection, name="Second", kind="notice", state="paused")
    Notice.objects.create(collection=collection, kind="notice", address="y@site.example", refused_at=now)
    held = Capture.objects.create(site=sites[3], state="finished", withheld=True, crawl_settings={})
    WarcImport.objects.create(collection=collection, size=1, holds_captures=True).open_captures.add(held)
    for state in ("failed", "finished"):
        collection.pulls.create(url=f"https://{state}.example/", state=state)
    for site, state in ((0, "unknown"), (1, "bounced"), (2, "bounced"), (2, "filed")):
        notice = Notice.objects.create(collection=collection, kind="notice", address="x@site.example", state=state)
        Attempt.objects.create(notice=notice, site=sites[site])
    Survey.objects.create(site=sites[2], has_new_signs=True, sign_count=1, signs={"errors": "Many errors."})
    listing = make.listing(make.approved_site(create_collection("other"), "http://listed.example/"), collection)
    Capture.objects.create(site=listing.home, state="stopped", crawl_settings={})
    request = listing.crawl_requests.earliest("pk")
    CrawlEntry.objects.create(
        crawl=begin_crawl(request.bucket), request=request, state="skipped", reason=Reason.STOPPED
    )
    for is_paused in (True, False):
        Source.objects.create(
            collection=collection, url=f"http://feed.example/{is_paused}", failures=1, is_paused=is_paused
        )
    for key in ("site0.example", "new.example"):
        Suggestion.objects.create(collection=collection, key=key, url=f"http://{key}/", score=1)


def test_a_curator_has_every_kind_of_work_in_order_and_each_count_is_that_of_its_list(busy, cast):
    client = cast.client("curator")
    page = client.get("/staff/").context
    (desk,) = page["desks"]
    assert len(desk.todo_items) == len(TODO_RULES) and not page["of_archive"]
    assert sum("no site" in line for line in lines(cast, "administrator")) == 2  # unmatched mail is for administrators
    assert [each.urgency for each in desk.todo_items] == sorted(each.urgency for each in desk.todo_items)
    for item in desk.todo_items:
        (count,) = (int(word) for word in item.text.split() if word.isdigit())
        assert client.get(item.href).context["listing"].page.paginator.count == count, item.text


def test_an_acquisition_specialist_has_nominations_failures_and_owners(busy, cast):
    shown = lines(cast, "acquisition")
    assert {"3 nominations await a decision", "1 site's last capture failed", "1 site shows signs of risk"} < set(shown)
    assert not [line for line in shown if any(words in line for words in ("review is", "draft", "request awaits"))]


def test_a_reviewer_has_the_overdue_first_and_their_own_items(busy, cast):
    assert lines(cast, "reviewer") == [
        *("1 site's review is overdue", "1 site's last capture failed", "The proxy forbids or cannot reach 1 site"),
        "1 listed site was not captured when due",
        *("1 site is yours to review", "2 sites await review", "Readers have reported 2 problems"),
    ]


def test_a_cataloguer_has_drafts_and_hears_nothing_of_workers(cast, collection):
    assert "Nothing is waiting for you" in cast.client("cataloguer").get("/staff/").text
    make.approved_site(collection)
    assert lines(cast, "cataloguer") == ["1 record is still a draft"]


def test_a_nominator_sees_what_became_of_their_own(busy, cast):
    assert lines(cast, "nominator") == ["1 of your nominations has a question for you"]
    page = cast.client("nominator").get("/staff/").text
    assert page.index("Whose is it?") < page.index("Not &lt;about&gt; the vote") < page.index("nominator2.example")
    assert "Rejected: 1" in page and "Nominate a site" in page and "partner0" not in page


def test_a_partner_sees_their_nominations_and_tokens_and_no_staff_page(busy, cast):
    assert "Make a token" in cast.client("partner").get("/staff/").text
    cast.api("partner")
    page = cast.client("partner").get("/staff/").text
    assert "Whose is it?" in page and "Your tokens" in page and "nominator0" not in page
    assert "/staff/collections/" not in page and not lines(cast, "partner")
    assert 'href="/api/"' in page and "Monitor" not in page
    assert "Monitor" in cast.client("nominator").get("/staff/").text


def test_an_administrator_hears_of_workers_the_disk_and_backups(cast, collection, settings):
    settings.DISK_WARNING_BYTES = settings.MIN_FREE_BYTES = 10**18
    Collection.objects.update(created_at=timezone.now() - timedelta(8))
    crawl, work, disk, backup = lines(cast, "administrator")
    assert "gleanery worker crawl" in crawl and "gleanery worker work" in work and "The disk is full" in disk
    assert backup == "The archive has never been backed up" and len(lines(cast, "curator")) == 3
    Backup.objects.create(path="/backups/1", file_count=1, size=1, made_at=timezone.now() - timedelta(9))
    assert lines(cast, "administrator")[-1] == "The last backup was made 9 days ago"
    settings.DISK_WARNING_BYTES = settings.BACKUP_DAYS = 0
    make.listed_workers()
    assert "Nothing needs you today" in cast.client("administrator").get("/staff/").text


def test_the_most_urgent_collection_comes_first_and_others_are_not_shown(cast, collection):
    other = create_collection("zoo")
    make.nominated_site(collection)
    Incoming.objects.create(digest="1", kind="takedown", collection=other)
    desks = cast.client("administrator").get(reverse("staff_home")).context["desks"]
    assert [desk.collection for desk in desks] == [other, collection]
    assert "Test Election" not in cast.client("outsider").get("/staff/").text
