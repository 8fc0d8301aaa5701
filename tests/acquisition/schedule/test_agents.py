"""Handing a bucket to an outside agent, what it is asked, and what follows when it does not deliver."""

import pytest
from django.core import mail
from django.core.exceptions import ValidationError
from django.urls import reverse

from access.models import Answer
from access.policy.permissions import record_answer
from access.policy.takedowns import take_down
from acquisition.agents.handovers import hand_over
from acquisition.models import Alert, Capture, Crawl, CrawlEntry
from acquisition.schedule.alert_mail import watch
from acquisition.schedule.tasks import review_holds
from collection.accounts.people import set_roles
from collection.models import Site
from collection.profiles import Profile
from collection.sites.credentials import set_password
from crawler.rules import make_rule, matcher
from tests.acquisition.schedule.agents import API, agents_crawl, sent
from tests.acquisition.schedule.steps import bucket, end_all, outcomes, site_in
from tests.support import make
from tests.support.warcs import response

A, B, C = (f"http://{name}.example/" for name in "abc")


@pytest.fixture
def agent(cast):
    return cast.api("agent")


def due(agent):
    return {each["url"]: each for each in agent.get(API + "requests/").json()["results"]}


def own_captures():
    return sorted(capture.site.url for capture in Capture.objects.all() if not capture.is_imported)


def alerts():
    watch()
    return [alert.text for alert in Alert.objects.filter(kind="agent", cleared_at=None)]


def test_a_curator_hands_a_bucket_over_and_takes_it_back(collection, cast, agent, clock):
    site, curator = site_in(collection, "hourly", url=A), cast.client("curator")
    site_in(collection, "four-hour", url=B)
    page = reverse("acquisition:agents", args=["vote"])
    form = {"bucket": "hourly", "agent": cast.user("agent").pk, "hours_allowed": 0}
    assert "hours_allowed" in curator.post(page, form).context["form"].errors
    assert "Take back" in curator.post(page, form | {"hours_allowed": 5}, follow=True).text
    assert "with 3 hours" in curator.post(page + "?bucket=hourly", {"hours_allowed": 3}, follow=True).text
    (handed,) = agent.get(API + "buckets/").json()["results"]
    assert (handed["slug"], handed["next_turn"], handed["hours_allowed"]) == ("hourly", "2026-10-19T10:00:00Z", 3)

    clock.run(hours=2, minutes=30)
    review_holds()
    assert (own_captures(), list(due(agent)), outcomes("hourly")) == ([B], [A], [(1, "pending")])
    owed = Crawl.objects.get(bucket__slug="hourly").get_absolute_url()
    assert owed in curator.get(page).text and "With the agent" in curator.get(owed).text

    told = curator.post(reverse("acquisition:take_back", args=[handed["id"]]), follow=True).text
    assert "Gleanery is capturing 1 site itself" in told
    assert (own_captures(), due(agent), agent.get(API + "buckets/").json()["count"]) == ([A, B], {}, 0)
    end_all()
    clock.run(hours=1)
    assert outcomes("hourly") == [(1, "captured"), (2, "pending")] and own_captures() == [A, A, B]
    assert {"bucket-handed-over", "bucket-taken-back"} <= {event.kind for event in site.events.all()}


def test_a_bucket_has_one_agent_which_must_keep_its_role(collection, cast, agent, clock):
    site_in(collection, "hourly", url=A)
    hourly, rival = bucket(collection, "hourly"), cast.user("partner")
    with pytest.raises(ValidationError, match="role"):
        hand_over(hourly, rival, None)
    crawl = agents_crawl(collection, cast, "hourly")
    set_roles(rival, collection, ["agent"])
    with pytest.raises(ValidationError, match="Take it back first"):
        hand_over(hourly, rival, None)
    assert due(cast.api("partner")) == {} and cast.api("partner").get(f"{API}crawls/{crawl.pk}/").status_code == 404

    set_roles(cast.user("agent"), collection, [])
    clock.run(minutes=30)
    assert (due(agent), own_captures()) == ({}, [A])


def test_the_agent_is_told_what_to_capture_and_nothing_private(collection, cast, agent):
    rule = make_rule("exclude", "pattern", "/calendar/")
    profile = Profile(scope="domain", depth=3, max_urls=50, rules=[rule], robots="ignore", robots_reason="Jo said so")
    site = site_in(collection, "daily", url=A, profile=profile)
    take_down(collection, None, url=A + "photos/me.jpg", reason="Court order")
    take_down(collection, None, url="http://unrelated.example/*", reason="Court order")
    crawl = agents_crawl(collection, cast)
    asked = due(agent)[A]
    assert (asked["crawl"], asked["crawl_number"], asked["site"], asked["bucket"]) == (crawl.pk, 1, site.pk, "daily")
    wanted = {"seeds": [A], "scope": "domain", "depth": 3, "max_urls": 50, "robots": "ignore"}
    assert wanted.items() <= asked["settings"].items()
    *_listed, own, closed = asked["settings"]["exclusions"]
    assert own == {"kind": "pattern", "value": "/calendar/"}
    assert matcher(closed)("https://www.a.example/photos/me.jpg") and not matcher(closed)(A + "photos/me.jpg.html")
    assert not [word for word in ("Jo said", "Court", "unrelated") if word in str(asked)]


