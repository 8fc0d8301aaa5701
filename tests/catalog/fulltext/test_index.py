"""The index against plain readings of the texts, and its view of access against the decision itself."""

import random
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.utils import timezone

from access.models import Level
from access.policy import rules
from access.policy.decision import PUBLIC, Condition, Viewer, visible_resources
from access.policy.takedowns import lift
from access.policy.viewers import READING_ROOM
from access.policy.withholding import set_withheld
from acquisition.models import Capture, Resource
from catalog.fulltext import indexer, results, tasks, words
from catalog.fulltext.index import copies, lookup, postings, segments, triggers, visibility
from catalog.fulltext.inflections import stems
from catalog.fulltext.question import Question
from catalog.fulltext.search import find
from catalog.fulltext.syntax import AllOf, AnyOf, InTitle, Not, Phrase, Prefix, Word
from catalog.fulltext.versions import matching_versions
from catalog.models import Change, CopyBlock, Postings, Segment, Text, TextCopy, Words
from collection.sites.merge import merge_sites
from core.db import time_limits
from tests.access.scene import Scene
from tests.catalog.texts import answer, page, paths
from tests.support.content_routes import URL
from tests.support.stored import ELECTION_DAY, stored_capture

pytestmark = pytest.mark.both_databases
VOCABULARY = ["tax", "taxes", "taxi", "vote", "votes", "voting", "a", "no", "maison", "maisons", "chevaux", "cheval"]


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


def holds(node, row, parts):
    match node:
        case Word(word):
            (stem,) = stems([word], row.text.language)
            return stem in stems(" ".join(parts).split(), row.text.language)
        case Phrase(run):
            return any(f" {' '.join(run)} " in part for part in parts)
        case Prefix(start):
            return any(f" {start}" in part for part in parts)
        case InTitle(leaf):
            return holds(leaf, row, [row.title])
        case Not(part):
            return not holds(part, row, parts)
        case _:
            return (all if isinstance(node, AllOf) else any)(holds(part, row, parts) for part in node.parts)


def random_query(chance, depth=2):
    word = chance.choice(VOCABULARY)
    leaf = chance.choice([Word(word), Phrase(tuple(chance.choices(VOCABULARY, k=chance.randint(1, 3)))), Prefix("tax")])
    if not depth or chance.random() < 0.4:
        return InTitle(leaf) if chance.random() < 0.2 else leaf
    parts = tuple(random_query(chance, depth - 1) for _ in range(2))
    return chance.choice([AllOf(parts), AnyOf(parts), Not(parts[0])])


def test_any_query_finds_the_texts_that_say_so_through_merges(scene, monkeypatch):
    chance = random.Random(1)
    monkeypatch.setattr(indexer, "BATCH", 3)
    monkeypatch.setattr(indexer, "language_of", lambda text: chance.choice(["eng", "fre", "jpn"]))
    monkeypatch.setattr(postings, "_BLOCK_BYTES", 200)
    said = [[" ".join(chance.choices(VOCABULARY, k=chance.randint(0, most))) for most in (3, 30)] for _ in range(40)]
    stored_capture(scene.site, {f"{URL}{n}": page(*text) for n, text in enumerate(said)})
    indexer.index_all()
    assert 1 < Segment.objects.count() < 14
    rows = list(Words.objects.select_related("text"))
    long_phrases = [Phrase(tuple(body.split()[2:length])) for _title, body in said[:9] for length in (6, 7)]
    for query in [*(random_query(chance) for _ in range(60)), *(each for each in long_phrases if each.words)]:
        found = {match.text_id for match in find(Question(query), PUBLIC).copies()}
        assert found == {row.pk for row in rows if holds(query, row, [row.title, row.body])}, query


def test_every_rule_for_single_urls_is_followed():
    assert {*rules.per_url_rules(PUBLIC, "capture__", "key", "at")} == {*visibility.BY_SPAN, Condition.TOO_RECENT}


def test_each_change_of_access_is_followed_at_once(scene, monkeypatch):
    other = scene.add_site("http://other.example/")
    third = scene.add_site("http://third.example/")
    midnight = rules.start_of(rules.today())
    times = [ELECTION_DAY, midnight - timedelta(3), midnight - timedelta(3, -1), timezone.now()]
    pages = {other.url: "Own", other.url + "a/b": "Deep", URL + "theirs": "Borrowed"}
    captures = [stored_capture(site, pages, at) for site in (scene.site, other) for at in times]
    stored_capture(third, {third.url: "Third"})
    indexer.index_all()
    viewers = [PUBLIC, READING_ROOM, Viewer(staff_of=frozenset([scene.collection.pk])), Viewer(preview_site=other.pk)]
    viewers.append(Viewer(only_capture=captures[1].pk))
    tomorrow = rules.today() + timedelta(1)
    takedowns = []
    seen = set()
    for number, change in enumerate(
        [
            lambda: None,
            lambda: takedowns.append(scene.take_down(other.url + "a", extent="prefix", spares_reading_room=True)),
            lambda: (stored_capture(other, {other.url + "a/new": "New"}), indexer.index_all()),
            lambda: lift(takedowns[0], None),
            lambda: scene.embargo(days=3),
            lambda: monkeypatch.setattr(timezone, "localdate", lambda **kwargs: tomorrow),
            lambda: scene.policy("open", embargo_days=30, embargo_spares_reading_room=True),
            lambda: scene.answer("reading-room", other),
            lambda: scene.override(Level.PUBLIC),
            lambda: set_withheld(captures[0], True, "Defaced", None),
            lambda: Capture.objects.filter(pk=captures[4].pk).update(state=Capture.State.FAILED),
            lambda: Capture.objects.filter(site=third).update(site=other),
            lambda: Resource.objects.filter(capture=scene.capture).update(capture=captures[0]),
            lambda: merge_sites(third, other, None),
            lambda: Resource.objects.filter(capture=captures[1]).delete(),
        ]
    ):
        change()
        if number % 3 == 0:
            copies.pack()
            assert not Change.objects.exists()
        for viewer in viewers:
            found = sorted(match.resource_id for match in matching_versions({}, viewer))
            assert found == sorted(visible_resources(viewer).values_list("pk", flat=True)), (number, viewer)
            seen.add(tuple(found))
    assert len(seen) > 15


