"""The OpenAPI schema, worked out once."""

from typing import Any

from django.conf import settings
from django.utils import translation
from drf_spectacular.generators import SchemaGenerator
from rest_framework.request import Request


class OnceGenerator(SchemaGenerator):
    """The schema is the same for everyone, and takes a second to work out."""

    _schema: Any = None

    def get_schema(self, request: Request | None = None, public: bool = False) -> Any:
        if not OnceGenerator._schema:
            with translation.override(settings.LANGUAGE_CODE):
                OnceGenerator._schema = super().get_schema(request, public)
        return OnceGenerator._schema
