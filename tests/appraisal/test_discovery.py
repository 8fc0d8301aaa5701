import json

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from acquisition.captures.deletion import delete_captures
from acquisition.models import Resource
from acquisition.signals import content_erased
from appraisal import tasks
from appraisal.discovery import suggestions
from appraisal.models import Ranking, Reading, SiteLinks, Suggestion
from collection.models import Site
from collection.nominations.decisions import approve, nominate, reject
from collection.nominations.proposals import Proposal
from collection.profiles import Profile
from collection.profiles.rules import add_rules
from collection.sites.merge import merge_sites
from tests.appraisal.steps import FLOOD, archived, link, score_exploring, score_suggestions, suggested
from tests.support import make, warcs
from tests.support.stored import stored_capture
from tests.testweb.topical_web import COLLECTED, TopicalWeb


def urls(collection):
    return [one.url for one in suggested(collection)]


def only(key):
    return Suggestion.objects.filter(key=key)


@pytest.mark.sqlite_only
def test_on_a_synthetic_web_suggestions_and_exploring_find_the_topic(collection, tmp_path):
    with TopicalWeb(7).served() as web:
        ranked, by_links_alone = score_suggestions(collection, web)
        linked = {one.key for one in suggestions.undecided(collection)}
        best_first, breadth_first = score_exploring(collection, web, 200, tmp_path)
    assert ranked >= 16 and by_links_alone < 5
    assert best_first[0] - COLLECTED >= 2 * (breadth_first[0] - COLLECTED)  # both are given the seeds
    assert best_first[1] >= 2 * breadth_first[1]
    assert collection.explorations.get().page_count == 200
    assert any(web.kind_of(one.url) == "planted" and one.key not in linked for one in suggested(collection))


def test_fit_beats_popularity_and_more_linkers_beat_fewer(collection):
    weather = link("http://weather.example/today", "Sunshine forecast", "Check the", "before your picnic")
    for number in range(6):
        links = [link("http://relief.example/give", "Flood shelter")] if number < 3 else []
        links += [link("http://boats.example/", "Flood shelter")] if number == 5 else []
        archived(collection, f"site{number}", weather, *links)
    best, second, last = suggested(collection)
    assert [best.url, second.url, last.url] == [f"http://{name}.example/" for name in ("relief", "boats", "weather")]
    assert (best.linker_count, last.linker_count) == (3, 6)
    assert "3 of the collection's sites link to it: Site0; Site1; Site2." in best.reasons
    assert (best.evidence[0]["page"], best.evidence[0]["text"]) == ("http://site0.example/", "Flood shelter")


def test_furniture_is_left_out_and_an_account_is_a_site(collection):
    add_rules(collection, "exclude", "host", ["banned.example"], None)
    make.nominated_site(collection, "http://www.waiting.example/")
    for url, scope in (("http://uni.example/labs/a/", "directory"), ("http://whole.example/", "domain")):
        approve(nominate(collection, Proposal(url, profile=Profile(scope)), None).site.nominations.all(), None)
    left_out = [
        *("https://www.facebook.com/sharer/sharer.php?u=x", "https://twitter.com/intent/tweet?text=x"),
        *("http://buttons.example/add?to=http%3A%2F%2Flevee.example%2F", "https://cdn.things.example/x"),
        *("https://cdnjs.cloudflare.com/x", "https://wordpress.org/", "http://pictures.example/a.jpg"),
        *("https://www.youtube.com/watch?v=1", "https://bit.ly/abc", "http://banned.example/"),
        *("http://waiting.example/page", "https://www.levee.example/about", "http://shop.whole.example/"),
        "http://uni.example/labs/a/staff.html",
    ]
    kept = {
        "https://twitter.com/Sandbags/status/1": "https://twitter.com/Sandbags",
        "https://x.com/sandbags": "https://twitter.com/Sandbags",
        "http://rain.blogspot.com/2002/11/post.html": "http://rain.blogspot.com/",
        "http://college.example/~jo/flood.html": "http://college.example/~jo/",
        "http://uni.example/labs/b/flood.html": "http://uni.example/labs/b/",
        "https://www.google.com/url?q=http://wrapped.example/a": "http://wrapped.example/",
    }
    archived(collection, "levee", *(link(url, "Flood") for url in [*left_out, *kept]))
    assert set(urls(collection)) == set(kept.values())
    (nomination,) = suggestions.nominate(collection, only("college.example/~jo"), None)
    assert nomination.site.profile.scope == "directory"


