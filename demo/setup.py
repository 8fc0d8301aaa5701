"""What the demo's collection says of itself."""

from collection.information import save_page
from collection.lifecycle import update_collection
from collection.models import Collection, InformationPage

_SAMPLING = "Every candidate and party that had a site, and a few of each other kind. All are fictional."
_QUESTIONS = """\
# Are these sites real?

No. They were made up to show what an archive can do, and are served from this computer.

# Why does a site have several dates?

Each was captured **before** and **after** the vote. Its record lists every capture.

# How do I find a candidate?

- Choose the producer type Candidate.
- Then choose an office, a party or a state, in any order.
"""


def describe_collection(collection: Collection) -> None:
    update_collection(collection, None, sampling_statement=_SAMPLING)
    collection.information_pages.update(is_public=True)
    save_page(InformationPage(collection=collection, title="Questions and answers", text=_QUESTIONS))
