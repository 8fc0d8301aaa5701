"""The ways in which signing in fails, and what a curator can do about each."""

from enum import StrEnum


class Failure(StrEnum):
    WRONG_PASSWORD = "wrong-password"
    FORM_CHANGED = "form-changed"
    CAPTCHA = "captcha"
    COOKIES_EXPIRED = "cookies-expired"
    SECOND_FACTOR = "second-factor"
    OTHER_HOST = "other-host"
    UNANSWERED = "unanswered"
    NOT_KEPT = "not-kept"
    UNREADABLE = "unreadable"
    NEEDS_BROWSER = "needs-browser"
    UNREACHABLE = "unreachable"

    @property
    def is_lasting(self) -> bool:
        """Return whether nothing more is tried until a person has looked into it."""
        return self not in (Failure.NEEDS_BROWSER, Failure.UNREACHABLE)


_PASTE = "Sign in with your own browser, and paste its cookies instead."
_SENTENCES = {
    Failure.WRONG_PASSWORD: "The site refused the sign-in: wrong password or user name. Enter them again.",
    Failure.FORM_CHANGED: (
        "The sign-in form has changed or is missing: the page has no form that takes just a user name and a password. "
        "Check the sign-in page's address, or paste your browser's cookies instead."
    ),
    Failure.CAPTCHA: f"The sign-in page has a CAPTCHA, which only a person can answer. {_PASTE}",
    Failure.COOKIES_EXPIRED: "The pasted cookies have expired. Sign in with your own browser, and paste new ones.",
    Failure.SECOND_FACTOR: f"The site asks for a second factor, such as a code from a phone. {_PASTE}",
    Failure.OTHER_HOST: (
        "The sign-in form would send the password to a host that is not the site's, so it was not sent. If you trust "
        "that host, give its own sign-in page, or add a seed on it and enter the password again."
    ),
    Failure.UNANSWERED: "The password was sent, but the site gave an error or no answer. Try signing in again.",
    Failure.NOT_KEPT: "The site kept signing the crawler out. Check that nobody else is using the account.",
    Failure.UNREADABLE: "The sign-in cannot be read, as the archive's secret key has changed. Enter it again.",
    Failure.NEEDS_BROWSER: (
        "The sign-in form is built or sent by a script, which needs a browser. Install one and choose an engine that "
        "uses it, or paste your own browser's cookies instead."
    ),
    Failure.UNREACHABLE: "The sign-in page could not be reached, so no password was sent. Try again later.",
}


class SignInError(Exception):
    """Its text is for a curator, and holds no secret."""

    def __init__(self, failure: Failure, detail: str = "") -> None:
        super().__init__(f"{explain_failure(failure)} ({detail})" if detail else explain_failure(failure))
        self.failure = failure


def explain_failure(failure: str) -> str:
    return _SENTENCES[Failure(failure)]
