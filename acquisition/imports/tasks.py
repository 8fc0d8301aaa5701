from acquisition.imports.importer import next_import, run_import
from core.jobs import drain, periodic


@periodic(seconds=60)
def run_imports() -> None:
    drain(next_import, run_import)
