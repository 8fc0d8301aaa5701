"""The texts that may answer a question, the likeliest first, since there may be too many to rank.

Closed texts are among them, so no text's position may depend on which others match.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from django.db.models import Q

from catalog.fulltext import index
from catalog.fulltext.words import together
from catalog.models import Text
from core.db.id_lists import Lists, among, numbers

if TYPE_CHECKING:
    import numpy as np

_FEW = 3000  # texts, which are quicker to fetch one by one than to find by reading them all


@dataclass(frozen=True)
class Matches:
    phrases: list[str]
    ids: "np.ndarray"
    weights: "np.ndarray"  # of their titles, as `index.matching` gives them

    def passing(self, *tests: Q) -> "Matches":
        import numpy as np

        if not tests:
            return self
        texts = Text.objects.filter(*tests)
        if len(self.ids) < _FEW:
            texts = texts.filter(pk__in=among(self.ids.tolist()))
        passes = np.isin(self.ids, numbers(*Lists(texts, "pk")()))
        return replace(self, ids=self.ids[passes], weights=self.weights[passes])

    def in_order(self, *, oldest_first: bool, together_first: bool) -> Iterator[int]:
        """Yield ids by title, then by when they were indexed. Only a title with all the words beats adjacent words."""
        import numpy as np

        ids = self.ids[np.lexsort((self.ids, self.weights))[:: 1 if oldest_first else -1]]
        if together_first and len(self.phrases) > 1:
            titled = np.count_nonzero(self.weights > (len(self.phrases) - 1) * index.TITLE_STEP)
            yield from ids[:titled].tolist()
            ids = ids[titled:]
            whole = [together(self.phrases)]
            taken = []
            for pk in index.confirmed(ids[np.isin(ids, index.matching(whole)[0])].tolist(), whole):
                taken.append(pk)
                yield pk
            ids = ids[~np.isin(ids, taken)]
        yield from index.confirmed(ids.tolist(), self.phrases)


def matches_of(phrases: list[str], tests: list[Q], *, by_title: bool) -> Matches:
    """Return the texts that hold the phrases and pass the tests. With no phrases, only the tests count."""
    import numpy as np

    if phrases:
        return Matches(phrases, *index.matching(phrases, in_title=phrases if by_title else ())).passing(*tests)
    ids = numbers(*Lists(Text.objects.filter(*tests), "pk")())
    return Matches(phrases, ids, np.zeros_like(ids))
