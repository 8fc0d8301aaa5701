from rest_framework import mixins, serializers

from collection.models import AuditEntry
from core.api.serializers import ItemSerializer
from dashboard.audit.entries import EntryFilters
from preservation.api.stores import ForAdministrators


class AuditChangeSerializer(serializers.Serializer):
    old = serializers.CharField(allow_null=True)
    new = serializers.CharField(allow_null=True)


class AuditEntrySerializer(ItemSerializer):
    subjects = serializers.SerializerMethodField(help_text="What it was done to.")
    changes = serializers.DictField(
        child=AuditChangeSerializer(), help_text="By the name of what changed. A secret's values are both null."
    )
    changed_at = serializers.DateTimeField(source="at", help_text="The same as `at`, since no entry changes.")

    class Meta:
        model = AuditEntry
        fields = [
            *("id", "at", "by", "user_id", "username", "via", "address"),
            *("kind", "action", "text", "collection", "subjects", "changes"),
        ]

    def get_subjects(self, entry: AuditEntry) -> list[str]:
        return entry.subjects.splitlines()


class AuditEntries(mixins.ListModelMixin, ForAdministrators):
    """The audit log, oldest first, for administrators."""

    queryset = AuditEntry.objects.order_by("pk")
    serializer_class = AuditEntrySerializer
    filterset_class = EntryFilters
