"""Real Inspect writes eval sets and merges shards. It needs inspect-ai: `tox -e inspect`."""

import shutil

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import merge_eval_log_shards
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver

from stream_verify import verify, verify_many
from stream_verify._cli.main import main

MODELS = ["mockllm/alpha", "mockllm/beta"]


@solver
def answering(breaks):
    async def solve(state, generate):
        if breaks(state):
            raise RuntimeError("the provider is down")
        answer = state.target.text if state.sample_id % 4 else "I do not know"
        state.output = ModelOutput.from_content(str(state.model), answer)
        return state

    return solve


def never(_):
    return False


def task(name, count=8, breaks=never):
    samples = [Sample(input=f"In {name}, what is twice {n}?", target=str(2 * n)) for n in range(count)]
    return inspect_ai.Task(dataset=samples, solver=answering(breaks), scorer=match(), name=name)


@inspect_ai.task
def sized(count=4):
    return task(None, count)


def eval_set(folder, tasks=None, breaks=never, **options):
    tasks = tasks or [task("sums"), task("org/long sums", breaks=breaks)]
    options = {"model": MODELS, "retry_cleanup": False, "retry_attempts": 2, "retry_wait": 0.01} | options
    inspect_ai.eval_set(tasks, str(folder), display="none", max_tasks=1, **options)
    return folder


def codes(result, severity="error"):
    return [finding.code for finding in result.findings if finding.severity == severity]


def is_beta(state):
    return "beta" in str(state.model)


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_whole_set_and_then_one_without_a_log(tmp_path, log_format):
    folder = eval_set(tmp_path / "set", log_format=log_format)
    result = verify(folder, min_score=0.75, strict=True)
    assert result.ok, result.findings
    assert sorted((run.task, run.candidate) for run in result.runs) == [
        (name, model) for name in ("org/long sums", "sums") for model in MODELS
    ]
    assert [line.ok for line in verify_many(folder, jobs=2)] == [True] * 5
    assert verify(shutil.make_archive(tmp_path / "packed", "gztar", folder)).runs == result.runs

    min(folder.glob("*long*")).unlink()
    (finding,) = verify(folder).findings
    assert (finding.code, "org/long sums" in finding.message) == ("RUN_MISSING", True)


@pytest.mark.parametrize("retry_cleanup", [True, False])
def test_a_retry_that_finished(tmp_path, retry_cleanup):
    failures = iter([True])
    folder = eval_set(
        tmp_path / "set",
        breaks=lambda state: is_beta(state) and state.sample_id == 7 and next(failures, False),
        retry_cleanup=retry_cleanup,
    )
    result = verify(folder, min_score=0.75, min_cases=8)
    assert (result.ok, len(result.runs)) == (True, 4), result.findings
    assert ("LOG_SUPERSEDED" in codes(result, "note")) is not retry_cleanup
    lines = list(verify_many(folder, min_score=0.75))
    assert [line.ok for line in lines] == [True] * (5 if retry_cleanup else 6)
    assert sum(len(line.runs) for line in lines) == 4


def test_a_run_that_never_finished(tmp_path):
    folder = eval_set(tmp_path / "set", breaks=is_beta)
    assert codes(verify(folder, allow_unchecked=True)) == ["RUN_NOT_FINISHED"]


def test_later_calls_that_add_and_drop_runs_after_the_id_was_lost(tmp_path):
    folder = eval_set(tmp_path / "set", [sized(), sized(count=8)], model=MODELS[0])
    (folder / ".eval-set-id").unlink()
    eval_set(folder, [sized(), sized(count=8), sized(count=12)], model=MODELS[0])
    result = verify(folder, strict=True)
    assert (result.ok, len({run.name for run in result.runs})) == (True, 3), result.findings

    eval_set(folder, [sized()], model=MODELS[0], log_dir_allow_dirty=True)
    result = verify(folder)
    assert (len(result.runs), set(codes(result, "warning"))) == (1, {"LOG_UNPLANNED"})


@pytest.mark.parametrize("delete_shards", [True, False])
def test_shards_are_not_missed_once_they_are_merged(tmp_path, delete_shards):
    store, earlier = tmp_path / "store", tmp_path / "earlier.jsonl"
    for shard, ids in enumerate(([1, 2], [3, 4])):
        log_dir = str(store / f"run.shards/{shard}")
        inspect_ai.eval(task("sums"), model=MODELS[0], log_dir=log_dir, sample_id=ids, display="none")
    assert main(["batch", str(store), "--output", str(earlier), "--jobs=1"]) == 0
    merged = str(store / "run.eval")
    merge_eval_log_shards(merged, task("sums"), sample_ids=[1, 2, 3, 4], delete_shards=delete_shards)
    assert [(line.path, line.ok) for line in verify_many(store)] == [(merged, True)]
    assert main(["batch", str(store), "--against", str(earlier), "--jobs=1"]) == 0
