from acquisition.imports.importer import import_next
from core.jobs import periodic, repeat


@periodic(seconds=60)
def run_imports() -> None:
    repeat(import_next)
