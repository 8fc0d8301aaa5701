"""Sites, with their producers, nominations, timelines and records."""

from collections import defaultdict
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Max, Min

from access.policy.permissions import record_answer
from access.policy.takedowns import take_down
from acquisition.models import Capture, EventWindow
from appraisal.analysis.resource_samples import draw_resources
from benchmarks.scale_data.rows import NOW, chance, fill, mixed, pks, some, spread, word
from catalog.models import Record, Revision
from catalog.records.derived_fields import Owner, findable
from collection.accounts.invitations import invite
from collection.models import (
    Collection,
    Contact,
    Event,
    FieldValue,
    Nomination,
    NominationMessage,
    Producer,
    Sample,
    Seed,
    Site,
    Term,
)
from collection.schema.values import values_of
from collection.seedlists.uploads import hold
from collection.sites.samples import Design, draw_sample
from collection.sites.seed_keys import seed_key
from core.batches import batches
from core.db.writers import insert


def add_sites(collection: Collection, count: int) -> list[Site]:
    """Returns those that are collected. Four in five are candidates, and one producer in eleven has no site."""
    states = collection.vocabularies.get(name="States")
    insert([Term(vocabulary=states, label=f"State {number}") for number in range(50 - states.terms.count())])
    types = list(collection.producer_types.prefetch_related("fields__vocabulary__terms"))
    producers = [
        Producer(collection=collection, name=f"{word()}, {word(2)}".title(), type=kind)
        for kind in mixed(range(count + count // 10), dict.fromkeys(types, 1) | {types[0]: 4 * len(types)})
    ]
    insert(producers)
    states = mixed(range(count), {"approved": 91, "nominated": 4, "rejected": 2, "inactive": 3})
    sites = [
        Site(collection=collection, producer=producer, url=f"http://{word()}{producer.pk}.example/", state=state)
        for producer, state in zip(producers, states, strict=False)
    ]
    for site, at in zip(sites, spread(sites, 400, 300), strict=True):
        site.created_at, site.high_priority = at, chance.random() < 0.02
        site.tags = ["close race"] * (chance.random() < 0.1)
        site.published_at = NOW if site.state in ("approved", "inactive") and chance.random() < 0.9 else None
    insert(sites)
    urls = [site.url for site in sites]
    fill(Seed(collection=collection), site=pks(sites), url=urls, key=map(seed_key, urls))
    _add_values(producers, sites)
    reachable = some(sites, 0.8)
    addresses = [f"office@{site.short_url}" for site in reachable]
    fill(Contact(), producer=[site.producer_id for site in reachable], address=addresses)
    _add_nominations(sites)
    return [site for site in sites if site.state in ("approved", "inactive")]


def _add_values(producers: list[Producer], sites: list[Site]) -> None:
    owners = defaultdict(list)
    for producer in producers:
        owners[producer.type, "producer"].append(producer.pk)
    for site in sites:
        owners[site.producer.type, "site"].append(site.pk)
    for (kind, about), ids in owners.items():
        for field in kind.fields.all():
            if field.about == about and field.vocabulary:
                terms = dict.fromkeys(pks(field.vocabulary.terms.all()), 1)
                fill(FieldValue(field=field), term=mixed(ids, terms), **{about: ids})
            elif field.about == about and field.key == "district":
                fill(FieldValue(field=field), text=[str(chance.randint(1, 50)) for _ in ids], **{about: ids})


def _add_nominations(sites: list[Site]) -> None:
    curator, times = User.objects.get(username="cora"), [site.created_at for site in sites]
    states = [{"nominated": "pending", "inactive": "approved"}.get(site.state, site.state) for site in sites]
    decided = [None if state == "pending" else at for state, at in zip(states, times, strict=True)]
    pattern = Nomination(nominator=curator, reason="It is on the official list of candidates.")
    ids = fill(pattern, site=pks(sites), state=states, created_at=times, decided_at=decided)
    fill(NominationMessage(text="Is this the same campaign?"), nomination=some(ids, 0.05))
    for kind in ("nominated", "approved", "notice", "published"):
        fill(Event(actor=curator, kind=kind, text=f"The site was {kind}"), site=pks(sites), at=times)


def add_records(sites: list[Site], described: list[Site]) -> None:
    """`described` have their records, which are only to be published and opened."""
    finished = Capture.objects.filter(state="finished").values_list("site")
    dates = {site: times for site, *times in finished.annotate(Min("captured_at"), Max("captured_at"))}
    records = [_record(site, *dates.get(site.pk, (None, None))) for site in sites]
    for batch in batches(records, 400):
        values = values_of(record.site for record in batch)
        for record in batch:
            vars(record).update(findable(vars(record), values[record.site_id], Owner.of(record.site), record.years))
    insert(records)
    Site.objects.filter(pk__in=pks(described)).update(published_at=NOW)
    Record.objects.filter(site__in=described).update(state="published", public_since=NOW)
    record_answer(pks(described), "granted", None)
    fill(Revision.objects.all()[0], record=pks(some(records, 0.1)))


def _record(site: Site, first, last) -> Record:
    name, place = site.producer.name, f"State {chance.randrange(50)}"
    title = f"{name}, {site.producer.type.name}, {place}, 2026."
    abstract = f"Web site of {title} Includes a biography, issue positions and press releases." * (site.pk % 20 > 0)
    return Record(
        site=site,
        state="published" if site.published_at else "draft",
        title=title,
        alternative_title=title,
        abstract=abstract,
        names=[{"name": name, "kind": "personal", "role": "creator"}],
        subjects=[
            {"parts": [["topic", topic], ["place", place]], "scheme": "lcsh"} for topic in ("Elections", "Voting")
        ],
        language=chance.choice(["eng"] * 8 + ["spa", "fre"]),
        first_captured=first,
        last_captured=last,
        years=sorted({at.year for at in (first, last) if at}),
        condition="open" if site.published_at else "unpublished",
        stale=False,
        public_since=site.published_at and site.created_at + timedelta(200),
        updated_at=site.created_at + timedelta(200),
    )


def add_the_rest(collection: Collection, sites: list[Site]) -> None:
    """What an archive has few of."""
    curator, own = User.objects.get(username="cora"), [site for site in sites if site.collection == collection]
    window = EventWindow.objects.get()
    fill(EventWindow.sites.through(eventwindow=window), site=pks(some(own, 0.05)))
    draw_sample(collection, Design("One in fifty", Sample.Method.RANDOM, len(own) // 50 + 1, seed=1), curator)
    draw_resources(collection, None, 1000, "type", seed=1)
    for site in own[:: len(own) // 20 + 1]:
        take_down(collection, curator, url=site.url + "1/", extent="prefix", reason="A benchmark")
    hold(collection, "".join(f"http://listed{n}.example/\n" for n in range(100)).encode(), "list.csv", curator)
    invite("new@library.example", curator, collection=collection, roles=["reviewer"])
