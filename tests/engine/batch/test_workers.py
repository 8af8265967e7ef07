import os
import subprocess
import sys
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice, repeat
from multiprocessing import get_context
from unittest.mock import Mock

import pytest

from stream_verify import verify_many
from stream_verify._engine.batch import workers
from tests.conftest import Ran, process
from tests.evidence import codes, runs


def by_path(results):
    return sorted(results, key=lambda result: result.path)


@pytest.mark.parametrize(
    "make", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, get_context("spawn"))]
)
def test_any_executor_gives_the_same_results_and_is_left_running(pile, make):
    pile(runs(30))
    with make(2) as executor:
        results = by_path(verify_many("pile", executor=executor, min_score=0.95))
        assert results == list(verify_many("pile", min_score=0.95))
        assert executor.submit(abs, -1).result() == 1


def test_a_bounded_number_is_in_flight(pile):
    pile(runs(1))
    taken = []
    endless = (taken.append(path) or path for path in repeat("pile"))
    with ThreadPoolExecutor(2) as executor:
        assert all(result.ok for result in islice(verify_many(endless, executor=executor, jobs=2), 500))
    assert len(taken) <= 500 + 5 * 32


def test_an_executor_that_refuses_work_fails_each_handoff(pile):
    pile(runs(2))
    executor = ThreadPoolExecutor()
    executor.shutdown()
    assert [codes(result) for result in verify_many("pile", executor=executor)] == [["WORKER_DIED"]] * 2


# Forked workers inherit the change. run-05 kills its worker once, and run-09 every time.
KILLS_WORKERS = """
import os, pathlib, sys
from stream_verify._engine.batch import task
from stream_verify._cli.main import run
real = task.run_task
def run_task(work, *others):
    mark = pathlib.Path("died")
    if work.label.endswith("09") or (work.label.endswith("05") and not mark.exists()):
        mark.touch()
        os.kill(os.getpid(), 9)
    return real(work, *others)
task.run_task = run_task
run()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs forked workers")
def test_a_worker_that_dies_costs_only_the_handoff_that_kills_it(pile):
    pile(runs(40))
    done = subprocess.run(
        [sys.executable, "-c", KILLS_WORKERS, "batch", "pile", "--json", "--jobs=2"],
        capture_output=True,
        text=True,
    )
    lines = Ran(done.returncode, done.stdout, done.stderr).lines
    assert (done.returncode, done.stderr, os.path.exists("died")) == (2, "", True)
    assert sorted(line["path"] for line in lines) == [f"pile/run-{number:02}" for number in range(40)]
    assert [(line["path"], line["findings"][0]["code"]) for line in lines if line["exit_code"]] == [
        ("pile/run-09", "WORKER_DIED")
    ]
    assert "killed by signal 9" in done.stdout


def test_people_see_totals_failures_by_code_and_shared_fingerprints(pile):
    files = runs(4)
    pile(
        files
        | {f"bad-{n:02}/evaluation.json": "" for n in range(12)}
        | {"copy/evaluation.json": files["run-00/evaluation.json"]}
    )
    ran = process("batch", "pile", "./pile/run-01", "--min-score=0.9", "--jobs=2")
    assert ran.exit_code == 2
    headings = [line for line in ran.out.splitlines() if line[:1].strip()]
    assert headings[:4] == [
        "FAIL 13 of 17 handoffs failed: 12 not verified, 1 short of your conditions",
        "Outcomes: 5 with not every case passed",
        "FILE_EMPTY: 12 handoffs",
        "min_score: 1 handoff",
    ]
    assert "  - and 2 more\n" in ran.out
    assert ran.out.endswith(": 2 handoffs\n  - pile/copy\n  - pile/run-00\n")


def test_without_an_extra_the_message_says_what_to_install(pile, command, monkeypatch):
    for module in ("distributed", "fsspec"):
        monkeypatch.setitem(sys.modules, module, None)
    assert 'pip install ".[dask]"' in command("batch", pile(runs(1)), "--scheduler=tcp://127.0.0.1:1").err
    assert 'pip install ".[remote]"' in command("verify", "memory://run").err


def test_work_that_a_lost_cluster_leaves_pending_fails(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_BETWEEN_CHECKS", 0)
    client = Mock(status="closed", nthreads=lambda: {"worker": 1})
    (future,) = workers.DaskWorkers(client, 1, print).wait_for_any([Future()])
    assert isinstance(future.exception(), ConnectionError)
