"""The kinds of dataset, and the one function that writes any of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from research.datasets.changes import changes_table
from research.datasets.columns import Column, Table
from research.datasets.files import files_table
from research.datasets.graphml import write_graph
from research.datasets.links import links_table
from research.datasets.selection import Selection
from research.datasets.text import text_table
from research.datasets.writers import write_csv, write_parquet
from research.models import Dataset

Format = Dataset.Format


class Kind(NamedTuple):
    description: Any
    table: Callable[[Selection], Table]
    formats: tuple[Format, ...] = (Format.CSV, Format.PARQUET)


KINDS: dict[str, Kind] = {
    Dataset.Kind.TEXT: Kind(
        _("The words of every version of every page, with its dates and what we know of its site."), text_table
    ),
    Dataset.Kind.LINKS: Kind(_("Which sites link to which, with dates and counts."), links_table, tuple(Format)),
    Dataset.Kind.CHANGES: Kind(
        _("Each page that was added, removed or rewritten, with the words that came and went."), changes_table
    ),
    Dataset.Kind.FILES: Kind(
        _("A list of the pages, pictures, documents and other files, with the type of each."), files_table
    ),
}


def check_format(kind: str, file_format: str) -> None:
    if file_format not in KINDS[kind].formats:
        raise ValidationError({"format": _("Only the links can be had as GraphML. Choose CSV or Parquet.")})


def write_dataset(selection: Selection, kind: str, file_format: str, path: Path) -> tuple[list[Column], int]:
    """Write a dataset, and return its columns and its number of rows."""
    check_format(kind, file_format)
    if file_format == Format.GRAPHML:
        return write_graph(selection, path)
    table = KINDS[kind].table(selection)
    write = write_parquet if file_format == Format.PARQUET else write_csv
    return table.columns, write(table, path)
