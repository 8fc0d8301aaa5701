from typing import Any

from django.db import models


class DerivedText(models.TextField):
    """Filled by the model's method `source` when a row is first stored, by `bulk_create` too."""

    def __init__(self, *args: Any, source: str = "", **kwargs: Any) -> None:
        self.source = source  # left out of migrations, whose models have no methods
        kwargs.update(editable=False, default="")
        super().__init__(*args, **kwargs)

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        if add and self.source:
            setattr(model_instance, self.attname, getattr(model_instance, self.source)())
        return super().pre_save(model_instance, add)
