"""A record as MODS 3.8. Where it came from another archive, what no cataloguer has changed is given back as it was."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError

from catalog.formats import xml
from catalog.formats.mods_files import NAMESPACE as NAMESPACE
from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import (
    ACTIVE,
    ARCHIVED,
    COLLECTOR,
    COVERAGE,
    FINDING_AID,
    FORMER,
    LABELS,
    LIVE_LABELS,
    NAME_TYPES,
    PART_TAGS,
    PRODUCER_FIELD,
    PRODUCER_TYPE,
    VERSION,
    claims_in,
)
from catalog.formats.versions import version_of
from catalog.formats.xml import Element, add, as_uri, local_name
from catalog.models import ImportedRecord, Record
from catalog.records.derived_fields import Composer
from catalog.records.description import Description, descriptions_of, each_description, exported_records
from catalog.records.headings import ROLES
from catalog.records.publication import with_sites
from collection.models import Collection, Site
from collection.sites.seed_keys import clean_seed, seed_key
from core.batches import batches

SCHEMA = "http://www.loc.gov/standards/mods/v3/mods-3-8.xsd"


def mods_of_site(site: Site) -> Element:
    return mods_of_sites([site])[site.pk]


def mods_of_sites(sites: Iterable[Site]) -> dict[int, Element]:
    """Return the MODS of each site, by id. A site that has no record is described from its nomination."""
    found: dict[int, Element] = {}
    for batch in batches(sites, 400):
        records = {record.site_id: record for record in with_sites(Record.objects.filter(site__in=batch))}
        unsaved = [Record(site=site) for site in batch if site.pk not in records]
        Composer().compose(unsaved)
        found |= {each.record.site_id: mods_element(each) for each in descriptions_of([*records.values(), *unsaved])}
    return found


def collection_mods(collection: Collection) -> Iterator[bytes]:
    """Yield the collection's drafts and published records, as one `modsCollection`."""
    start, end = xml.split_at(xml.root(NAMESPACE, "modsCollection", SCHEMA))
    yield start
    ids: set[str] = set()
    is_empty = True
    for about in each_description(exported_records(collection)):
        is_empty = False
        yield xml.fragment(with_unique_ids(mods_element(about), ids))
    if is_empty:  # the schema allows no empty set, so the collection itself is described
        mods = _new_mods()
        _write(mods, "title", collection.title)
        add(mods, "typeOfResource", "text", collection="yes")
        yield xml.fragment(mods)
    yield end


def mods_element(about: Description) -> Element:
    record = about.record
    mods = _new_mods()
    adopted = next((as_given_out(each, about) for each in about.imports if each.is_adopted), None)
    claims = [] if adopted is None else claims_in(adopted)
    for name in Record.DESCRIPTIVE:
        for item in _items(name, getattr(record, name)):
            same = [claim for claim in claims if (claim.field, claim.value) == (name, item)]
            claims = [claim for claim in claims if claim not in same]
            mods.extend([claim.element for claim in same if claim.element.getparent() is adopted])
            if not same:
                _write(mods, name, item)
    _write_holding(mods, about)
    if adopted is not None:
        for claim in claims:  # a cataloguer has changed or removed these
            _remove(claim.element)
        mods.attrib.update({key: value for key, value in adopted.attrib.items() if key in ("ID", "IDREF")})
        _give_back(adopted, mods)
    for other in about.imports:
        if not other.is_adopted:
            _give_back(as_given_out(other, about), add(mods, "relatedItem", type="otherVersion"))
    return mods


def mods_of_values(values: Mapping[str, Any]) -> Element:
    """Return MODS that holds only these descriptive fields."""
    mods = _new_mods()
    for name, value in values.items():
        for item in _items(name, value):
            _write(mods, name, item)
    return mods


def _items(name: str, value: Any) -> Iterable[Any]:
    return value if name in Record.LISTS else filter(None, [value])


def as_given_out(imported: ImportedRecord, about: Description) -> Element:
    """Return another archive's MODS. Once the active site is unlinked, it too leads nobody there."""
    mods = stored(imported.xml)
    if about.active_url:
        return mods
    key = seed_key(about.record.site.url)
    for url in mods.findall(".//{*}location/{*}url"):
        if url.get("displayLabel", "").casefold().startswith(LIVE_LABELS) or _is_at(url, key):
            _remove(url)
    for identifier in mods.iterfind(".//{*}identifier"):
        if _is_at(identifier, key):
            identifier.attrib.update({"invalid": "yes", "displayLabel": FORMER})
    return mods


def _is_at(element: Element, key: str) -> bool:
    """Return whether its text is the address that has this seed key, or one below it."""
    try:
        own = seed_key(clean_seed(element.text or ""))
    except ValidationError:
        return False
    return own == key or own.startswith((f"{key}/", f"{key}?"))


def with_unique_ids(mods: Element, used: set[str]) -> Element:
    """Rename the IDs that are in `used`, since no two elements of a document may have the same one."""
    renamed = {}
    for element in mods.iter("*"):
        if old := element.get("ID"):
            new = old
            while new in used:
                new = renamed[old] = f"{new}-{len(used)}"
            used.add(new)
            element.set("ID", new)
    for element in mods.iter("*") if renamed else ():
        target = element.get("IDREF", "")
        if target in renamed:
            element.set("IDREF", renamed[target])
    return mods


