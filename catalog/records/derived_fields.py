"""Working out all of a record that no cataloguer has set, and storing it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from catalog.drill.facts import packed
from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import languages_in, year_in
from catalog.formats.xml import Element
from catalog.models import ImportedRecord, Record
from catalog.models.records import MAX_ITEMS, MAX_SORTED
from catalog.records.front_pages import is_junk
from catalog.records.headings import shown
from catalog.records.listed import elements_of, fields_from, languages_of
from catalog.records.pattern_rendering import Constructor, Facts
from collection.models import Collection, Field, ProducerType, Site
from collection.models.descriptions import Elements
from collection.models.producers import MAX_NAME
from collection.schema.values import values_of
from core.db.writers import update
from core.text import folded

_COMPOSED = (*Record.DESCRIPTIVE, "other_languages", "sort_name", "sort_title", "keywords", "facts", "updated_at")


class Owner(NamedTuple):
    """The details of a site by which its record can be found."""

    site: int
    collection: int
    producer_type: int | None
    keywords: str

    @classmethod
    def of(cls, site: Site) -> "Owner":
        return cls(site.pk, site.collection_id, site.producer.type_id, site.keywords)


class Composer:
    """Works out records' fields. Keep one for a whole job, since it loads each producer type's patterns once."""

    def __init__(self) -> None:
        self._constructors: dict[tuple[int, int | None], Constructor] = {}

    def drafts(self, sites: QuerySet[Site]) -> list[dict[str, Any]]:
        """Return the fields of a first record for each of these sites, of which there may be at most a batch."""
        columns = ("pk", "producer_id", "url", "collection", "producer__name", "producer__type", "keywords")
        rows: list[Any] = list(sites.values_list(*columns, named=True))
        values = values_of(rows)
        drafts = []
        for pk, _producer, url, collection, name, kind, keywords in rows:
            facts = Facts(name, url, values[pk])
            made = self._constructor(collection, kind).construct(facts)
            made["title"] = made["alternative_title"] or facts.label
            drafts.append(made | findable(made, values[pk], Owner(pk, collection, kind, keywords)) | {"site": pk})
        return drafts

    def compose(self, records: Sequence[Record]) -> None:
        """Fill in at most a batch of records, each loaded with its site and producer. It does not save them."""
        values = values_of(record.site for record in records)
        elsewhere = _values_elsewhere([record.site_id for record in records])
        adopted = adopted_by(records)
        listed = elements_of([record.site_id for record in records])
        for record in records:
            own = values[record.site_id]
            mods = adopted.get(record.pk)
            elements = listed.get(record.site_id, {})
            described = self.automatic(record, own, mods, elements)
            for name, amendment in record.amendments.items():
                described[name] = amended(name, described[name], amendment)[:MAX_ITEMS]
            described |= {name: getattr(record, name) for name in record.edited}
            others = [] if mods is None else languages_in(mods)[1:]
            if not others and "language" not in record.edited:
                others = languages_of(elements)
            described["other_languages"] = " ".join(code for code in others if code != described["language"])
            found = findable(described, own, Owner.of(record.site), record.years, elsewhere.get(record.site_id))
            for name, value in (described | found | {"updated_at": timezone.now()}).items():
                setattr(record, name, value)

    def automatic(
        self, record: Record, values: dict[Field, list[str]], adopted: Element | None, elements: Elements
    ) -> dict[str, Any]:
        """Return what each descriptive field would hold if no cataloguer had set it. See `adopted_by`."""
        site = record.site
        facts = Facts(site.producer.name, site.url, values, own_year(record, adopted))
        own_title = record.alternative_title if "alternative_title" in record.edited else None
        made = self._constructor(site.collection_id, site.producer.type_id).construct(facts, own_title)
        constructed = made["alternative_title"] if own_title is None else own_title
        made["title"] = _usable(record.page_title) or constructed or facts.label
        if record.prefers_page or not made["abstract"]:
            made["abstract"] = _usable(record.page_description) or made["abstract"]
        made["language"] = record.page_language
        made |= {"date": "", "rights": "", "collector": "", "finding_aid": ""}
        made |= {"identifiers": [], "notes": [], "details": []}
        return _with_listed(made, elements, record.prefers_page) if elements else made

    def _constructor(self, collection_id: int, type_id: int | None) -> Constructor:
        if (collection_id, type_id) not in self._constructors:
            kind = ProducerType.objects.prefetch_related("fields").get(pk=type_id) if type_id else None
            self._constructors[collection_id, type_id] = Constructor(Collection.objects.get(pk=collection_id), kind)
        return self._constructors[collection_id, type_id]


def _values_elsewhere(site_ids: list[int]) -> dict[int, dict[Field, list[str]]]:
    """Return by site the values that it has in the collections which list it."""
    rows = list(Site.objects.filter(listing_of__in=site_ids).only("producer", "listing_of").order_by("-pk"))
    values = values_of(rows) if rows else {}
    found: dict[int, dict[Field, list[str]]] = {}
    for listing in rows:
        found.setdefault(listing.home_id, {}).update(values[listing.pk])
    return found


def _with_listed(made: dict[str, Any], elements: Elements, prefers_page: bool) -> dict[str, Any]:
    """Put what a list says before what the page and the patterns do. Subjects and places keep both."""
    listed = fields_from(elements)
    # A producer that was named after the title is no creator.
    if "creator" not in elements:
        title = listed.get("title", "")[:MAX_NAME].strip()
        makers = [entry for entry in made["names"] if entry["kind"] or entry["name"] != title]
        listed["names"] = makers + listed.get("names", [])
    for name in ("subjects", "places"):
        listed[name] = amended(name, listed.get(name, []), {"added": made[name]})
    for name in ("names", "subjects", "places"):
        listed[name] = listed[name][:MAX_ITEMS]
    if prefers_page and made["abstract"]:
        listed.pop("abstract", None)
    return made | listed


def adopted_by(records: Iterable[Record]) -> dict[int, Element]:
    """Return, for those of a batch of records that were filled from another archive's, its MODS."""
    adopted = ImportedRecord.objects.filter(record__in=[record.pk for record in records if record.pk], is_adopted=True)
    return {pk: stored(xml) for pk, xml in adopted.values_list("record", "xml")}


