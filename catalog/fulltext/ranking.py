"""How well a page answers. A score depends on that page alone, so no order of results tells of any other page."""

from typing import Any

from django.db.models import Func, TextField

from catalog.fulltext.words import together
from catalog.models import TextCopy, Words
from core.db.id_lists import among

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
