"""One round of notices to each collection's owners, and what came of it."""

from datetime import timedelta
from itertools import groupby

from access.models import Permission
from access.policy import surt_ranges
from benchmarks.scale_data.rows import NOW, fill, mixed, pks, some, spread
from collection.models import Contact, Site
from notification.models import Attempt, Blanket, Decision, FoundContact, Incoming, Notice, Progress, Round
from notification.models.notices import new_token


def add_notices(sites: list[Site]) -> None:
    reachable = set(Contact.objects.values_list("producer", flat=True))
    for _collection, group in groupby(sites, lambda site: site.collection_id):
        own = list(group)
        _add_round([site for site in own if site.producer_id in reachable])
        unknown = some([site for site in own if site.producer_id not in reachable], 0.5)
        pattern = FoundContact(kind="email", score=30, page="http://somewhere.example/")
        fill(pattern, site=pks(unknown), address=[f"info@{site.short_url}" for site in unknown])
        blanket = Blanket(collection=own[0].collection, answer="granted", source="An agreement")
        fill(blanket, domain=[f"agency{n}.example" for n in range(20)])


def _add_round(sites: list[Site]) -> None:
    collection, day = sites[0].collection, (NOW - timedelta(60)).date()
    round_ = Round.objects.create(collection=collection, name="Everyone", kind="notice", state="released")
    letter = Notice.objects.filter(state="sent", is_logged=False).earliest("pk")
    letter.collection, letter.round = collection, round_
    states, addresses = mixed(sites, {"sent": 88, "bounced": 10, "queued": 2}), [f"office@{s.short_url}" for s in sites]
    times = spread(sites, 61, 60)
    notices = fill(
        letter,
        address=addresses,
        state=states,
        token=[new_token() for _ in sites],
        reference=[new_token() for _ in sites],
        created_at=times,
        sent_at=[None if state == "queued" else at for state, at in zip(states, times, strict=True)],
    )
    fill(Attempt(), notice=notices, site=pks(sites))
    Contact.objects.filter(address__in=round_.notices.filter(state="bounced").values("address")).update(works=False)
    reached = [site.pk for site, state in zip(sites, states, strict=True) if state == "sent"]
    answers = mixed(reached, {"": 80, "granted": 16, "refused": 2, "reading-room": 2})
    days = [day if answer else None for answer in answers]
    fill(Permission(noticed_on=day), site=reached, answer=answers, answered_on=days)
    fill(Progress(noticed_on=day), site=reached)
    answered = {site: answer for site, answer in zip(reached, answers, strict=True) if answer}
    fill(Decision(basis="page", answered_on=day), site=answered, answer=answered.values())
    surt_ranges.refresh_sites(site for site, answer in answered.items() if answer != "granted")
    replies = some(notices, 0.15)
    fill(
        Incoming(collection=collection, sender="someone@owner.example", subject="Re: your site", text="Hello. " * 80),
        notice=replies,
        digest=[new_token() for _ in replies],
        kind=mixed(replies, {"bounce": 6, "auto-reply": 1, "other": 3}),
        state=mixed(replies, {"done": 9, "pending": 1}),
    )
