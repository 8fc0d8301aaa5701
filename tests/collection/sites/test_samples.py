from collections import Counter
from hashlib import sha256
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collection.models import Field, Sample, Site
from collection.sites import samples
from collection.sites.producers import add_producer, rename_producer, universe
from collection.sites.samples import draw
from tests.support import make
from tests.support.forms import confirm

METHODS = Sample.Method.values


@given(st.sampled_from(METHODS), st.integers(0, 10**9), st.lists(st.sampled_from("abcd"), min_size=1), st.data())
def test_a_draw_has_the_size_asked_for_and_each_stratum_its_share(method, seed, strata, data):
    size = data.draw(st.integers(1, len(strata)))
    drawn = draw(method, seed, size, strata)
    assert len(drawn) == size and drawn <= set(range(1, len(strata) + 1))
    if method == "stratified":
        taken = Counter(strata[number - 1] for number in drawn)
        assert all(abs(taken[name] - size * count / len(strata)) < 1 for name, count in Counter(strata).items())
    if method == "systematic":
        assert all(abs(after - before - len(strata) / size) < 1 for before, after in pairwise(sorted(drawn)))


@pytest.mark.parametrize("method", METHODS)
def test_each_line_has_the_same_chance(method):
    hits = Counter(number for seed in range(2000) for number in draw(method, seed, 3, "aaaaabbbbb"))
    assert len(hits) == 10 and all(520 < count < 680 for count in hits.values())


def test_the_manuals_recipe_gives_the_same_draw():
    by_hand = sorted(range(1, 101), key=lambda number: sha256(f"2002:{number}".encode()).hexdigest())[:5]
    assert draw("random", 2002, 5, [""] * 100) == set(by_hand)


@pytest.fixture
def nominated(collection):
    offices = ["House"] * 6 + ["Senate"] * 3
    return [
        make.nominated_site(collection, f"http://c{n}.example/", f"Candidate {n}", "candidate", office=office)
        for n, office in enumerate(offices)
    ]


def drawn(cast, **design):
    design = {"name": "Round one", "among": "all", "method": "random", "size": 3} | design
    return cast.client("curator").post("/staff/collections/vote/samples/new/", design, follow=True)


def test_a_sample_is_recorded_and_reproduced_after_the_universe_has_changed(collection, cast, nominated):
    drawn(cast, method="stratified", stratify_by=Field.objects.get(key="office", producer_type__slug="candidate").pk)
    sample = Sample.objects.get()
    assert (sample.frame, sample.frame_size, sample.stratified_by) == ("All known producers (Candidate)", 9, "Office")
    assert Counter(sample.entries.filter(drawn=True).values_list("stratum", flat=True)) == {"House": 2, "Senate": 1}
    assert f"random seed {sample.seed}" in samples.sites_of(sample).first().events.first().text
    add_producer(collection, "Aardvark, Late", None, {})
    rename_producer(nominated[0].producer, "Zed", None)
    client, address = cast.client("reviewer"), sample.get_absolute_url()
    assert "gives the same result" in client.post(address, {"action": "reproduce"}, follow=True).text
    assert make.body(client.get(address + "?drawn=&export=csv")).count(b"Candidate ") == 9
    sample.entries.update(drawn=True)
    assert not samples.reproduces(sample)


def test_the_same_seed_draws_the_same_producers_on_the_page_and_in_the_api(cast, nominated):
    drawn(cast, seed=0)
    cast.api("curator").post(
        "/api/v1/samples/", {"collection": "vote", "name": "Again", "method": "random", "size": 3, "seed": 0}
    )
    first, second = (set(samples.producers_of(sample)) for sample in Sample.objects.all())
    assert first == second and len(first) == 3


def test_a_sample_is_acted_on(collection, cast, nominated):
    drawn(cast, among="nominated")
    late, sample, client = make.nominated_site(collection), Sample.objects.get(), cast.client("curator")
    listed = client.get("/staff/collections/vote/sites/", {"sample": sample.pk}).context["listing"].page
    for action in ("approve", "reject"):
        confirm(client.post(sample.get_absolute_url(), {"action": action}))
    assert set(Site.objects.filter(state="approved")) == set(listed) and len(listed) == 3
    assert list(Site.objects.filter(state="nominated")) == [late]
    assert universe(collection.producers.all()).count() == 10


def test_a_sample_larger_than_its_frame_is_refused(cast, nominated):
    assert "There are 0 to draw from" in drawn(cast, among="missing").text
    assert not Sample.objects.exists()
