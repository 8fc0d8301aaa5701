"""Asking before a step that opens, withholds or destroys something.

A view works out its plan, describes it as a `Question`, and carries the plan out only if `ask_first` returns None.
The answer carries a mark of the question, so if the plan has changed since it was shown, the person is asked again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import Promise

CONFIRMED = "confirmed"
MAX_NAMES_SHOWN = 1000  # in one group; the rest are counted

Text = str | Promise


@dataclass(frozen=True)
class Group:
    """Things that a step touches in the same way, or leaves out for the same reason."""

    heading: Text
    names: Sequence[str]
    is_warning: bool = False

    @property
    def shown(self) -> Sequence[str]:
        return self.names[:MAX_NAMES_SHOWN]

    @property
    def not_shown(self) -> int:
        return max(0, len(self.names) - MAX_NAMES_SHOWN)


@dataclass(frozen=True)
class Question:
    title: Text
    effect: Text  # what will happen, and whether it can be undone
    button: Text
    cancel_url: str
    groups: Sequence[Group] = ()

    @property
    def mark(self) -> str:
        parts = [self.title, self.effect]
        for group in self.groups:
            parts += [group.heading, *group.names]
        return sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]


def ask_first(request: HttpRequest, question: Question, **context: Any) -> HttpResponse | None:
    """Return the page that puts the question, or None if this POST is the answer to that very question.

    The page sends the same fields again, though not files. With `collection` in the context it has the collection's
    tabs, and `frame` names another frame.
    """
    answer = request.POST.get(CONFIRMED)
    if answer == question.mark:
        return None
    left_out = (CONFIRMED, "csrfmiddlewaretoken")
    fields = [(name, value) for name, values in request.POST.lists() if name not in left_out for value in values]
    context.setdefault("frame", "frames/collection.html" if context.get("collection") else "frames/staff.html")
    context |= {"question": question, "fields": fields, "has_changed": bool(answer)}
    return render(request, "pieces/question.html", context)
