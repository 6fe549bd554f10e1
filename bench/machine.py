"""The hardware that a run's figures belong to."""

import os
import platform
import re
from pathlib import Path


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe(work: Path) -> str:
    """Names the file system of `work` too, because the cost of fsync depends on it."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    file_systems = {Path(folder): kind for _, folder, kind, *_ in mounts if work.resolve().is_relative_to(folder)}
    return (
        f"{cores()} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB of memory, "
        f"{platform.system()} on {file_systems[max(file_systems)]}, Python {platform.python_version()}"
    )
