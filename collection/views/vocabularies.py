"""Vocabularies and their terms."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.forms.fields import NewTermsForm, TermFilters, TermForm, VocabularyForm
from collection.models import Term, Vocabulary
from collection.permissions import Ability, collection_for, signed_in
from collection.schema import vocabularies
from collection.views.collections import deletion
from collection.views.producer_types import types_and_vocabularies
from core.text import folded
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Column, Listing


def vocabulary_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = VocabularyForm(request.POST or None, instance=Vocabulary(collection=collection))
    if form.is_valid():
        with errors_on(form):
            vocabularies.save_vocabulary(form.instance)
            return redirect("collection:vocabulary", slug, form.instance.pk)
    return types_and_vocabularies(request, collection, form)


def vocabulary_page(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    vocabulary = _managed_vocabulary(request, slug, pk)
    action = request.POST.get("action")
    columns = [
        Column("term", _("Term"), str, "label", lambda term: reverse("collection:term", args=[slug, pk, term.pk])),
        Column("spellings", _("Other spellings"), lambda term: "; ".join(term.aliases)),
        Column("uses", _("Times used"), lambda term: term.uses, "uses", style="number"),
    ]
    terms = vocabulary.terms.annotate(uses=Count("field_values"))
    listing = Listing(request, TermFilters(request.GET, terms), columns, "term")
    adding = NewTermsForm(request.POST if action == "add" else None)
    naming = VocabularyForm(request.POST if action == "rename" else None, instance=Vocabulary.objects.get(pk=pk))
    if action in ("merge", "delete"):
        act = _merge_terms if action == "merge" else _delete_terms
        return act(request, vocabulary, list(listing.selected())) or redirect(request.get_full_path())
    if adding.is_valid():
        with errors_on(adding, "terms"):
            _add_terms(request, vocabulary, adding.cleaned_data["terms"])
            return redirect(request.path)
    if naming.is_valid():
        with errors_on(naming):
            vocabularies.save_vocabulary(naming.instance)
            return redirect(request.path)
    context = {"collection": vocabulary.collection, "vocabulary": vocabulary, "adding": adding, "naming": naming}
    return listing.respond("collection/setup/vocabulary.html", context, f"{slug}-terms")


def _add_terms(request: HttpRequest, vocabulary: Vocabulary, labels: list[str]) -> None:
    before = set(vocabulary.terms.all())
    terms = vocabularies.add_terms(vocabulary, labels)
    added = len(set(terms) - before)
    words = [ngettext("%d new term is added.", "%d new terms are added.", added) % added]
    known = []
    for label, term in zip(labels, terms, strict=True):
        if folded(label) != folded(term.label):
            words.append(_("“%(text)s” is another spelling of “%(term)s”.") % {"text": label.strip(), "term": term})
        elif term in before:
            known.append(term.label)
    if known:
        words.append(_("Already in the vocabulary: %s.") % ", ".join(known))
    messages.success(request, " ".join(words))


def _merge_terms(request: HttpRequest, vocabulary: Vocabulary, ticked: list[Term]) -> HttpResponse | None:
    """Merge the ticked terms, or return the page that asks first."""
    kept = next((term for term in vocabulary.terms.all() if str(term.pk) == request.POST.get("kept")), None)
    chosen = [term for term in ticked if term != kept]
    if not (chosen and kept):
        messages.error(request, _("Tick some terms, and choose another term to keep."))
        return None
    question = Question(
        _("Merge these terms into “%s”?") % kept,
        _("Their sites and spellings pass to it. This cannot be undone."),
        _("Merge"),
        request.get_full_path(),
        [Group(_("Terms"), [term.label for term in chosen])],
    )
    if asking := ask_first(request, question, collection=vocabulary.collection):
        return asking
    with errors_as_message(request):
        vocabularies.merge_terms(chosen, kept, signed_in(request))
        done = ngettext("%(n)d term is merged into “%(kept)s”.", "%(n)d terms are merged into “%(kept)s”.", len(chosen))
        messages.success(request, done % {"n": len(chosen), "kept": kept})
    return None


def _delete_terms(request: HttpRequest, vocabulary: Vocabulary, ticked: list[Term]) -> HttpResponse | None:
    """Delete the ticked terms that are not in use, or return the page that asks first."""
    used = set(vocabulary.terms.exclude(field_values=None))
    unused = [term for term in ticked if term not in used]
    in_use = [term.label for term in ticked if term in used]
    if not unused:
        refusal = _("In use, so not deleted: %s. Merge such a term into another instead.") % ", ".join(in_use)
        messages.error(request, refusal if in_use else _("Tick some terms first."))
        return None
    question = Question(
        _("Delete these terms?"),
        _("Their other spellings are deleted too. This cannot be undone."),
        _("Delete"),
        request.get_full_path(),
        [Group(_("Terms to delete"), [term.label for term in unused]), Group(_("In use, so not deleted"), in_use)],
    )
    if asking := ask_first(request, question, collection=vocabulary.collection):
        return asking
    with errors_as_message(request):
        vocabularies.delete_terms(unused)
        messages.success(request, ngettext("%d term is deleted.", "%d terms are deleted.", len(unused)) % len(unused))
    return None


def delete_vocabulary(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    vocabulary = _managed_vocabulary(request, slug, pk)
    back = reverse("collection:vocabulary", args=[slug, pk])
    terms = Group(_("Terms"), list(vocabulary.terms.values_list("label", flat=True)))
    question = deletion(vocabulary, _("Its terms are deleted too. This cannot be undone."), back, [terms])
    if asking := ask_first(request, question, collection=vocabulary.collection):
        return asking
    with errors_as_message(request):
        vocabularies.delete_vocabulary(vocabulary)
        messages.success(request, _("The vocabulary “%(name)s” is deleted.") % {"name": vocabulary})
        return redirect("collection:vocabularies", slug)
    return redirect(back)


def edit_term(request: HttpRequest, slug: str, vocabulary_pk: int, pk: int) -> HttpResponse:
    vocabulary = _managed_vocabulary(request, slug, vocabulary_pk)
    term = get_object_or_404(vocabulary.terms, pk=pk)
    form = TermForm(request.POST or None, initial={"label": term.label, "aliases": term.aliases})
    if form.is_valid():
        with errors_on(form):
            vocabularies.change_term(term, signed_in(request), form.cleaned_data["label"], form.cleaned_data["aliases"])
            messages.success(request, _("The term “%(label)s” is saved.") % {"label": term})
            return redirect("collection:vocabulary", slug, vocabulary_pk)
    context = {"collection": vocabulary.collection, "term": term, "form": form}
    return render(request, "collection/setup/term.html", context)


def _managed_vocabulary(request: HttpRequest, slug: str, pk: int) -> Vocabulary:
    return get_object_or_404(collection_for(request.user, Ability.MANAGE, slug).vocabularies, pk=pk)
