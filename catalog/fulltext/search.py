"""Which archived pages answer a question, for one viewer.

Matches are put to the access decision before anything is counted or ranked, and none is left out.
"""

from typing import TYPE_CHECKING

from access.policy.decision import Viewer
from catalog.fulltext.question import Question

if TYPE_CHECKING:
    from catalog.fulltext.results import Found


def find(question: Question, viewer: Viewer, *, is_ranked: bool = True) -> "Found":
    from catalog.fulltext.results import Found  # numpy is slow to load

    return Found(question, viewer, is_ranked=is_ranked)
