from collections.abc import Iterator

from appraisal.discovery.suggestions import undecided
from collection.models import Collection
from core.web.spreadsheets import csv_text


def suggestions_csv(collection: Collection) -> Iterator[str]:
    rows = ([one.url, one.score, one.linker_count, " ".join(one.reasons)] for one in undecided(collection))
    return csv_text([["URL", "Score", "Linking sites", "Reason"], *rows])
