"""What to tell someone who adds a site on a platform that is hard to capture."""

from django.utils.translation import gettext as _

from crawler.platforms import Platform


def warning_about(platform: Platform | None) -> str:
    """Return a warning about capturing on this platform, or "" if capture is likely to work."""
    reasons = {
        "sign-in": _("%s shows little to visitors who are not signed in, and turns crawlers away."),
        "scripts": _("%s builds its pages with scripts, so a capture may lack posts, sound and video."),
    }
    return reasons[platform.trouble] % platform.name if platform and platform.trouble else ""


def sign_in_advice() -> str:
    return _(
        "A curator can sign in with an account that is kept for the archive, if the platform's terms allow it, and "
        "paste its cookies under Sign-in on the site's page. Otherwise, ask the owner for a download of their account."
    )
