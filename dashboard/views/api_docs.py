"""The API's reference: open to everyone, like the schema that it is made from."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from core.api.schema import OnceGenerator
from dashboard.api_docs.schema_types import Shapes, paragraphs
from dashboard.api_docs.subjects import described, errors_of, subjects_of


@login_not_required
def contents(request: HttpRequest) -> HttpResponse:
    schema = OnceGenerator().get_schema(public=True)
    about = paragraphs(schema["info"].get("description", ""))
    context = {"subjects": subjects_of(schema), "about": about, "origin": settings.APP_URL}
    context["errors"] = errors_of(schema)
    context["error_fields"] = Shapes(schema).rows(schema["components"]["schemas"]["Error"], is_sent=False)
    return render(request, "dashboard/api_docs/contents.html", context)


@login_not_required
def subject(request: HttpRequest, slug: str) -> HttpResponse:
    schema = OnceGenerator().get_schema(public=True)
    subjects, shapes = subjects_of(schema), Shapes(schema)
    if not (chosen := next((each for each in subjects if each.slug == slug), None)):
        raise Http404
    operations = [described(route, shapes) for route in chosen.routes]
    context = {"subjects": subjects, "subject": chosen, "operations": operations, "objects": shapes.objects()}
    return render(request, "dashboard/api_docs/subject.html", context)
