"""What archive_site reads before Django starts, so names only."""

SWEEPS = {
    "catalog.tasks.refresh_records": 60,
    "catalog.tasks.review_records": 600,
    "catalog.fulltext.tasks.index_text": 15,
    "catalog.fulltext.tasks.review_quotations": 600,
    "catalog.fulltext.tasks.review_text": 3600,
}
ENUM_NAMES = {"RecordState": "catalog.models.Record.State", "TextKind": "catalog.models.Text.Kind"}
