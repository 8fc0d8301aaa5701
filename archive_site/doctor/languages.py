"""The translations that the library has added."""

from collections.abc import Iterator

from django.conf import settings

from archive_site.doctor.findings import Examination, Finding, ok, problem
from core.languages import upkeep
from core.languages.catalogues import best_match, offered
from core.languages.formats import english_name

MAX_LISTED = 5


def check_languages(examination: Examination) -> Iterator[Finding]:
    faults = upkeep.faults()
    yield from map(problem, faults[:MAX_LISTED])
    if faults[MAX_LISTED:]:
        yield problem(f"`gleanery languages` lists all {len(faults):,} faults.")
    if not best_match(settings.ARCHIVE_LANGUAGE, offered()):
        yield problem(f"GLEANERY_LANGUAGE is “{settings.ARCHIVE_LANGUAGE}”. Use one of: {', '.join(offered())}.")
    elif not faults:
        yield ok(f"Readers can have {', '.join(map(english_name, offered()))}.")
