"""Watching a task."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from collection.background.queue import tasks_for, try_again
from collection.models import Task
from collection.permissions import signed_in


def task_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Show a task's progress, and then lead to its result. A POST tries again."""
    task = get_object_or_404(tasks_for(signed_in(request)), pk=pk)
    if request.method == "POST":
        try_again(task)
        return redirect(task)
    if "HX-Request" in request.headers:
        if "brief" in request.GET:
            return render(request, "collection/background/notice.html", {"task": task})
        if not task.is_under_way:
            return HttpResponseClientRefresh()
        return render(request, "collection/background/progress.html", {"task": task})
    if _leads_on(request, task):
        return follow(request, task)
    mark_seen(request, task)
    frame = "frames/collection.html" if task.collection else "frames/staff.html"
    context = {"task": task, "collection": task.collection, "frame": frame}
    return render(request, "collection/background/task.html", context)


def follow(request: HttpRequest, task: Task) -> HttpResponse:
    """Redirect to a task's result, or to its progress if it has none yet."""
    if not _leads_on(request, task):
        return redirect(task)
    if task.message:
        messages.success(request, task.message)
    mark_seen(request, task)
    return redirect(task.page)


def mark_seen(request: HttpRequest, task: Task) -> None:
    """Stop telling its starter, on every page, that the task has ended."""
    if not task.is_under_way and not task.is_seen and task.starter_id == request.user.pk:
        Task.objects.filter(pk=task.pk).update(is_seen=True)


def _leads_on(request: HttpRequest, task: Task) -> bool:
    return bool(task.page) and task.starter_id == request.user.pk