def test_decisions_inform_later_ranking(collection):
    texts = {"a1": "poker casino", "a2": "casino poker", "b1": "kayak rescue", "b2": "rescue kayak", "c": "tulip bulbs"}
    archived(collection, "levee", *(link(f"http://{name}.example/", text) for name, text in texts.items()))
    assert len({one.score for one in suggested(collection)}) == 1
    suggestions.dismiss(collection, only("a1.example"), None)
    (nomination,) = suggestions.nominate(collection, only("b1.example"), None)
    assert suggestions.stale().exists()
    tasks.appraise()
    first, _second, last = suggestions.undecided(collection)
    assert (first.key, last.key) == ("b2.example", "a2.example")
    assert "nominated suggestions: rescue, kayak" in first.reasons[-1] and "dismissed" in last.reasons[-1]
    reject(nomination.site.nominations.all(), None, "Not ours")
    assert urls(collection)[0] == "http://c.example/"
    suggestions.restore(collection, only("a1.example"))
    assert "http://a1.example/" in urls(collection)


@pytest.mark.both_databases
def test_a_site_that_came_in_by_another_way_is_offered_no_more(collection, cast):
    archived(collection, "levee", *(link(f"http://{name}.example/", "flood") for name in ("same", "deep", "lacking")))
    assert len(suggested(collection)) == 3 and not suggestions.stale()
    make.nominated_site(collection, "https://www.same.example/")
    assert {one.key for one in suggestions.undecided(collection)} == {"deep.example", "lacking.example"}
    assert cast.api("curator").get("/api/v1/suggestions/").json()["count"] == 2
    assert "same.example" not in cast.client("curator").get(reverse("appraisal:suggestions", args=["vote"])).text
    make.nominated_site(collection, "http://deep.example/en/home.html")
    tasks.appraise()
    assert [one.key for one in suggestions.undecided(collection)] == ["lacking.example"] and not suggestions.stale()


def test_the_command_works_on_imported_files_without_a_worker(collection, capsys):
    call_command("suggest", collection="vote")
    assert "has no captures yet" in capsys.readouterr().out
    page = f"<p>{FLOOD}</p>{link('http://relief.example/', 'Flood')}{link('http://shoes.example/', 'Shoes')}".encode()
    warcs.imported(collection, warcs.warc(*(warcs.response(f"http://old{n}.example/", page) for n in range(2))))
    call_command("suggest", collection="vote", json=True)
    best, other = json.loads(capsys.readouterr().out)
    assert list(best) == ["url", "score", "reasons"] and best["url"] == "http://relief.example/"
    assert best["score"] > other["score"] and "The links read “Flood”." in best["reasons"]
    with pytest.raises(CommandError, match="no collection"):
        call_command("suggest", collection="other")


def test_links_outlast_later_captures_but_not_deletion(collection):
    first = archived(collection, "levee", link("http://old.example/", "Flood"))
    archived(collection, "levee", link("http://new.example/", "Flood"), days=1)
    stored_capture(first.site, {first.entry_url: link("http://test.example/", "Flood")}, is_test=True)
    assert urls(collection) == ["http://new.example/", "http://old.example/"]
    delete_captures(first.site.captures.filter(pk=first.pk), "A mistake", None)
    assert urls(collection) == ["http://new.example/"]
    other = archived(collection, "dyke", link("http://new.example/", "Flood"))
    assert suggested(collection)[0].linker_count == 2
    merge_sites(other.site, Site.objects.get(pk=first.site_id), None)
    assert suggested(collection)[0].linker_count == 1


def test_an_erasure_takes_its_words_with_it(collection):
    site = make.approved_site(collection, "http://levee.example/")
    secret = f"<p>Quagga</p>{link('http://a.example/', 'Quagga')}{link('http://b.example/', 'Quagga')}"
    capture = stored_capture(site, {site.url: link("http://c.example/", "Flood"), f"{site.url}secret": secret})
    suggested(collection)
    suggestions.nominate(collection, only("a.example"), None)
    erased = capture.resources.get(url__endswith="secret")
    content_erased.send(Resource, resources=[erased], capture_ids={capture.pk})
    erased.delete()
    assert "quagga" not in str([list(m.objects.values()) for m in (Suggestion, Reading, SiteLinks, Ranking)]).lower()
    assert urls(collection) == ["http://c.example/"]


def test_crawled_words_stay_text_and_a_damaged_file_costs_only_itself(collection, cast, settings):
    archived(collection, "levee", link("http://a.example/", "=1+1 &lt;img src=x&gt;"))
    (settings.CAPTURES_DIR / archived(collection, "lost").files.get().name).write_bytes(b"rubbish")
    client, address = cast.client("curator"), reverse("appraisal:suggestions", args=["vote"])
    assert "2 sites have captures that are not yet" in client.get(address).text
    page = client.post(reverse("appraisal:update", args=["vote"]), follow=True).text
    assert "&lt;img src=x&gt;" in page and "<img src=x" not in page
    assert b"<mark>" not in make.body(client.get(address, {"export": "csv"}))
    client.post(address, {"action": "approve", "everything": "on"})
    assert collection.sites.get(url="http://a.example/").state == "approved"
