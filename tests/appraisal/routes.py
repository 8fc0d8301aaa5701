from appraisal.analysis.resource_samples import draw_resources
from appraisal.discovery import suggestions
from appraisal.live_checks import archivability, liveness, sign_in_trials
from appraisal.models import Examination, Exploration, Reading, SharedLink, Source, Suggestion
from appraisal.sources import actions
from collection.profiles import Profile
from collection.sites.credentials import set_password
from tests.appraisal.steps import archived, link
from tests.support.routes import CAPTURERS, DECIDERS, NOMINATORS, SIGNED_IN, STAFF, Route, slug


def surveyed(world):
    """A site with two captures, of which the second is redundant."""
    if not Reading.objects.exists():
        for days in (0, 1):
            archived(world.collection, "levee", link("http://new.example/", "Flood"), days=days)
        suggestions.refresh(world.collection)
    return [Reading.objects.get(is_redundant=True).capture.site_id]


def suggestion(world):
    surveyed(world)
    return [Suggestion.objects.get().pk]


def redundant(world):
    surveyed(world)
    return [Reading.objects.get(is_redundant=True).pk]


def source(world):
    return [actions.add_export(Source(collection=world.collection), b"text\nSee http://shared.example/").pk]


def shared(world):
    source(world)
    return [SharedLink.objects.get().pk]


def exploration(world):
    return [Exploration.objects.create(collection=world.collection).pk]


def examined(world):
    Examination.objects.filter(pk=archivability.ask_for(world.nomination.site).pk).update(profile=Profile("domain"))
    return [world.nomination.site_id]


def checked(world):
    liveness.ask_for(world.collection.sites.filter(pk=world.site.pk))
    return [world.site.pk]


def sample(world):
    archived(world.collection, "levee")
    return [draw_resources(world.collection, None, 1).pk]


def under(make):
    return lambda world: [world.slug, *make(world)]


def given(**values):
    return lambda world: values


def with_captures(**values):
    return lambda world: surveyed(world) and values


def tried(world):
    set_password(world.site, "", "", None, cookies="a=b")
    sign_in_trials.end(sign_in_trials.ask_for(world.site, None), "confirmed", "It works.", b"A picture")
    return [world.site.pk]


_LISTS = ("suggestions", "links", "sources", "explorations", "changes", "risks", "live", "reappraisal", "samples")
_API_LISTS = ("suggestion", "sharedlink", "source", "exploration", "examination", "survey", "livecheck", "reappraisal")
ROUTES = [
    *(Route(f"appraisal:{name}", STAFF, slug) for name in _LISTS),
    *(Route(f"appraisal:{name}", DECIDERS, slug, "post") for name in _LISTS if name not in ("links", "risks")),
    Route("appraisal:links", NOMINATORS, slug, "post", given(action="nominate")),
    Route("appraisal:risks", CAPTURERS, slug, "post"),
    Route("appraisal:update", STAFF, slug, "post"),
    Route("appraisal:new_feed", DECIDERS, slug),
    Route("appraisal:upload", DECIDERS, slug),
    Route("appraisal:source", DECIDERS, under(source), "post", given(remove="")),
    Route("appraisal:exploration", DECIDERS, under(exploration), "post"),
    Route("appraisal:sample", STAFF, under(sample)),
    Route("appraisal:examination", NOMINATORS, examined, "post"),
    Route("appraisal:examination", DECIDERS, examined, "post", given(adopt="")),
    Route("appraisal:site", DECIDERS, surveyed, "post", given(action="follow")),
    *(
        Route(f"api:{name}-list", SIGNED_IN)
        for name in _API_LISTS
        if name not in ("source", "exploration", "livecheck")
    ),
    Route("api:suggestion-detail", STAFF, suggestion),
    Route("api:suggestion-decide", NOMINATORS, suggestion, "post", given(decision="nominate")),
    Route("api:suggestion-refresh", STAFF, method="post", data=given(collection="vote")),
    Route("api:sharedlink-detail", STAFF, shared),
    Route("api:sharedlink-decide", DECIDERS, shared, "post", given(decision="approve")),
    Route("api:source-list", DECIDERS, method="post", data=given(collection="vote", url="feed.example/rss")),
    Route("api:source-detail", DECIDERS, source, "patch", given(keywords="flood")),
    Route("api:source-read", DECIDERS, source, "post"),
    Route("api:exploration-list", DECIDERS, method="post", data=lambda world: world.site and {"collection": "vote"}),
    Route("api:exploration-detail", STAFF, exploration),
    Route("api:exploration-stop", DECIDERS, exploration, "post"),
    Route("appraisal:sign_in_trial", DECIDERS, tried),
    Route("appraisal:sign_in_trial", DECIDERS, tried, "post"),
    Route("appraisal:sign_in_picture", DECIDERS, tried),
    Route("api:signintrial-list", SIGNED_IN),
    Route("api:signintrial-list", DECIDERS, method="post", data=lambda world: {"site": tried(world)[0]}),
    Route("api:signintrial-detail", DECIDERS, tried),
    Route("api:signintrial-picture", DECIDERS, tried),
    Route("api:examination-list", NOMINATORS, method="post", data=lambda world: {"site": world.nomination.site_id}),
    Route("api:examination-detail", STAFF, examined),
    Route("api:examination-adopt", DECIDERS, examined, "post"),
    Route("api:survey-detail", STAFF, surveyed),
    Route("api:survey-follow", DECIDERS, surveyed, "post"),
    Route("api:survey-seen", CAPTURERS, surveyed, "post"),
    Route("api:livecheck-list", DECIDERS, method="post", data=given(collection="vote")),
    Route("api:livecheck-detail", STAFF, checked),
    Route("api:reappraisal-detail", DECIDERS, redundant, "patch", given(is_kept=True)),
    Route("api:resourcesample-list", DECIDERS, method="post", data=with_captures(collection="vote", size=1)),
    Route("api:resourcesample-detail", STAFF, sample),
    Route("api:resourcesample-resources", STAFF, sample),
]
