from tests.notification.routes import letter
from tests.support.routes import DECIDERS, Route

WORDING = {"subject": "Hello", "text": "{sites} {link}"}

ROUTES = [
    Route("api:notification-letter", DECIDERS, letter, "put", lambda w: WORDING),
    Route("api:notification-letter", DECIDERS, letter, "delete"),
]
