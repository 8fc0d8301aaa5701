"""Building the demo's collection, by the same steps as a real one."""

from collections.abc import Callable

from django.core.management import call_command
from django.db import transaction

from catalog.fulltext.indexer import index_all
from collection.lifecycle import create_collection
from collection.models import Collection, Term
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from core.web.spreadsheets import csv_text
from demo.appraisal import add_appraisal
from demo.catalog import add_catalogue, add_qa, leave_a_draft
from demo.changes import add_changes
from demo.curation import add_nominations, curate, describe_collection
from demo.datasets import add_datasets
from demo.notification import add_notification, settle_access
from demo.preservation import add_package, add_preservation
from demo.schedule import add_agent, add_schedule
from demo.sharing import add_shared_site, add_unlisted_link
from demo.staff import add_reports, add_staff
from demo.web import DemoSite

SLUG = "exampleton-election"
DESCRIPTION = (
    "The web sites of a general election in the imaginary Commonwealth of Example: its candidates, parties, "
    "campaigners and press, captured before and after the vote. Every name and event is fictional."
)
_OWN_TERMS = {
    "Parties": ["Bicycle", "Teapot", "Umbrella"],
    "States": ["East Example", "North Example", "South Example"],
}


def build_archive(sites: list[DemoSite], say: Callable[[str], None]) -> None:
    """Build the demo's collection. It does nothing once that is built, and carries on if it was interrupted."""
    collection = Collection.objects.filter(slug=SLUG).first() or _collect(sites)
    if collection.launched_at:
        return
    for edition, when in enumerate(("before", "after"), 1):
        say(f"Capturing {len(_listed(sites))} fictional sites, {when} the election.")
        for site in sites:
            site.edition = edition
        call_command("capture", collection=SLUG, delay=0.1)
    add_schedule(collection)
    settle_access(collection)
    add_notification(collection)
    add_qa(collection)
    add_appraisal(collection)
    add_changes(collection, sites)
    add_preservation(collection)
    add_catalogue(collection)
    add_agent(collection)
    call_command("publish", collection=SLUG)
    leave_a_draft(collection)
    add_shared_site(collection)
    add_package(collection)
    index_all()  # or the first searches would find nothing
    add_datasets(collection)
    add_reports(collection)
    add_unlisted_link()


def _listed(sites: list[DemoSite]) -> list[DemoSite]:
    return [site for site in sites if "nomination" not in site.details]


@transaction.atomic
def _collect(sites: list[DemoSite]) -> Collection:
    collection = create_collection(SLUG, "Example Election (fictional)", template="election", description=DESCRIPTION)
    describe_collection(collection)
    add_staff(collection)
    for name, labels in _OWN_TERMS.items():
        vocabulary = collection.vocabularies.get(name=name)
        vocabulary.terms.all().delete()
        Term.objects.bulk_create(Term(vocabulary=vocabulary, label=label) for label in labels)
    fields = sorted({name for site in _listed(sites) for name in site.details["fields"]})
    rows = [["URL", "Name", "Producer type", *fields]]
    for site in _listed(sites):
        details = site.details
        rows.append([site.url, details["name"], details["type"], *(details["fields"].get(name, "") for name in fields)])
    import_seeds(collection, "".join(csv_text(rows)).encode(), "example-sites.csv", None, Options(approve=True))
    curate(collection)
    add_nominations(collection, sites)
    return collection
