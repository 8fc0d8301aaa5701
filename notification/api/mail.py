"""Trying the mail server and the mailbox."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.people import IsAdministrator
from core.api.serializers import checked
from core.server_connections import ServerError
from notification import mail_checks


class TestMessageSerializer(serializers.Serializer):
    address = serializers.EmailField(max_length=254)


class MailCheckSerializer(serializers.Serializer):
    problem = serializers.CharField(allow_blank=True, help_text="What is wrong and how to mend it. Empty if it worked.")


class MailChecks(viewsets.ViewSet):
    permission_classes = [IsAdministrator]

    @extend_schema(request=TestMessageSerializer, responses=MailCheckSerializer)
    @action(methods=["post"], detail=False, url_path="test-message")
    def test_message(self, request: Request) -> Response:
        """Send a test message."""
        try:
            mail_checks.send_test_message(checked(TestMessageSerializer, request)["address"])
        except ServerError as error:
            return Response({"problem": str(error)})
        return Response({"problem": ""})

    @extend_schema(request=None, responses=MailCheckSerializer)
    @action(methods=["post"], detail=False, url_path="check-mailbox")
    def check_mailbox(self, request: Request) -> Response:
        """Try to read the mailbox, without changing it."""
        try:
            mail_checks.check_mailbox()
        except ServerError as error:
            return Response({"problem": str(error)})
        return Response({"problem": ""})
