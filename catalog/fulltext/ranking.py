"""How well a page answers. A score depends on that page alone, so no order of results tells of any other page."""

from django.db.models.functions import Left

from catalog.idlists import among
from catalog.models import Copy, Words

READ = 12_000  # characters from the start, in which words are counted
_USUAL_LENGTH = 4000
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # as in BM25
_IN_TITLE, _TOGETHER, _FRONT_PAGE = 1.5, 0.6, 0.3


def scores(copies: list[Copy], phrases: list[str]) -> dict[int, float]:
    """By the id of the copy."""
    by_text = {copy.text_id: copy for copy in copies}
    rows = Words.objects.filter(pk__in=among(pk for pk in by_text if pk)).values_list("pk", "title", Left("body", READ))
    return {by_text[pk].pk: _score(title, body, by_text[pk].depth, phrases) for pk, title, body in rows}


def _score(title: str, body: str, depth: int, phrases: list[str]) -> float:
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(body) / _USUAL_LENGTH)
    score = 0.0
    for phrase in phrases:
        count = body.count(phrase)
        score += count / (count + damping) + (_IN_TITLE + len(phrase) / len(title) if phrase in title else 0)
    score /= len(phrases)
    if len(phrases) > 1:
        whole = "".join(phrases).replace("  ", " ")
        score += _TOGETHER * ((whole in title) + (whole in body))
    return score + _FRONT_PAGE / (1 + depth)
