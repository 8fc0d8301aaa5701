"""What every staff list does, tried on the list of sites, and the CSV files that they give."""

import csv
import io

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from collection.filters import SiteFilters
from collection.models import Site
from collection.nominations.proposals import Proposal, nominate_all
from core.web.listing import PER_PAGE, Badge, Column, Listing
from core.web.spreadsheets import csv_response, csv_text, inert
from tests.support import make

COLUMNS = [
    Column("name", "Name", str, "sort_name"),
    Column("published", "Published", lambda site: site.published_at, "published_at"),
    Column("state", "State", lambda site: Badge(site.state, "good")),
    Column("number", "Number", lambda site: -1),
]


@pytest.fixture
def sites(collection):
    nominate_all(collection, [Proposal(f"http://s{n}.example/", f"Site {n:02}") for n in range(PER_PAGE + 5)], None)


@pytest.fixture(params=[{}, {"ids_first": True}, {"one_pass": True}], ids=["whole rows", "ids first", "one pass"])
def listing(request, sites):
    def build(query="", **posted):
        asked = RequestFactory().post(f"/?{query}", posted)
        return Listing(asked, SiteFilters(asked.GET, Site.objects.all()), COLUMNS, "name", **request.param)

    return build


def names(items):
    return [str(item) for item in items]


def test_it_sorts_and_pages_and_forgives_a_wrong_address(listing):
    assert names(listing("page=2&sort=-name").page) == [f"Site 0{n}" for n in (4, 3, 2, 1, 0)]
    assert listing("page=999").page.number == 2
    for query in ("page=x", "sort=state", "sort=producer__contacts__address", "sort=--name"):
        assert names(listing(query).page)[0] == "Site 00"
    assert [heading[1:] for heading in listing().headings()][:2] == [("-name", "ascending"), ("published", "")]


def test_a_column_that_is_empty_on_a_page_is_left_out_unless_it_sorts(listing):
    assert listing().blank_keys == {"published"}
    assert not listing("sort=published").blank_keys
    Site.objects.filter(sort_name="site 07").update(published_at="2020-01-01T00:00Z")
    assert not listing().blank_keys


def test_empty_cells_come_last_either_way(listing):
    Site.objects.filter(sort_name="site 07").update(published_at="2020-01-01T00:00Z")
    assert names(listing("sort=published").page)[0] == names(listing("sort=-published").page)[0] == "Site 07"


def test_a_selection_stays_within_the_filters(listing):
    ids = list(Site.objects.order_by("pk").values_list("pk", flat=True))
    assert names(listing("q=s1.example", id=[*ids[:3], "x", "9" * 30]).selected()) == ["Site 01"]
    assert listing(everything="on").selected().count() == len(ids)
    assert not listing("state=misspelt", everything="on").selected()


def test_the_download_has_every_matching_row(listing, settings):
    settings.TIME_ZONE = "Europe/Paris"
    Site.objects.update(published_at="2020-01-01T00:00Z")
    rows = list(csv.reader(io.StringIO(make.body(listing("export=csv").respond("", {}, "x")).decode("utf-8-sig"))))
    assert rows[:2] == [["Name", "Published", "State", "Number"], ["Site 00", "2020-01-01 01:00:00", "nominated", "-1"]]
    assert len(rows) == PER_PAGE + 6


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"])
def test_a_formula_stays_text(text):
    assert inert(text) == f"'{text}"


@given(st.lists(st.lists(st.text(st.characters(exclude_categories=["Cs"])), min_size=1, max_size=4), max_size=4))
def test_any_text_can_be_read_back(rows):
    written = "".join(csv_text(rows))
    assert written[0] == "\ufeff"
    assert list(csv.reader(io.StringIO(written[1:], newline=""))) == [list(map(inert, row)) for row in rows]


def test_a_file_name_cannot_break_its_header():
    assert csv_response('é"\n', [])["Content-Disposition"] == "attachment; filename*=utf-8''%C3%A9%22%0A.csv"
