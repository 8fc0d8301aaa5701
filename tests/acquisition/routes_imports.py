from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import make
from tests.support.routes import DECIDERS, SIGNED_IN, STAFF, Route, slug
from tests.support.warcs import imported, response, warc


def an_import(world):
    if not world.collection.sites.filter(url="http://old.example/").exists():  # or another collection's is listed
        make.approved_site(world.collection, "http://old.example/")
    return [imported(world.collection, warc(response("http://old.example/"))).pk]


def file():
    return SimpleUploadedFile("a.warc", b"WARC/1.1")


ROUTES = [
    Route("acquisition:warc_imports", STAFF, slug),
    Route("acquisition:warc_imports", DECIDERS, slug, "post", lambda w: {"files": file()}),
    Route("acquisition:warc_import", STAFF, an_import),
    Route("api:warcimport-list", SIGNED_IN),
    Route("api:warcimport-list", DECIDERS, method="post", data=lambda w: {"collection": w.slug, "file": file()}),
    Route("api:warcimport-detail", STAFF, an_import),
]
