from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets

from collection.background.queue import tasks_for
from collection.models import Task
from collection.permissions import signed_in


class TaskSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="collection.slug", allow_null=True)
    message = serializers.CharField(help_text="Its outcome, or what went wrong.")

    class Meta:
        model = Task
        fields = ["id", "collection", "title", "state", "done", "total", "message", "created_at", "ended_at"]


class Tasks(mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    """The progress of a long import or change, which is kept for a week after its end."""

    queryset = Task.objects.none()
    serializer_class = TaskSerializer

    def get_queryset(self) -> QuerySet[Task]:
        return tasks_for(signed_in(self.request)).select_related("collection")
