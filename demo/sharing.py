"""The demo's second collection, which lists one of the first one's sites and has an unlisted link."""

from django.contrib.auth.models import User
from django.db import transaction

from access.policy.launches import launch
from access.policy.permissions import set_policy
from collection.lifecycle import create_collection
from collection.models import Collection, Role
from collection.sites.moves import list_site
from dashboard.archive_now.batches import archive_now
from dashboard.archive_now.pasted import Pasted

SLUG = "exampleton-rivers"
DESCRIPTION = (
    "A collection on the imaginary rivers of Example. Its first site is shared with the election's collection."
)


@transaction.atomic
def add_shared_site(election: Collection) -> None:
    rivers = create_collection(SLUG, "Example Rivers (fictional)", template="blank", description=DESCRIPTION)
    set_policy(rivers, None, election.policy)
    Role.objects.create(user=User.objects.get(username="cora"), collection=rivers, name=Role.Name.CURATOR)
    list_site(election.sites.get(producer__name="Friends of Imaginary Rivers"), rivers, None)
    launch(rivers, None)


def add_unlisted_link() -> None:
    """Ask for two pages of the shared site. They are captured once the demo runs."""
    rivers = Collection.objects.get(slug=SLUG)
    front = rivers.sites.get().url
    archive_now(Pasted([front + "issues.html", front + "news.html"], []), rivers, User.objects.get(username="cora"))
