"""Batches on a real Dask cluster, on loopback."""

import os
import signal
import socket
import subprocess

import pytest
from distributed import Client, LocalCluster

from stream_verify import verify_many
from tests.conftest import COMMAND, Ran, process
from tests.engine.batch.test_workers import by_path
from tests.evidence import runs
from tests.io.packing import members_of, zipped


@pytest.fixture
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_command(client, pile):
    pile(runs(12) | {"bad/evaluation.json": "{"})  # Its path is relative, and the workers are elsewhere.
    batch = ("batch", "pile", "--json", "--min-score=0.9")
    here, there = process(*batch), process(*batch, "--scheduler", client.scheduler.address)
    assert (there.exit_code, there.err) == (2, "")
    assert sorted(there.out.splitlines()) == sorted(here.out.splitlines())
    assert tasks_done(client) > 0


def test_the_handoffs_in_an_archive(client, pile):
    pile({"all.zip": zipped(members_of(runs(12)))})
    assert by_path(verify_many("pile", executor=client.get_executor())) == by_path(verify_many("pile"))


def test_a_second_call_does_not_get_the_clusters_remembered_result(client, pile):
    folder, executor = pile(runs(1)), client.get_executor()
    assert [result.ok for result in verify_many(folder, executor=executor)] == [True]
    (folder / "run-00/evaluation.json").write_text("{}")
    assert [result.ok for result in verify_many(folder, executor=executor)] == [False]


def test_a_worker_is_killed_in_the_middle(client, pile):
    pile(runs(300))
    victim = min(client.run(os.getpid).values())
    results = []
    for result in verify_many("pile", executor=client.get_executor(), jobs=2):
        results.append(result)
        if len(results) == 20:
            os.kill(victim, signal.SIGKILL)
    assert by_path(results) == by_path(verify_many("pile"))
    assert len(results) == 300
    assert victim not in client.run(os.getpid).values()


def test_a_scheduler_that_is_not_there(pile, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ran = process("batch", pile(runs(1)), f"--scheduler=tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert (ran.exit_code, "Traceback" in ran.err) == (2, False)
    assert "cannot reach this Dask scheduler" in ran.err


def test_a_cluster_that_shuts_down_in_the_middle(cluster, pile):
    pile(runs(400))
    command = [*COMMAND, "batch", "pile", "--json", "--scheduler", cluster.scheduler_address]
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment, bufsize=0
    ) as batch:
        first = batch.stdout.readline()
        cluster.close()
        try:
            out, err = batch.communicate(timeout=60)
        finally:
            batch.kill()
    lines = Ran(batch.returncode, (first + out).decode(), "").lines
    assert (batch.returncode, len(lines), b"Traceback" in err) == (2, 400, False)
    assert {line["findings"][0]["code"] for line in lines if line["exit_code"]} == {"WORKER_DIED"}


def test_a_cluster_with_no_workers_is_said_to_be_waited_for(cluster, pile):
    pile(runs(3))
    cluster.scale(0)
    cluster.sync(cluster._correct_state)  # Scaling goes on in the background until this is awaited.
    command = [*COMMAND, "batch", "pile", "--scheduler", cluster.scheduler_address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as batch:
        try:
            assert "no workers; waiting" in batch.stderr.readline()
            cluster.scale(1)
            out, err = batch.communicate(timeout=60)
            assert (out.splitlines()[0], err) == ("PASS 3 of 3 handoffs verified", "")
        finally:
            batch.kill()
