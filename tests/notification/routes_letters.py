from tests.notification.routes import letter
from tests.support.routes import DECIDERS, Route, site

WORDING = {"subject": "Hello", "text": "{sites} {link}"}

ROUTES = [
    Route("api:notification-letter", DECIDERS, letter, "put", lambda w: WORDING),
    Route("api:notification-letter", DECIDERS, letter, "delete"),
    Route("api:site-notices-language", DECIDERS, site, "put", lambda w: {"language": "fr"}),
]
