"""Opening the gate that all of an archive's crawling shares. Crawl processes do this too, so it needs no Django."""

from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from acquisition.worker.file_politeness import FileGate
from crawler.politeness import Gate

FOLDER_NAME = "gates"


def open_gate(redis_url: str, data_folder: Path) -> AbstractContextManager[Gate]:
    if redis_url:
        from acquisition.worker.redis_politeness import RedisGate  # redis is slow to load

        return closing(RedisGate(redis_url))
    return nullcontext(FileGate(data_folder / FOLDER_NAME))
