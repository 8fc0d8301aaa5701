from django.core.wsgi import get_wsgi_application

from archive_site.runtime.startup import start_django

start_django()
application = get_wsgi_application()
