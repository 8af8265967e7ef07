"""How many threads and processes this machine can run at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from stream_verify._core.limits import MIB

# glibc reserves this much address space, for a moment, for each new thread's allocations.
_ADDRESS_SPACE_PER_THREAD = 128 * MIB


def usable_cpus() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *cpu_quotas()])


def cpu_quotas(membership: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> Iterator[int]:
    """The quota of our control group and of each one above it, in CPUs, rounded up.

    A container sees all of its host's CPUs, however little of their time it may use.
    """
    for line in _read(membership).splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:  # version 2
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = f"{mount}/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        steps = group.rstrip("/").split("/")
        for depth in range(len(steps), 0, -1):
            folder = top + "/".join(steps[:depth])
            with suppress(ValueError):  # There is no such file, or it says "max".
                quota, period = map(int, " ".join(_read(f"{folder}/{name}") for name in files).split())
                if quota > 0:
                    yield -(-quota // period)


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def has_room_for_a_thread() -> bool:
    """False under a low `ulimit -v`, where a second thread could reserve the space that the work needs."""
    if sys.platform == "win32":
        return True
    import resource

    space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return space == resource.RLIM_INFINITY or space >= 2 * _ADDRESS_SPACE_PER_THREAD
