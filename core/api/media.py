"""Reading bodies, and choosing the answer's format."""

import json
import re
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import ParseError
from rest_framework.metadata import BaseMetadata
from rest_framework.negotiation import DefaultContentNegotiation

_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")


class StorableJson(parsers.JSONParser):
    """A parser that rejects what JSON can express but no database can store, in keys as well as values."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            encoded = json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
        except RecursionError:
            raise ParseError(_("The JSON is nested too deeply.")) from None
        except ValueError:
            raise ParseError(_("The JSON holds half a character, or an infinite number.")) from None
        if _NUL.search(encoded):
            raise ParseError(_("The JSON holds a NUL character."))
        return data


class OneFormat(DefaultContentNegotiation):
    """Uses a route's only format whatever `Accept` says. Otherwise, asking for XML would get MODS refused."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        if len(renderers) == 1:
            return renderers[0], renderers[0].media_type
        return super().select_renderer(request, renderers, format_suffix)


class NoMetadata(BaseMetadata):
    """OPTIONS gives the header `Allow`, and the schema has the rest."""

    def determine_metadata(self, request: Any, view: Any) -> dict[str, Any]:
        return {}
