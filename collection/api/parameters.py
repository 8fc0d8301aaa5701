from collections.abc import Collection

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from collection.api.errors import UnknownParameter

PAGING = ("cursor", "page_size")


def refuse_others(request: Request, known: Collection[str]) -> None:
    """A filter that was passed over would give the caller everything, as if it all matched."""
    given = request.query_params
    if unknown := [Truncator(name).chars(60) for name in given if name not in known]:
        advice = _("There is no such parameter. This route takes: %s.") % (", ".join(sorted(known)) or _("none"))
        raise UnknownParameter(dict.fromkeys(unknown, advice))
    if repeated := [name for name, values in given.lists() if len(values) > 1]:
        raise ValidationError(dict.fromkeys(repeated, _("Give it only once.")))
