from catalog.models.fulltext import *  # noqa: F403
from catalog.models.records import *  # noqa: F403  # noqa: F403
from catalog.models.showings import Showing as Showing
