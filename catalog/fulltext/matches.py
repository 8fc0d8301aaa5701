"""The texts that may answer a question, the likeliest first since there may be too many to rank, and their scores.

Closed texts are among them. So a text's position and score depend on that text alone, and tell of no other page.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from django.db.models import Func, Q, TextField

from catalog.fulltext import index
from catalog.fulltext.words import together
from catalog.models import Text, TextCopy, Words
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


READ = 12_000  # characters from the start, in which words are counted
_USUAL_LENGTH = 4000
_SATURATION = 1.2  # this and the next are as in BM25
_LENGTH_WEIGHT = 0.75
_IN_TITLE = 1.5
_TOGETHER = 0.6
_FRONT_PAGE = 0.3


class _Start(Func):
    template = f"substr(%(expressions)s, 1, {READ})"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        """Cut only long texts: counting characters takes PostgreSQL ten times as long as reading them."""
        template = f"CASE WHEN octet_length(%(expressions)s) > {READ} THEN {self.template} ELSE %(expressions)s END"
        return self.as_sql(compiler, connection, template=template, **extra)


def scores(copies: list[TextCopy], phrases: list[str]) -> dict[int, float]:
    """Return each copy's score, by its id."""
    by_text = {copy.text_id: copy for copy in copies}
    rows = Words.objects.filter(pk__in=among(pk for pk in by_text if pk)).values_list("pk", "title", _Start("body"))
    return {by_text[pk].pk: _score(title, body, by_text[pk].depth, phrases) for pk, title, body in rows}


def _score(title: str, body: str, depth: int, phrases: list[str]) -> float:
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(body) / _USUAL_LENGTH)
    score = 0.0
    for phrase in phrases:
        count = body.count(phrase)
        score += count / (count + damping) + (_IN_TITLE + len(phrase) / len(title) if phrase in title else 0)
    score /= len(phrases)
    if len(phrases) > 1:
        whole = together(phrases)
        score += _TOGETHER * ((whole in title) + (whole in body))
    return score + _FRONT_PAGE / (1 + depth)
