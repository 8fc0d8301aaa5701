"""What a view can tell the web server about a long body, and ask it about the client."""

from django.http import HttpRequest, StreamingHttpResponse

CLIENT_LEFT = "gleanery.client_left"  # in a request's META: an event that the web server sets


class PausableResponse(StreamingHttpResponse):
    """A body that is made only as fast as the client takes it, each block in any thread.

    It must hold no cursor, transaction or lock from one block to the next. Any other streamed body is made at once,
    in one thread, and waits for its client in a temporary file.
    """


def client_has_left(request: HttpRequest) -> bool:
    """Return whether the connection has closed, so that nobody will read the answer."""
    left = request.META.get(CLIENT_LEFT)
    return bool(left and left.is_set())