def _new_mods() -> Element:
    mods = xml.root(NAMESPACE, "mods", SCHEMA)
    mods.set("version", "3.8")
    return mods


def _write(mods: Element, name: str, value: Any) -> None:
    match name:
        case "title" | "alternative_title":
            add(add(mods, "titleInfo", type="" if name == "title" else "alternative"), "title", value)
        case "names":
            entry = add(mods, "name", type=value["kind"], valueURI=value.get("uri", ""))
            add(entry, "namePart", value["name"])
            if role := value["role"]:
                add(add(entry, "role"), "roleTerm", role, type="text", authority="marcrelator" if role in ROLES else "")
        case "abstract":
            add(mods, "abstract", value)
        case "subjects":
            subject = add(mods, "subject", authority=value["scheme"], valueURI=value.get("uri", ""))
            for kind, text in value["parts"]:
                if kind in PART_TAGS:
                    add(subject, PART_TAGS[kind], text)
                else:
                    add(add(subject, "name", type=NAME_TYPES[kind]), "namePart", text)
        case "language":
            add(add(mods, "language"), "languageTerm", value, authority="iso639-2b", type="code")
        case "publisher":
            add(add(mods, "originInfo"), "publisher", value)
        case "places":
            add(add(mods, "subject", displayLabel=COVERAGE), "geographic", value)
        case "date":
            add(add(mods, "originInfo"), "dateOther", value)
        case "rights":
            add(mods, "accessCondition", value, type="useAndReproduction")
        case "collector":
            entry = add(mods, "name", displayLabel=COLLECTOR)
            add(entry, "namePart", value)
            add(add(entry, "role"), "roleTerm", "collector", type="text", authority="marcrelator")
        case "identifiers":
            add(mods, "identifier", value, type="local")
        case "notes":
            add(mods, "note", value)
        case "finding_aid":
            aid = add(mods, "relatedItem", type="isReferencedBy", displayLabel=FINDING_AID)
            add(add(aid, "location"), "url", value)
        case "details":
            add(mods, "note", value["text"], displayLabel=value["label"])


def _write_holding(mods: Element, about: Description) -> None:
    """Write what this archive has of the site, and on what terms."""
    site = about.record.site
    whose = settings.INSTITUTION if about.imports else ""  # to tell these from the other archive's
    add(mods, "typeOfResource", "text")
    add(mods, "genre", "web site", authority="marcgt")
    if about.days_captured:
        origin = add(mods, "originInfo", displayLabel=whose)
        for point, day in zip(("start", "end"), about.days_captured, strict=True):
            add(origin, "dateCaptured", day.replace("-", ""), encoding="iso8601", point=point)
    if site.producer.type:
        add(mods, "note", site.producer.type.name, type=PRODUCER_TYPE, displayLabel="Producer type")
    for field, texts in about.values.items():
        add(mods, "note", "; ".join(texts), type=PRODUCER_FIELD, displayLabel=field.label)
    for collection, url in about.collections.items():
        host = add(mods, "relatedItem", type="host")
        add(add(host, "titleInfo"), "title", collection.title)
        add(add(host, "location"), "url", url)
    if about.identifier:
        add(mods, "identifier", about.identifier, type="uri")
    if not about.active_url:
        add(mods, "identifier", site.url, type="uri", invalid="yes", displayLabel=FORMER)
    for label, url in ((ACTIVE, about.active_url), (ARCHIVED, about.archived_url)):
        if url:
            add(add(mods, "location"), "url", as_uri(url), displayLabel=label)
    add(mods, "accessCondition", about.access_condition, type="restrictionOnAccess", displayLabel=whose)
    if about.identifier:
        info = add(mods, "recordInfo")
        add(info, "recordContentSource", settings.INSTITUTION)
        add(info, "recordChangeDate", xml.utc(about.record.updated_at), encoding="w3cdtf")
        add(info, "recordIdentifier", str(about.record.pk), source=settings.APP_URL)
        add(info, "recordInfoNote", version_of(about.record), type=VERSION)


def _remove(element: Element) -> None:
    """Remove the element, and its parent too if that is left empty."""
    parent = element.getparent()
    if parent is not None:
        parent.remove(element)
        if not len(parent):
            _remove(parent)


def _give_back(theirs: Element, ours: Element) -> None:
    """Move over all that is left, but for what we say in the same way ourselves."""
    said = [signature(element) for element in ours.iterchildren("*")]
    for element in list(theirs):
        if not isinstance(element.tag, str):  # a comment
            ours.append(element)
        elif element.tag != f"{{{NAMESPACE}}}{local_name(element)}" or local_name(element) not in LABELS:
            add(ours, "extension").append(element)
        elif signature(element) not in said:
            ours.append(element)


def signature(element: Element) -> list[object]:
    """Return a value that is equal for elements that say the same, however they are laid out."""
    return [
        (each.tag, sorted(each.attrib.items()), (each.text or "").split(), len(each.findall("*")))
        for each in element.iter("*")
    ]
