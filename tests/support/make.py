"""Data for tests, made by the product's own functions and, for captures, by really crawling."""

from datetime import timedelta

from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from acquisition.captures.on_demand import capture_now
from acquisition.captures.sign_ins import mark_if_signing_in
from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, Worker
from acquisition.repairs.memory import remembered_for
from acquisition.worker.capture_thread import Run
from acquisition.worker.dedup import recent_copies, recent_originals
from acquisition.worker.presence import QUEUES, SCHEDULER
from catalog.records.publication import publish_collection
from collection.models import Site
from collection.nominations.decisions import approve, nominate
from collection.nominations.proposals import Proposal
from collection.profiles import Profile
from collection.schema.values import Schema
from collection.sites.credentials import credentials_for

WITHOUT_PAUSES = Profile(delay=0)


def nominated_site(collection, url="http://site.example/", name="", kind="", by=None, **values):
    """`values` are by the keys of the fields of the producer type `kind`."""
    schema = Schema(collection)
    proposal = Proposal(url, name, schema.producer_type(kind) if kind else None)
    for key, text in values.items():
        field = schema.field(proposal.producer_type, key)
        proposal.values[field] = schema.read(field, text)
    return nominate(collection, proposal, by).site


def approved_site(collection, *args, **kwargs):
    """A site with captures and a record of its own, even if another collection has its address."""
    site = nominated_site(collection, *args, **kwargs)
    approve(site.nominations.all(), None, apart=True)
    site.refresh_from_db()
    return site


def listing(site, collection, *args, **kwargs):
    """List a site in another collection. The rest is as for `nominated_site`, from the name on."""
    made = nominated_site(collection, site.url, *args, **kwargs)
    approve(made.nominations.all(), None)
    made.refresh_from_db()
    assert made.listing_of == site
    return made


def capture(site):
    """Capture a site in this thread, as a crawl worker and then the indexer would. It must be on loopback."""
    (pk,) = capture_now(Site.objects.filter(pk=site.pk), None, delay=0)
    return run_capture(pk)


def run_capture(pk):
    """The same, for a capture that has been asked for already."""
    Capture.objects.filter(pk=pk).update(state=Capture.State.RUNNING, attempt=F("attempt") + 1, started_at=Now())
    claimed = Capture.objects.get(pk=pk)
    password = credentials_for([claimed.site_id]).get(claimed.site_id)
    earlier = {"originals": recent_originals(claimed), "earlier": recent_copies(claimed)}
    mark_if_signing_in(claimed, password)
    remembered = remembered_for([claimed.site_id]).get(claimed.site_id, ())
    run = Run(claimed, lambda: None, credentials=password, remembered=remembered, **earlier)
    run.run()
    run.hand_on()
    index_waiting()
    return Capture.objects.get(pk=pk)


def public_capture(collection, url, *args, **kwargs):
    """A site that has come the whole way."""
    made = capture(approved_site(collection, url, *args, **kwargs))
    publish_collection(collection, None)
    return Capture.objects.get(pk=made.pk)


def listed_workers():
    """As if every kind of worker were running, for the rest of the test."""
    for queue in (*QUEUES, SCHEDULER):
        Worker.objects.create(name=queue, queue=queue, seen_at=timezone.now() + timedelta(hours=1))


def body(response):
    return b"".join(response.streaming_content) if response.streaming else response.content
