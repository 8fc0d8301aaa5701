from catalog.models.fulltext import *  # noqa: F403
from catalog.models.records import *  # noqa: F403
from catalog.models.search import *  # noqa: F403
