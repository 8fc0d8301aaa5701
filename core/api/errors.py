"""API errors, which all have one format. For bad input, raise Django's ValidationError."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.core import exceptions as django_errors
from django.http import Http404
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request


class Conflict(exceptions.APIException):
    status_code = status.HTTP_409_CONFLICT
    default_code = "conflict"


class TooLarge(exceptions.APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE
    default_code = "too-large"


class UnknownParameter(exceptions.ValidationError):
    pass


_CODES = {
    UnknownParameter: "unknown-parameter",
    exceptions.ParseError: "malformed",
    exceptions.NotAuthenticated: "no-token",
    exceptions.AuthenticationFailed: "bad-token",
    exceptions.PermissionDenied: "forbidden",
    exceptions.ValidationError: "invalid",
}


def as_refusal(error: Exception) -> exceptions.APIException | None:
    match error:
        case exceptions.APIException():
            return error
        case django_errors.ValidationError():
            return serializers.ValidationError(serializers.as_serializer_error(error))
        case Http404():  # the same words for what is hidden as for what does not exist
            return exceptions.NotFound(_("It does not exist, or you may not see it."))
        case django_errors.PermissionDenied():
            return exceptions.PermissionDenied(*error.args[:1])
        case django_errors.RequestDataTooBig():
            return TooLarge(_("A body may have %s bytes at most.") % f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,}")
        case django_errors.TooManyFieldsSent() | django_errors.TooManyFilesSent():
            return TooLarge(_("The request has too many fields or files."))
        case django_errors.BadRequest():
            return exceptions.ParseError(str(error))
    return None


def shaped(error: Exception) -> dict[str, Any]:
    refusal = as_refusal(error)
    assert refusal
    fields = flat(refusal.detail)
    detail = " ".join(fields.pop("", [])) or _("Some values are wrong: see `fields`.")
    code = next((code for kind, code in _CODES.items() if isinstance(refusal, kind)), None)
    return {"code": code or str(refusal.get_codes()).replace("_", "-"), "detail": detail, "fields": fields}


def flat(errors: Any, path: str = "") -> dict[str, list[str]]:
    """Return a serializer's errors by dotted path, such as profile.rules.0.value. The empty path has general ones."""
    if not isinstance(errors, dict | list):
        return {path: [str(errors)]}
    found: dict[str, list[str]] = {}
    for key, inner in errors.items() if isinstance(errors, dict) else enumerate(errors):
        is_own = key in ("non_field_errors", "__all__") or (isinstance(errors, list) and isinstance(inner, str))
        for name, messages in flat(inner, path if is_own else f"{path}.{key}".removeprefix(".")).items():
            found.setdefault(name, []).extend(messages)
    return found


PAGING = ("cursor", "page_size")


def refuse_others(request: Request, known: Collection[str]) -> None:
    """Reject unknown or repeated parameters. An ignored filter would return everything, as if it all matched."""
    given = request.query_params
    if unknown := [Truncator(name).chars(60) for name in given if name not in known]:
        advice = _("There is no such parameter. This route takes: %s.") % (", ".join(sorted(known)) or _("none"))
        raise UnknownParameter(dict.fromkeys(unknown, advice))
    if repeated := [name for name, values in given.lists() if len(values) > 1]:
        raise exceptions.ValidationError(dict.fromkeys(repeated, _("Give it only once.")))
