"""What each column of a list holds."""

from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.proposals import MAX_NAME, Proposal
from collection.seedlists.reading import Row
from collection.seeds import clean_seed
from collection.values import Schema, name_key
from crawler.urls import BadUrlError, parse_seed

_ROWS_TO_INSPECT = 50
_HEADINGS = {
    "url": {"url", "urls", "seed", "seedurl", "website", "site", "address", "link"},
    "name": {"name", "producer", "producername", "title"},
    "type": {"producertype", "category"},
    "reason": {"reason"},
}


@dataclass
class Mapping:
    columns: dict[str, int]  # for the keys of _HEADINGS
    others: dict[int, str] = field(default_factory=dict)  # headings that may name a field
    first_row: int = 0

    def proposal(self, row: Row, schema: Schema) -> Proposal:
        """Raises ValidationError with the reason why the row cannot be taken."""
        cells = dict(enumerate(row.cells))
        given = {part: cells.get(self.columns.get(part, -1), "") for part in _HEADINGS}
        proposal = Proposal(clean_seed(given["url"]), given["name"], reason=given["reason"])
        if len(proposal.name) > MAX_NAME:
            raise ValidationError(_("The name is longer than %(limit)d characters.") % {"limit": MAX_NAME})
        if given["type"]:
            kind = proposal.producer_type = schema.producer_type(given["type"])
            for column, heading in self.others.items():
                if (text := cells.get(column)) and (found := schema.field(kind, heading)):
                    proposal.values[found] = schema.read(found, text)
        return proposal


def find_mapping(rows: list[Row]) -> Mapping:
    """By the header, if one comes before the first address; otherwise the list is just its addresses."""
    for place, row in enumerate(rows[:_ROWS_TO_INSPECT]):
        keys = [name_key(cell) for cell in row.cells]
        columns = {part: keys.index(key) for part, names in _HEADINGS.items() for key in keys[::-1] if key in names}
        if "url" in columns:
            others = {column: cell for column, cell in enumerate(row.cells) if column not in columns.values()}
            return Mapping(columns, others, place + 1)
        for column, cell in enumerate(row.cells):
            if _is_address(cell):
                return Mapping({"url": column})
    raise ValidationError(_("No web addresses were found in the file. Put them in a column headed URL."))


def _is_address(text: str) -> bool:
    try:
        parse_seed(text)
    except BadUrlError:
        return False
    return True
