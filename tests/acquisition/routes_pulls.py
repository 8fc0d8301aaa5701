from tests.support.routes import DECIDERS, SIGNED_IN, STAFF, Route, slug

SERVER = "http://127.0.0.1:9/wasapi/v1/webdata"  # which no test runs a pull from


def a_file(world):
    pull = world.collection.pulls.get_or_create(url=SERVER)[0]
    return pull.files.get_or_create(name="a.warc.gz", size=100)[0]


def a_pull(world):
    return [a_file(world).pull_id]


ROUTES = [
    Route("acquisition:pulls", STAFF, slug),
    Route("acquisition:pulls", DECIDERS, slug, "post", lambda w: {"url": SERVER}),
    Route("acquisition:pull", STAFF, a_pull),
    Route("acquisition:pull", DECIDERS, a_pull, "post"),
    Route("acquisition:stop_pull", DECIDERS, a_pull, "post"),
    Route("api:pull-list", SIGNED_IN),
    Route("api:pull-list", DECIDERS, method="post", data=lambda w: {"collection": w.slug, "url": SERVER}),
    Route("api:pull-detail", STAFF, a_pull),
    Route("api:pull-stop", DECIDERS, a_pull, "post"),
    Route("api:pulledfile-list", SIGNED_IN),
    Route("api:pulledfile-detail", STAFF, lambda w: [a_file(w).pk]),
]
