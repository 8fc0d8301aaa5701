from django.utils import timezone

from access.models import Thumbnail


def pictured(capture, image=b"a picture"):
    """Gives a capture a thumbnail, without a browser."""
    assert Thumbnail.objects.filter(pk=capture.pk).update(image=image, due_at=None, done_at=timezone.now())
    return capture