@pytest.mark.parametrize("is_later", [False, True])
def test_sites_with_a_password_a_refusal_or_a_takedown_never_go_outside(collection, cast, agent, is_later):
    locked, refused, _taken_down = (site_in(collection, "daily", url=url) for url in (A, B, C))
    site_in(collection, "daily")
    if is_later:
        agents_crawl(collection, cast)
    set_password(locked, "user", "secret", None)
    record_answer([refused.pk], Answer.REFUSED, None)
    take_down(collection, None, url="*.c.example", reason="Court order")
    if not is_later:
        agents_crawl(collection, cast)
    assert list(due(agent)) == ["http://site.example/"]
    review_holds()
    assert own_captures() == [A, B, C]


def test_a_forbidden_site_is_withdrawn_and_is_still_owed_its_one_capture(collection, cast, agent, clock, forbidden):
    site = make.approved_site(collection, A)
    hand_over(bucket(collection, "once"), cast.user("agent"), None)
    clock.run(minutes=1)
    assert list(due(agent)) == [A]
    forbidden[site.pk] = "The owner has refused."
    assert due(agent) == {}
    assert sent(Crawl.objects.get(), response(A)).state == "failed"
    review_holds()
    forbidden.clear()
    review_holds()
    clock.run(minutes=1)
    assert outcomes("once") == [(1, "forbidden"), (2, "pending")] and not Capture.objects.exists()


def test_staff_hear_of_a_silent_agent_and_capture_its_sites_in_one_step(collection, cast, agent, clock):
    site_in(collection, "hourly", url=A)
    hand_over(bucket(collection, "hourly"), cast.user("agent"), cast.user("curator"))
    clock.run(minutes=30)
    assert not alerts()
    clock.run(hours=1)
    assert alerts() == ["agent has not yet asked what is due in crawl 1 of “Hourly”. 1 site is still awaited."]
    clock.pass_time(minutes=1)
    watch()
    assert "An agent has not delivered" in mail.outbox[-1].subject
    assert outcomes("hourly") == [(1, "pending"), (2, "not-fetched")]

    step = reverse("acquisition:capture_overdue", args=[bucket(collection, "hourly").pk])
    page = reverse("acquisition:schedule", args=["vote"])
    assert step in cast.client("curator").get(page).text and step not in cast.client("reviewer").get(page).text
    for _click in range(2):
        cast.client("curator").post(step)
    end_all()
    assert (own_captures(), alerts(), outcomes("hourly")[0]) == ([A], [], (1, "captured"))


def test_an_agent_is_late_until_a_later_crawl_has_the_site(collection, cast, agent, clock):
    site_in(collection, "hourly", url=A)
    first = agents_crawl(collection, cast, "hourly", hours_allowed=2)
    due(agent)
    clock.run(hours=1)
    due(agent)
    assert not alerts()
    clock.pass_time(minutes=61)
    assert "agent is late with crawl 1" in alerts()[0]
    sent(Crawl.objects.get(number=2), response(A))
    assert (alerts(), outcomes("hourly")) == ([], [(1, "not-delivered"), (2, "captured")])
    sent(first, response(A, at="2026-10-19T09:40:00Z"))
    assert outcomes("hourly") == [(1, "captured"), (2, "captured")] and Capture.objects.count() == 2


def test_the_agent_reports_a_failure_and_finishes(collection, cast, agent, clock):
    failing, _left_out = site_in(collection, "daily", url=A), site_in(collection, "daily", url=B)
    Site.objects.filter(pk=failing.pk).update(high_priority=True)
    crawl = agents_crawl(collection, cast)
    fail = f"{API}requests/{due(agent)[A]['id']}/fail/"
    assert agent.post(fail, {"reason": " "}).status_code == 400
    for _again in range(2):
        assert agent.post(fail, {"reason": "No such <host>"}).status_code == 204
    assert list(due(agent)) == [B] and failing.events.filter(kind="capture-failed", actor=crawl.agent).count() == 1
    assert "No such <host>" in Alert.objects.get(kind="site").text

    for _again in range(2):
        finished = agent.post(f"{API}crawls/{crawl.pk}/finish/").json()
    assert (finished["asked"], finished["due"], finished["captured"]) == (2, 0, 0)
    assert agent.get(API + "crawls/?open=true").json()["count"] == 0
    clock.run(hours=7)
    assert (outcomes("daily"), own_captures()) == ([(1, "failed"), (1, "not-delivered")], [])
    assert "without delivering all of it. 1 site" in alerts()[0]
    assert "No such &lt;host&gt;" in cast.client("curator").get(crawl.get_absolute_url()).text

    assert cast.api("curator").post(f"/api/v1/crawls/{crawl.pk}/capture-missing/").json()["pending"] == 2
    end_all()
    assert not CrawlEntry.objects.exclude(state="captured").exists() and not alerts()