def own_year(record: Record, adopted: Element | None) -> str | None:
    """Return an imported record's year, or "" if that is unknown. None stands for the collection's year."""
    if adopted is None:
        return None
    return year_in(adopted) or (None if record.years else "")


def amended(name: str, items: list[Any], amendment: Mapping[str, list[Any]]) -> list[Any]:
    """Return the names, subjects or places less those that are removed, and with those that are added."""
    removed = {_comparison_key(name, item) for item in amendment.get("removed", [])}
    kept = [item for item in items if _comparison_key(name, item) not in removed]
    known = {_comparison_key(name, item) for item in kept}
    added = {_comparison_key(name, item): item for item in amendment.get("added", [])}
    return kept + [item for key, item in added.items() if key not in known]


def _comparison_key(name: str, item: Any) -> str:
    if name == "names":
        return folded(item["name"])
    if name == "details":
        return folded(f"{item['label']}: {item['text']}")
    return folded(shown(item) if name == "subjects" else item)


def locked(records: QuerySet[Record]) -> list[Record]:
    """Read the records afresh for composing, and lock them until the transaction ends."""
    return list(records.select_for_update(of=["self"]).order_by("pk").select_related("site__producer"))


def store(records: Sequence[Record], also: Iterable[str]) -> None:
    """Save what was composed, and the fields `also`."""
    update(records, {*_COMPOSED, *also})


def _usable(words: str) -> str:
    return "" if not words or is_junk(words) else words


def findable(
    described: dict[str, Any],
    values: dict[Field, list[str]],
    owner: Owner,
    years: Iterable[int] = (),
    elsewhere: dict[Field, list[str]] | None = None,
) -> dict[str, str]:
    """Return the fields that searching and sorting read.

    The values of its listings `elsewhere` give no keywords, by which a reader could learn of a dark collection.
    """
    names = [entry["name"] for entry in described["names"]]
    sort_title = _for_sorting(described["title"])
    sort_name = _for_sorting(names[0]) if names else sort_title
    texts = [described[field] for field in ("title", "alternative_title", "abstract", "publisher")]
    texts += [*names, *described["places"]]
    if "details" in described:  # a first draft has none of these
        texts += [described["date"], described["collector"], *described["identifiers"], *described["notes"]]
        texts += [detail["text"] for detail in described["details"]]
    texts += [text for subject in described["subjects"] for _kind, text in subject["parts"]]
    texts += [text for chosen in values.values() for text in chosen]
    lines = [*map(folded, texts), owner.keywords]  # so that no phrase runs from one into the next
    facts = packed(
        *(owner.site, owner.collection, owner.producer_type, values | (elsewhere or {})),
        sort_name=sort_name,
        languages=[*described.get("language", "").split(), *described.get("other_languages", "").split()],
        subjects=described["subjects"],
        years=years,
    )
    return {
        "sort_name": sort_name,
        "sort_title": sort_title,
        "keywords": "\n".join(dict.fromkeys(filter(None, lines))),
        "facts": facts,
    }


def _for_sorting(text: str) -> str:
    text = folded(text)
    return (text.lstrip("\"'“‘«([¡¿#@ ") or text)[:MAX_SORTED]
