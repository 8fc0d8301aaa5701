from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.models import RecordSheet
from catalog.records.edits import Edit, edit_record
from catalog.sheets.plan import Plan
from tests.support.routes import ANYONE, CATALOGUERS, CURATORS, STAFF, Route, site, slug


def draft(world):
    return [world.site.record.pk]


def published(world):
    return [world.public_capture.site.record.pk]


def launched(world):
    return [world.public_capture.site.collection.slug]


def revision(world):
    edit_record(record := world.site.record, Edit({"title": "Ours"}), None)
    return [record.pk, record.revisions.get().pk]


def waiting(world):
    return {"step": "discard", "id": world.site.record.waiting_imports.create(xml="<mods/>").pk}


def upload(world):
    return {"files": SimpleUploadedFile("one.xml", b"<mods/>")}


def sheet(world):
    return {"file": SimpleUploadedFile("records.csv", b"Record,Title\n")}


def previewed(world):
    held = {"collection": world.collection, "sender": world.cast.user("cataloguer")}
    return {"sheet": RecordSheet.objects.create(**held, plan=Plan().to_json()).pk}


ROUTES = [
    Route("catalog:home", ANYONE),
    Route("catalog:search", ANYONE),
    Route("catalog:collection", set(), slug),  # not launched
    Route("catalog:collection", ANYONE, launched),
    Route("catalog:record_of_site", set(), site),
    Route("catalog:record_of_site", ANYONE, lambda w: [w.public_capture.site_id]),
    *(Route(name, ANYONE, published) for name in ("catalog:record", "api:record-detail")),
    *(
        Route(f"catalog:{name}", STAFF, draft)
        for name in ("record", "mods", "marc", "marcxml", "dc", "json", "history")
    ),
    Route("catalog:citation", ANYONE, lambda w: [*published(w), "ris"]),
    Route("catalog:citation", STAFF, lambda w: [*draft(w), "bib"]),
    *(Route(f"api:record-{name}", STAFF, draft) for name in ("detail", "mods", "marcxml", "dc", "history", "imports")),
    *(Route(f"catalog:{name}", ANYONE) for name in ("oai", "robots", "sitemap", "feed")),
    Route("catalog:sitemap_part", ANYONE, lambda w: [1]),
    Route("catalog:collection_feed", set(), slug),
    Route("catalog:records", STAFF, slug),
    Route("catalog:records", CATALOGUERS, slug, "post", lambda w: {"id": w.site.record.pk}),
    *(Route(f"catalog:{name}", CATALOGUERS, slug) for name in ("patterns", "import_mods")),
    Route("catalog:edit_patterns", CATALOGUERS, lambda w: [w.slug, "candidate"]),
    *(Route(f"catalog:{name}", CATALOGUERS, draft) for name in ("edit", "withdraw", "imports")),
    Route("catalog:undo", CATALOGUERS, revision, "post"),
    Route("catalog:publish", CATALOGUERS, draft, "post"),
    Route("catalog:publish_collection", CURATORS, slug, "post"),
    Route("api:record-list", ANYONE),
    Route("api:record-detail", CATALOGUERS, draft, "patch"),
    *(Route(f"api:record-{name}", CATALOGUERS, draft, "post") for name in ("publish", "withdraw")),
    Route("api:record-imports", CATALOGUERS, draft, "post", waiting),
    Route("api:publishing-publish", CURATORS, slug, "post"),
    Route("api:publishing-patterns", CATALOGUERS, slug),
    Route("api:publishing-edit-records", CATALOGUERS, slug, "post", lambda w: {"records": [1]}),
    Route("api:publishing-import-mods", CATALOGUERS, slug, "post", upload),
    *(Route("catalog:sheet", CATALOGUERS, lambda w: [w.slug, 1], method) for method in ("get", "post")),
    Route("api:publishing-preview-sheet", CATALOGUERS, slug, "post", sheet),
    Route("api:publishing-apply-sheet", {"cataloguer"}, slug, "post", previewed),  # only its sender
]
