"""The CPU time and memory of all that this process has started, PostgreSQL and Redis too. For Linux."""

import os
import resource
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path


def megabytes() -> float:
    """Memory that processes share is divided among them. Another user's process only tells its resident size."""
    texts = (_read(f"/proc/{pid}/smaps_rollup") or _read(f"/proc/{pid}/status") for pid in descendants(os.getpid()))
    lines = (line for text in texts for line in text.splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith(("Pss:", "VmRSS:"))) / 1000


def cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    stats = (_read(f"/proc/{pid}/stat").rpartition(")")[2].split() for pid in descendants(os.getpid()))
    ticks = sum(int(field) for fields in stats for field in fields[11:15])
    return ended.ru_utime + ended.ru_stime + ticks / os.sysconf("SC_CLK_TCK")


def descendants(pid: int) -> Iterator[int]:
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        if fields := _read(f"{folder}/stat").rpartition(")")[2].split():
            children[int(fields[1])].append(int(folder.name))
    waiting = children[pid]
    while waiting:
        child = waiting.pop()
        waiting += children[child]
        yield child


def _read(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:  # the process has ended
        return ""
