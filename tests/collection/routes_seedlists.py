from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.routes import DECIDERS, NOMINATORS, Route, slug


def upload(**more):
    return lambda world: {"file": SimpleUploadedFile("list.csv", b"URL\nlisted.example\n"), **more}


ROUTES = [
    Route("collection:import", NOMINATORS, slug),
    Route("api:seedlist-import", NOMINATORS | {"partner"}, slug, "post", upload()),
    Route("api:seedlist-import", DECIDERS, slug, "post", upload(approve=True)),
]
