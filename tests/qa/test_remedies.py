"""Each remedy, from the review screen."""

import pytest
from django.urls import reverse

from access.replay.misses import record_miss
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from collection.profiles.rules import add_rules
from collection.schema.values import values_of
from qa.checks.missing_reasons import why_missing
from qa.models import Case, Check, Referral
from qa.review.policies import set_policy
from tests.qa import faulty_web
from tests.qa.faulty_web import links, robots, without
from tests.qa.steps import checked, findings, run_patches
from tests.support import make
from tests.support.forms import confirm, question_of
from tests.testweb.casebook import css, page, redirect


@pytest.fixture
def apply(cast):
    def post(capture, key, by="curator", **given):
        before = capture.site.events.count()
        data = {f"{key}-{name}": value for name, value in given.items()}
        response = cast.client(by).post(reverse("qa:remedy", args=[capture.pk, key]), data)
        if key == "retire":
            assert "Captures to withhold (2)" in question_of(response) and capture.site.events.count() == before
            response = confirm(response)
        assert response.status_code == 302 and capture.site.events.count() > before  # it is on the timeline
        return Site.objects.get(pk=capture.site_id)

    return post


def test_a_patch_fetches_what_is_missing_and_what_that_needs_and_the_checks_run_again(collection, web, apply):
    server = web(without(faulty_web.site(1), "/site.css"))
    capture = checked(make.approved_site(collection, server.url()))
    record_miss(capture.pk, server.url("/late.gif"))
    server.pages["/site.css"] = css("h1 { background: url(/logo.gif), url(/new.gif) }")
    server.pages |= {path: faulty_web.picture(path) for path in ("/new.gif", "/late.gif")}
    server.log.clear()
    apply(capture, "patch", "reviewer")
    run_patches()

    assert sorted(request.target for request in server.log) == ["/late.gif", "/new.gif", "/robots.txt", "/site.css"]
    assert next(r for r in server.log if r.target == "/site.css").headers["referer"] == server.url()
    assert capture.files.count() == 2 and capture.patches.get().message == "2 of 2 URLs obtained."
    assert "missing-css" not in findings(capture) and Check.objects.get().completeness == 1
    assert Case.objects.get().capture == capture  # until a person has looked


def test_a_patch_obeys_robots_txt_and_why_says_so(collection, web, apply, cast):
    pages = faulty_web.site(1, extra=links(["/dead", "/old", "http://127.0.0.9/x"])) | robots("/site.css")
    server = web(pages | {"/old": redirect("/p0.html"), "/hidden": page("<a href=/more>More</a>")})
    capture = checked(make.approved_site(collection, server.url()))
    for typed, words in {
        "/site.css": "robots.txt forbids",
        "/dead": "404 Not Found",
        "/old": "p0.html. It is in this capture",
        "127.0.0.9/x": "not on a seed's host",
        "/hidden": "found no link to it",
    }.items():
        assert words in why_missing(capture, typed).reason
    add_rules(collection, "exclude", "pattern", ["/shop/"], None)
    why = reverse("qa:why", args=[capture.pk])
    offers = ["Fetch it into" in cast.client("reviewer").get(why, {"url": url}).text for url in ("/hidden", "/shop/a")]
    assert offers == [True, False]
    screen = cast.client("reviewer").get(reverse("qa:review", args=[capture.pk])).text
    assert "Disallow: /site.css" in screen and "Draft the robots.txt letter" in screen

    for url in ("", "/hidden"):
        apply(capture, "patch", url=url)
        run_patches()
    assert [patch.message for patch in capture.patches.all()] == ["0 of 1 URL obtained.", "1 of 1 URL obtained."]
    assert not {"/site.css", "/more"} & {request.target for request in server.log}


