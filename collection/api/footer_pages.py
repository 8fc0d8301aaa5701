from typing import Any

from django.core.validators import URLValidator
from django.http import Http404
from rest_framework import serializers, viewsets
from rest_framework.mixins import RetrieveModelMixin, UpdateModelMixin

from collection.api.people import IsAdministrator
from collection.models import FooterPage


class FooterPageSerializer(serializers.ModelSerializer):
    url = serializers.URLField(
        max_length=500,
        required=False,
        allow_blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="The address of the library's own page.",
    )

    class Meta:
        model = FooterPage
        fields = ["kind", "url", "text"]
        read_only_fields = ["kind"]
        extra_kwargs = {"text": {"help_text": "Markdown, in place of an address."}}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if all(attrs.get(name, getattr(self.instance, name)) for name in ("url", "text")):
            raise serializers.ValidationError({"url": "Give an address or a text, not both."})
        return attrs


class FooterPages(RetrieveModelMixin, UpdateModelMixin, viewsets.GenericViewSet):
    """The privacy and accessibility pages in the footer. One with no address and no text is not shown.
    For administrators."""

    queryset = FooterPage.objects.all()
    serializer_class = FooterPageSerializer
    lookup_field = "kind"
    permission_classes = [IsAdministrator]
    http_method_names = ["get", "head", "options", "patch"]

    def get_object(self) -> FooterPage:
        kind = self.kwargs["kind"]
        if kind not in FooterPage.Kind.values:
            raise Http404
        return FooterPage.objects.filter(pk=kind).first() or FooterPage(kind)
