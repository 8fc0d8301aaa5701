"""What the drill search reads is a copy, which each kind of change must bring up to date."""

import pytest

from access.policy.takedowns import lift, take_down
from catalog.models import Record
from catalog.records.edits import edit_in_bulk
from catalog.records.publication import publish_collection
from catalog.records.refresh import refresh_all, refresh_stale
from collection.models import Field, Producer, Term
from collection.nominations.proposals import Proposal, nominate_all
from collection.schema.custom_fields import delete_field, save_field
from collection.schema.producer_types import delete_producer_type
from collection.schema.vocabularies import change_term, merge_terms
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from collection.sites.edits import edit, set_type
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed, remove_seed
from tests.catalog.steps import candidate, captured, imported, mods
from tests.support import make

ELSEWHERE = '<location><url displayLabel="Active site">http://new.example/</url></location>'


def changes(collection):
    """Makes each, and then gives its name."""
    site = candidate(collection, district="9")
    twin = candidate(collection, "http://twin.example/", "Twin, Tim", office="Mayor")
    plain, bare = (make.approved_site(collection, f"http://{name}.example/", name) for name in ("plain", "bare"))
    kind, citizen = (collection.producer_types.get(slug=slug) for slug in ("candidate", "citizen"))
    district = kind.fields.get(key="district")
    publish_collection(collection, None)
    yield "approval"
    edit(site, {"name": "Renamed, Rae"}, {}, None)
    yield "a name"
    edit(site.producer, {}, {district: ["10"]}, None)
    yield "a value"
    seed = add_seed(site, "http://second.example/", None)
    yield "a new seed"
    remove_seed(seed, None)
    yield "a removed seed"
    captured(site, "Rae for Governor")
    yield "a capture"
    takedown = take_down(collection, None, url=site.url + "*", reason="Asked")
    yield "a takedown"
    lift(takedown, None)
    yield "a lifted takedown"
    edit_in_bulk(Record.objects.filter(site=site), "language", "set", "fre", None)
    yield "a cataloguer's edit"
    imported(collection, mods("<subject><topic>Glaciers</topic></subject>", place=ELSEWHERE))
    yield "an imported record"
    change_term(Term.objects.get(label="Alaska"), None, "Far North", [])
    yield "a renamed term"
    merge_terms([Term.objects.get(label="Mayor")], Term.objects.get(label="Governor"), None)
    yield "merged terms"
    set_type(Producer.objects.filter(sites=plain), citizen, None)
    yield "a type given in bulk"
    nominate_all(collection, [Proposal("http://other.example/", producer=bare.producer, producer_type=kind)], None)
    yield "a type given by a nomination"
    import_seeds(collection, b"URL,District\nhttp://twin.example/,09\n", "list.csv", None, Options(update=True))
    yield "a list that updates"
    district.kind = Field.Kind.NUMBER
    save_field(district, None)
    yield "a field's kind"
    merge_sites(twin, bare, None)
    yield "merged sites"
    delete_field(district, None)
    yield "a deleted field"
    edit(plain, {"type": kind}, {}, None)
    yield "a changed type"
    delete_producer_type(kind, None, citizen)
    yield "a deleted type"


def copies():
    return set(
        Record.objects.filter(site__merged_into=None).values_list("pk", "facts", "keywords", "sort_name", "sort_title")
    )


@pytest.mark.both_databases
def test_after_each_change_the_copy_is_what_rebuilding_gives(collection):
    before = None
    for change in changes(collection):
        refresh_stale(Record.objects.all())
        after = copies()
        assert after != before, change
        refresh_all(collection)
        assert copies() == after, change
        before = after