def test_a_page_with_copies_in_several_blocks_keeps_them_in_order():
    chance = np.random.default_rng(1)
    known = copies.Copies({}, {name: np.zeros(0, copies.ROW[name]) for name in copies.ROW.names})
    blocks = {}
    for number in chance.integers(4, size=20).tolist():
        block = blocks[number] = np.zeros(chance.integers(12), copies.ROW)
        block["resource"] = (number << copies.BLOCK_BITS) + np.arange(len(block))
        block["page"], block["at"] = chance.integers(-5, 5, (2, len(block)))
        known = copies.Copies({}, copies._merged(known, [number], [block]))
        expected = np.sort(np.concatenate(list(blocks.values())), order=["page", "at", "resource"])
        assert all((known[name] == expected[name]).all() for name in copies.ROW.names)


def test_any_slice_is_that_of_the_whole_order(monkeypatch):
    monkeypatch.setattr(results, "_FEW", 3)
    chance = np.random.default_rng(1)
    columns = [chance.integers(4, size=200), chance.integers(9, size=200), chance.permutation(200)]
    whole = np.lexsort(columns[::-1]).tolist()
    for start, size in chance.integers(210, size=(50, 2)).tolist():
        found = results._sliced(np.arange(200), [column.take for column in columns], start, start + size)
        assert found.tolist() == whole[start : start + size]


def test_a_text_erased_during_a_rebuild_does_not_come_back(scene, reader, monkeypatch):
    stored_capture(scene.site, {URL + "libel": "Zebroid"})
    indexer.index_all()

    def erased_meanwhile(sources):
        indexer.unindex(Resource.objects.filter(url=URL + "libel"))
        return postings.build(sources)

    before = list(Segment.objects.values_list("pk", flat=True))
    with monkeypatch.context() as racing:
        racing.setattr(segments, "build", erased_meanwhile)
        segments._replace(before)
    assert list(Segment.objects.values_list("pk", flat=True)) == before
    indexer.clear_leftovers()
    assert not any(b"zebroid" in bytes(data) for data in Postings.objects.values_list("data", flat=True))
    assert reader.get("/api/v1/search/pages/?q=quagga").json()["count"] == 1


def test_a_search_outlasts_the_replacement_of_a_segment(scene, reader):
    indexer.index_all()
    replaced = []

    def replacing(run, sql, params, many, context):
        if (sql.startswith('SELECT "catalog_postings"') or sql == "SELECT 1") and not replaced:
            replaced.append(True)
            segments._replace([Segment.objects.get().pk])
        return run(sql, params, many, context)

    with connection.execute_wrapper(replacing):
        assert len(find(Question(Word("quagga")), PUBLIC)) == 1 and replaced


def test_new_rules_for_words_rebuild_the_index(scene, reader, monkeypatch):
    assert answer(reader, "quagga")["is_whole"]
    monkeypatch.setattr(words, "EDITION", words.EDITION + 1)
    monkeypatch.setattr(words, "spaced", lambda text: text and " okapi ")
    meanwhile = reader.get("/api/v1/search/pages/?q=quagga").json()
    assert (meanwhile["count"], meanwhile["is_whole"]) == (1, False)
    assert "being rebuilt" in reader.get("/search/?q=quagga").text
    tasks.index_text()
    assert (paths(reader, "okapi"), paths(reader, "quagga"), answer(reader, "okapi")["is_whole"]) == ([""], [], True)
    assert Text.objects.count() == TextCopy.objects.count() == Segment.objects.count() == 1


def test_an_upgrade_leaves_no_block_for_a_search_to_read_from_the_tables(scene, reader):
    indexer.index_all()
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    triggers.remove(plan=["a migration"])
    CopyBlock.objects.all().delete()
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
    assert CopyBlock.objects.exists() and not Change.objects.exists()
    assert reader.get("/api/v1/search/pages/?q=quagga").json()["count"] == 1


@pytest.mark.parametrize(
    ("module", "step", "seconds", "statuses"),
    [
        (copies, "_merged", 15, [200, 200]),
        (visibility, "View", 15, [200, 200]),
        (lookup, "_index_of", 15, [200, 200]),
        (copies, "_merged", 30, [503, 200]),
        (lookup, "_Lookup", 6, [503, 503]),
    ],
    ids=["copies", "view", "segments", "past the allowance", "the reader's own work"],
)
def test_loading_that_readers_share_has_its_own_allowance(scene, reader, monkeypatch, module, step, seconds, statuses):
    indexer.index_all()
    spent = []
    quick = getattr(module, step)

    def slow(*args, **kwargs):
        spent.append(seconds)
        return quick(*args, **kwargs)

    monkeypatch.setattr(module, step, slow)
    monkeypatch.setattr(time_limits, "time", SimpleNamespace(thread_time=lambda: sum(spent), monotonic=lambda: 0))
    assert [reader.get("/search/?q=quagga").status_code for _ in statuses] == statuses and spent
