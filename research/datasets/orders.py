"""Asking for a dataset, handing it out, and taking it back."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import IO

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition import building
from acquisition.models import Capture
from acquisition.models.builds import KEPT, datasets_folder
from catalog.models import TextCopy
from collection.permissions import Visitor
from collection.sites.listings import collections_with
from core.jobs import enqueue_on_commit
from core.languages.choice import in_english
from core.locks import locked
from research.datasets import limits
from research.datasets.closures import Closures
from research.datasets.kinds import check_format
from research.datasets.subjects import Subject, offered_to
from research.models import Basis, Dataset

BUILD = "research.datasets.tasks.build_datasets"

State = Dataset.State


def datasets_for(user: Visitor) -> QuerySet[Dataset]:
    """Return the datasets that the user may download, given the key: those of whose collections each allows it."""
    parts = Dataset.collections.through.objects.filter(dataset=OuterRef("pk"))
    lenders = Dataset.lenders.through.objects.filter(dataset=OuterRef("pk"))
    offered = offered_to(user)
    refusing = (Exists(each.exclude(collection__in=offered)) for each in (parts, lenders))
    return Dataset.objects.filter(Exists(parts), *(~each for each in refusing))


def subject_in(dataset: Dataset) -> Subject:
    lenders = frozenset(each.pk for each in dataset.lenders.all())
    return Subject(list(dataset.collections.all()), dataset.search, dataset.sites, lenders)


@in_english()
def request_dataset(subject: Subject, kind: str, file_format: str, visitor: Visitor) -> Dataset:
    """Order a dataset. The same request gives the same one, until the day ends or the collections change."""
    check_format(kind, file_format)
    user = visitor if isinstance(visitor, User) else None
    subject = subject.for_visitor(visitor)
    lenders = sorted(subject.lenders or ())
    asked = {"kind": kind, "format": file_format, "search": subject.search, "sites": subject.sites}
    request_digest = _digest([subject.collection_ids, *map(str, asked.values()), *lenders])
    indexed = TextCopy.objects.aggregate(Max("pk")) if subject.search else None
    content_digest = _digest([Closures().content_digest(subject), indexed])
    same = Dataset.objects.filter(request_digest=request_digest).order_by("-pk")
    ended = same.filter(content_digest=content_digest)
    review(ended)
    # Without an account, one that failed would only fail again.
    answers = [State.FINISHED] if user else [State.FINISHED, State.FAILED]
    with locked("datasets"), transaction.atomic():
        dataset = same.filter(state__in=Dataset.UNDER_WAY).first() or ended.filter(state__in=answers).first()
        if not dataset:
            limits.require_turn(user)
            dataset = Dataset.objects.create(
                name=_name(subject, kind, file_format),
                request_digest=request_digest,
                content_digest=content_digest,
                requested_by=user,
                **asked,
            )
            dataset.collections.set(subject.collections)
            dataset.lenders.set(lenders)
            enqueue_on_commit(BUILD)
        if user:
            dataset.listed_for.add(user.pk)
    return dataset


@in_english()
def review(datasets: QuerySet[Dataset]) -> None:
    """Withdraw those that are ready, if something in them has been closed or their file is gone."""
    closures = Closures()
    for dataset in list(datasets.filter(state=State.FINISHED).prefetch_related("collections", "lenders")):
        basis = Basis.objects.filter(dataset=dataset).first()
        same = Dataset.objects.filter(pk=dataset.pk, attempt=dataset.attempt, state=State.FINISHED)
        if not basis or closures.touch(basis, subject_in(dataset)):
            withdraw(
                same, _("Some of it has been closed to the public, or has left the collection, since it was made.")
            )
        elif not dataset.path.exists():
            withdraw(same, _("Its file is no longer on the server."))


def reviewed(dataset: Dataset) -> Dataset:
    """Return the dataset as it now stands. Whatever shows a ready one's file or figures calls this first."""
    review(Dataset.objects.filter(pk=dataset.pk))
    # One that became ready after the review has been checked by its builder.
    return Dataset.objects.filter(pk=dataset.pk).first() or dataset


def open_dataset(dataset: Dataset) -> IO[bytes]:
    """Open the file of a dataset that was just reviewed, or raise ValidationError."""
    if dataset.state == State.FINISHED:
        with suppress(FileNotFoundError):
            return dataset.path.open("rb")
    if dataset.is_under_way:
        raise ValidationError(_("It is not ready yet."))
    raise ValidationError(dataset.message or _("Its file is no longer on the server."))


@transaction.atomic
def withdraw(datasets: QuerySet[Dataset], reason: str) -> None:
    building.withdraw(datasets, reason, row_count=None, unread_count=None, columns=[])


def withdraw_made_from(capture_ids: Iterable[int], reason: str) -> None:
    """Withdraw the datasets that hold something of these captures, and restart any that may be reading them."""
    ids = set(capture_ids)
    collections = collections_with(Capture.objects.filter(pk__in=ids).values("site"))
    nearby = Dataset.objects.filter(pk__in=Dataset.objects.filter(collections__in=collections).values("pk"))
    if not nearby.exists():
        return
    withdraw(nearby.filter(state=State.RUNNING), reason)
    bases = Basis.objects.filter(dataset__in=nearby.filter(state=State.FINISHED)).values_list("pk", "captures")
    withdraw(Dataset.objects.filter(pk__in=[pk for pk, used in bases if not ids.isdisjoint(used)]), reason)


def remove(datasets: QuerySet[Dataset]) -> None:
    if datasets.exists():
        datasets.delete()
    building.remove_unowned(datasets_folder(), Dataset)


def tidy() -> None:
    """Withdraw what has been closed, and remove old datasets and the folders that none owns."""
    review(Dataset.objects.all())
    remove(Dataset.objects.filter(ended_at__lt=timezone.now() - KEPT))


def _name(subject: Subject, kind: str, file_format: str) -> str:
    whose = subject.only_collection.slug if subject.only_collection else "archive"
    part = "-search" if subject.search or subject.sites else ""
    return f"{whose}{part}-{kind}-{timezone.localdate()}.{file_format}"


def _digest(parts: list) -> str:
    return sha256(repr(parts).encode()).hexdigest()
