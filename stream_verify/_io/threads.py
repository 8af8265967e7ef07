"""How many threads and processes this machine can run at once."""

from __future__ import annotations

import os
import sys

from stream_verify._core.limits import MIB

# glibc reserves this much address space, for a moment, for each new thread's allocations.
_ADDRESS_SPACE_PER_THREAD = 128 * MIB


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_room_for_a_thread() -> bool:
    """Under `ulimit -v`, the space that a second thread reserves could leave none for the work."""
    if sys.platform == "win32":
        return True
    import resource

    space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return space == resource.RLIM_INFINITY or space >= 2 * _ADDRESS_SPACE_PER_THREAD
