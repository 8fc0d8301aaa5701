"""A profile's steps, in plain words."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from crawler.settings import Step
from crawler.urls import place_of


def step_in_words(step: Step) -> str:
    """Return a step as a sentence, with the pages that it runs on."""
    pages = step["pages"]
    if not pages:
        return _("On the front page, %s.") % _deed(step)
    if pages == "/":
        return _("On every page, %s.") % _deed(step)
    start = pages if pages.startswith("/") else place_of(pages)
    return _("On pages that begin with %(start)s, %(deed)s.") % {"start": start, "deed": _deed(step)}


def _deed(step: Step) -> str:
    if step["action"] == "wait":
        return ngettext("wait for %g second", "wait for %g seconds", 1 + (step["seconds"] != 1)) % step["seconds"]
    wordings = {
        "press": _("press %(target)s"),
        "repeat": _("press %(target)s until it is gone"),
        "type": _("type “%(text)s” into %(target)s"),
        "enter": _("type “%(text)s” into %(target)s and press Enter"),
    }
    target = (_("what matches “%s”") if step["by"] == "selector" else _("“%s”")) % step["target"]
    return wordings[step["action"]] % {"target": target, "text": step["text"]}
