from collection.forms.bulk import BulkForm
from collection.lifecycle import create_collection
from collection.models import Site
from collection.sites.bulk import DEFAULT_BUCKET
from tests.support import make


def test_the_default_frequency_is_named_for_each_collection_that_differs(db):
    first, second = create_collection("a", "Art"), create_collection("b", "Birds")
    for each in (first, second):
        make.approved_site(each, f"https://{each.slug}.example/")

    def default():
        return dict(BulkForm(Site.objects.all()).fields["bucket"].choices)[DEFAULT_BUCKET]

    assert default() == "Default: once"
    second.default_bucket = second.buckets.get(slug="weekly")
    second.save()
    assert default() == "Default: once in Art; weekly in Birds"
