from preservation.models import packages
from preservation.models.events import FileEvent

__all__ = ["FileEvent", "packages"]