def test_seeds_and_profiles_are_corrected_in_one_step(collection, web, apply, cast):
    new = web(faulty_web.site(8, extra="<a href=/x/x/x/x/x/>x</a>"))
    site = make.approved_site(collection, web({"/": redirect(new.url())}).url())
    Site.objects.filter(pk=site.pk).update(profile=Profile(max_urls=8))
    capture = checked(site)

    assert [seed.url for seed in apply(capture, "adopt-redirect").seeds.current()] == [new.url()]
    assert apply(capture, "add-seed", url="Blog.Penny.example").seeds.filter(url="http://blog.penny.example/").exists()
    assert profile_of(apply(capture, "raise-limit")).max_urls == 16
    assert profile_of(apply(capture, "narrow", reach="directory")).scope == "directory"
    assert profile_of(apply(capture, "widen", reach="domain")).scope == "domain"
    apply(capture, "exclude-host", host="ads.example")
    pattern = capture.findings.get(code="trap").subject.partition(" ")[2]
    assert [rule["value"] for rule in profile_of(apply(capture, "adopt-trap", pattern=pattern)).rules] == [
        "ads.example",
        pattern,
    ]
    assert apply(capture, "recapture", "reviewer").captures.count() == 2
    assert apply(capture, "deactivate").state == "inactive"

    refused = cast.client("curator").post(
        reverse("qa:remedy", args=[capture.pk, "add-seed"]), {"add-seed-url": "no such"}
    )
    assert 'value="no such"' in refused.text and "is not a web address" in refused.text


def test_giving_up_a_parked_domain_withholds_only_what_came_since(collection, web, apply):
    server = web()
    site = make.approved_site(collection, server.url())
    good = checked(site)
    server.pages["/"] = page("<h1>This domain is for sale</h1>")
    captures = [good, checked(site), checked(site)]
    site = apply(captures[-1], "retire")
    assert list(site.captures.order_by("pk").values_list("withheld", flat=True)) == [False, True, True]
    assert site.active_site_unlinked and not site.seeds.current().exists()


def test_a_case_goes_to_the_acquisition_worklist_and_comes_off_it(collection, web, apply, cast):
    apply(checked(make.approved_site(collection, web().url())), "refer", "reviewer", request="Is the shop wanted?")
    specialist, worklist = cast.client("acquisition"), reverse("qa:worklist", args=[collection.slug])
    assert "1 case from reviewers" in specialist.get("/staff/").text and "shop wanted" in specialist.get(worklist).text
    specialist.post(worklist, {"id": Referral.objects.get().pk, "answer": "No"})
    assert Referral.objects.get().closed_at and "from reviewers" not in specialist.get("/staff/").text


def test_the_producer_types_fields_are_filled_in_the_same_pass_and_next_follows(collection, web, cast):
    set_policy(collection, rate=100)
    first, second = (checked(make.approved_site(collection, web().url(), name, "candidate")) for name in "AB")
    client, address = cast.client("reviewer"), reverse("qa:review", args=[first.pk])
    features = next(each for each in client.get(address).context["form"].own_fields() if each.label == "Site features")
    term = features.field.queryset.first()
    given = {"verdict": "accept", features.name: term.pk, "stylesheet_verified": "on", "page_seen": [1, 2], "next": ""}
    assert client.post(address, given).url == reverse("qa:review", args=[second.pk])
    assert [term.label] in values_of([first.site])[first.site_id].values()
    assert (first.reviews.get().pages_seen, first.reviews.get().verified) == (2, ["stylesheet"])


def test_every_list_shows_and_exports(collection, web, cast, apply):
    capture = checked(make.approved_site(collection, web(without(faulty_web.site(1), "/site.css")).url(), "Penny"))
    client = cast.client("curator")
    client.post(reverse("qa:rounds", args=[collection.slug]))
    client.post(
        reverse("qa:queue", args=[collection.slug]), {"everything": "on", "action": "assign", "reviewer": "curator"}
    )
    for name, args, query, text in [
        ("queue", [collection.slug], "holder=me&finding=missing-css&overdue=no", "Stylesheet missing"),
        ("checks", [collection.slug], "standing=queued&severity=3&since=2001-01-01&round=1", "Stylesheet missing"),
        ("rounds", [collection.slug], "", "Round 1"),
        ("pages", [capture.pk], "q=P0", "/site.css"),
    ]:
        for export in ("", "&export=csv"):
            assert text.encode() in make.body(client.get(f"{reverse(f'qa:{name}', args=args)}?{query}{export}"))
