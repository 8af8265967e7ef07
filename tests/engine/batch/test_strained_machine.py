"""A batch always ends, and names the true cause."""

import os
import resource
import signal
import subprocess
import sys
from multiprocessing.connection import wait

import pytest

from stream_verify._engine.batch.pool import ProcessPool
from stream_verify._io import threads
from tests.conftest import Ran, process
from tests.evidence import runs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs forked workers and Linux's limits")


def all_verified(count):
    return f"PASS {count} of {count} handoffs verified\nOutcomes: {count} with not every case passed\n"


def batch_after(setup, *flags):
    """Run `batch pile --jobs=2` in a process that has run `setup`. Forked workers inherit its changes."""
    script = f"import os, signal\n{setup}\nfrom stream_verify._cli.main import run\nrun()"
    command = [sys.executable, "-c", script, "batch", "pile", "--jobs=2", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return Ran(done.returncode, done.stdout, done.stderr)


def limited(**limits):
    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return apply


def test_a_worker_is_killed_halfway_through_its_reply():
    pool = ProcessPool(1)
    try:
        lost = pool.submit(bytes, 2**24)
        ((pipe, worker),) = pool._processes.items()
        wait([pipe])  # The reply has begun, and is far larger than the pipe.
        os.kill(worker.pid, signal.SIGKILL)
        pool.wait()
        assert str(lost.exception(timeout=0)) == "killed by signal 9"
        later = pool.submit(abs, -1)
        pool.wait()
        assert later.result(timeout=0) == 1
    finally:
        pool.close()


NO_THREADS = """
import threading
def start(_):
    raise RuntimeError("can't start new thread")
threading.Thread.start = start
"""
FEW_FORKS = """
allowed, real = iter(range({})), os.fork
def fork():
    if next(allowed, None) is None:
        raise BlockingIOError(11, "Resource temporarily unavailable")
    return real()
os.fork = fork
"""


@pytest.mark.parametrize("setup", [NO_THREADS, FEW_FORKS.format(0), FEW_FORKS.format(1)])
def test_threads_or_processes_that_cannot_start_cost_nothing(pile, setup):
    pile(runs(8))
    assert batch_after(setup) == (0, all_verified(8), "")


@pytest.mark.parametrize(
    ("limits", "jobs"), [({"AS": 160_000 * 1024, "STACK": 65_536 * 1024}, 2), ({"NOFILE": 128}, 61)]
)
def test_under_a_ulimit(pile, limits, jobs):
    pile(runs(70))
    ran = process("batch", "pile", f"--jobs={jobs}", preexec_fn=limited(**limits))
    assert ran == (0, all_verified(70), "")


@pytest.mark.parametrize("moment", ["before", "after_in_parent"])
def test_ctrl_c_during_a_fork_is_not_lost(pile, moment):
    pile(runs(8))
    setup = f"os.register_at_fork({moment}=lambda: signal.raise_signal(signal.SIGINT))"
    assert batch_after(setup) == (130, "", "")


NO_ROOM_FOR_THE_REPLY = """
from stream_verify._engine.batch import task
class Large:
    def __reduce__(self):
        raise MemoryError
task.run_task = lambda *_: Large()
"""


def test_a_worker_that_runs_out_of_memory_says_so(pile):
    pile(runs(2))
    lines = batch_after(NO_ROOM_FOR_THE_REPLY, "--json").lines
    assert [line["findings"][0]["code"] for line in lines] == ["OUT_OF_MEMORY"] * 2


V1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/", {"cpu.max": "max 100000\n"}, []),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000\n", "a/cpu.max": "1000 100000\n"}, [4, 1]),
        ("5:memory:/\n4:cpu,cpuacct:/docker/1f", V1 | {"cpu/cpu.cfs_quota_us": "300000\n"}, [3]),
        ("4:cpu:/\n0::/", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, []),
        ("", {}, []),
    ],
)
def test_a_containers_cpu_quota_is_read(save, membership, files, quotas):
    root = save(files | {"membership": membership})
    assert list(threads.cpu_quotas(f"{root}/membership", str(root))) == quotas


@pytest.mark.parametrize(("quotas", "cpus"), [([], 64), ([4, 3], 3), ([100], 64)])
def test_the_usable_cpus_are_within_every_quota(monkeypatch, quotas, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(threads, "cpu_quotas", lambda: quotas)
    assert threads.usable_cpus() == cpus
