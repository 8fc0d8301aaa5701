import pytest

from collection.nominations import live_check
from collection.nominations.live_check import check_live
from collection.profiles import Profile
from crawler.guard import Guard
from tests.support.web import small_site
from tests.testweb.casebook import page
from tests.testweb.wire import Raw, Reply


def moved(to):
    return Reply(status="301 Moved", headers={"Location": to})


def robots(path):
    return {"/robots.txt": Reply(f"User-agent: *\nDisallow: {path}\n".encode(), "text/plain")}


def found(url, **profile):
    return [(remark.code, remark.url or remark.robots) for remark in check_live(url, Profile(**profile))]


def test_a_healthy_site_is_named_by_its_title(web):
    (remark,) = check_live(web().url(), Profile())
    assert remark.code == "answers" and "Penny Placeholder for Governor" in remark.text


@pytest.mark.parametrize("reply", [moved, lambda to: page(f'<meta http-equiv=refresh content="0; url={to}">')])
def test_a_redirect_offers_where_it_ends(web, reply):
    new = web().url()
    assert found(web({"/": moved("/on"), "/on": reply(new)}).url()) == [("redirect", new), ("answers", "")]


def test_a_redirect_to_an_error_or_in_a_circle_is_not_offered(web):
    url = web({"/": moved("/gone"), "/a": moved("/b"), "/b": moved("/a")}).url()
    assert found(url) == [("redirect", ""), ("error", "")]
    assert found(url + "a") == [("error", "")]


@pytest.mark.parametrize("without", [{"/ada": moved("/ada/")}, {"/ada": page("Ada")}, {}])
def test_a_directory_that_lacks_its_slash_is_offered_one(web, without):
    url = web({"/ada/": page("Ada")} | without).url() + "ada"
    assert found(url, scope="directory")[0] == ("slash", url + "/")


def test_a_page_that_is_no_directory_is_left_alone(web):
    assert found(web().url() + "news", scope="directory") == [("answers", "")]


def test_a_forbidden_page_is_reported_and_not_fetched(web):
    server = web(small_site() | robots("/"))
    assert found(server.url()) == [("robots", "ignore")]
    assert [request.target for request in server.log] == ["/robots.txt"]
    assert found(server.url(), robots="ignore") == [("answers", "")]


def test_forbidden_requisites_are_reported(web):
    url = web(small_site() | robots("/site.css")).url()
    assert found(url) == [("robots-requisites", "ignore-requisites"), ("answers", "")]
    assert found(url, robots="ignore-requisites") == [("answers", "")]


def test_a_silent_site_is_given_up(web, monkeypatch):
    monkeypatch.setattr(live_check, "SECONDS", 0.3)
    assert found(web({"/": Raw([5.0])}).url()) == [("unreachable", "")]


def test_the_guard_holds(web, settings):
    settings.NETWORK_GUARD, server = Guard(), web()
    (remark,) = check_live(server.url(), Profile())
    assert "private address" in remark.text and not server.log


def test_only_those_who_may_ignore_robots_txt_are_offered_it(web, cast):
    data, address = {"url": web(robots("/")).url()}, "/staff/collections/vote/nominate/live/"
    assert ["data-fill" in cast.client(who).post(address, data).text for who in ("curator", "nominator")] == [
        True,
        False,
    ]
