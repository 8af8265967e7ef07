"""Finding jobs among other files, and reading them as people send them."""

import io
import json
import shutil

import pytest

from large_fixtures.harbor_jobs import Trial, scored_trials, write_job
from stream_verify import verify
from stream_verify._formats.harbor import limits
from tests.evidence import GONE, copied
from tests.formats.harbor.jobs import STAGED, TROUBLED, Files, codes, job


def below(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


@pytest.fixture
def audit(command, save):
    """Each handoff that `batch` finds, with its first error."""

    def audit(files):
        root = save(files)
        lines = [line for line in command("batch", root, "--json", "--jobs=1").lines if "verified" in line]
        errors = ([f["code"] for f in line["findings"] if f["severity"] == "error"] for line in lines)
        paths = (line["path"].removeprefix(f"{root}/") for line in lines)
        return {path: next(iter(found), None) for path, found in zip(paths, errors, strict=True)}

    return audit


def test_batch_finds_jobs_and_nothing_in_their_trials(audit):
    files = job()
    files |= {files.path("add/artifacts/evaluation.json"): {}, files.path("add/agent/logs.zip"): b"cut"}
    files |= below(".sources/earlier", job(seed=1)) | {"notes/readme.txt": b"mine"}
    pile = below("jobs/2026-01-02__03-04-05", files) | below("jobs/my__nightly", job(seed=2))
    assert audit(pile) == {"jobs/2026-01-02__03-04-05": None, "jobs/my__nightly": None}


def test_the_files_of_other_tools_are_no_job(audit):
    alone = job().set("add/result.json", "config", "job_id", None).set("add/config.json", "job_id", None)
    pile = {
        "tune/result.json": {"id": "a", "stats": {"loss": 1}, "trial_name": "b"},
        "tune/config.json": {"model_type": "llama"},
        "tune/lock.json": {"trials": []},
        "tune/run__abcdefg/result.json": {"accuracy": 1},
        "project/config.json": job()["config.json"],
        **below("trials", {path: alone[path] for path in alone if path.startswith(alone.name("add"))}),
    }
    assert audit(pile | below("real", job())) == {"real": None}


@pytest.mark.parametrize(
    ("summary", "code"),
    [(GONE, "FILE_MISSING"), (b"", "FILE_EMPTY"), (b"<html>", "HTML_PAGE"), ({}, "MEMBER_MISSING")],
)
@pytest.mark.parametrize("left", ["lock.json", "add__", "add__*config"])
def test_a_job_that_lost_its_summary_is_not_passed_over(audit, summary, code, left):
    start, _, inner = left.partition("*")
    files = {path: value for path, value in job().items() if path.startswith(start) and inner in path}
    assert audit(below("job", files | ({} if summary is GONE else {"result.json": summary}))) == {"job": code}


def test_a_summary_whose_name_changed_case(check):
    files = job()
    assert codes(check({"Result.json": files.pop("result.json")} | files), "error") == ["NAME_CASE"]


def test_one_trial_is_no_job(save):
    files = job()
    trial = save(files) / files.name("add")
    for result in (verify(trial), verify(trial / "result.json")):
        assert "pass the job's folder" in result.findings[0].message


def test_a_summary_from_a_pipe_is_not_checked():
    result = verify(io.BytesIO(json.dumps(job()["result.json"]).encode()))
    assert codes(result, "error") == ["NOTHING_CHECKED"]


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_an_archive_has_the_receipt_of_its_folder(command, save, tmp_path, packing):
    folder = save(job(STAGED))
    (receipt := tmp_path / "receipt.json").write_text(command("verify", folder / "result.json", "--json").out)
    archive = shutil.make_archive(tmp_path / "sent", packing, folder.parent, folder.name)
    assert command("verify", archive, "--against", receipt, "--strict").exit_code == 0
    next(folder.rglob("trajectory.json")).write_text('{"steps": [1]}')
    assert "RECEIPT_CHANGED" in command("verify", folder, "--against", receipt).err


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_that_was_saved_again(check, encoding):
    def resaved(content):
        return json.dumps(reversed_keys(content), indent=8).replace("\n", "\r\n").encode(encoding)

    files = job([*TROUBLED, *scored_trials(often=[0, 1] * 40)])
    again = {path: resaved(content) if path.endswith(".json") else content for path, content in files.items()}
    assert check(again | {".DS_Store": b"\0"}).runs == check(files).runs != ()


@pytest.mark.parametrize("part", ["", "verifier", "agent", "agent/trajectory.json", "result.json", "steps"])
def test_no_link_is_followed(save, tmp_path, part):
    files = job([*STAGED, Trial("add", {"reward": 1})])
    folder = save(files)
    link = folder / files.name("last" if part == "steps" else "add") / part
    link.symlink_to(link.rename(tmp_path / "elsewhere"))
    assert codes(verify(folder), "error") == ["SYMLINK"]


@pytest.mark.parametrize(
    ("limit", "value"),
    [("TRIALS", 2), ("RUNS", 1), ("STEPS", 2), ("METRIC_VALUES", 2), ("OVERRIDES", 1), ("SETUPS", 3)],
)
def test_a_value_at_a_limit_is_allowed_and_one_more_is_not(check, monkeypatch, limit, value):
    files = job(STAGED, settings={"timeout_multiplier": 2})
    monkeypatch.setattr(limits, limit, value)
    assert check(files).verified
    monkeypatch.setattr(limits, limit, value - 1)
    assert codes(check(files), "error") == ["LIMIT_EXCEEDED"]


def test_a_job_past_its_size_is_refused_before_the_file_is_read(save):
    folder = save(job())
    with next(folder.rglob("trajectory.json")).open("ab") as sparse:
        sparse.truncate(limits.JOB_BYTES)
    assert codes(verify(folder), "error") == ["LIMIT_EXCEEDED"]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["result.json", "config.json", "lock.json", "late/result.json"])
def test_no_value_in_any_place_causes_an_internal_error(tmp_path, path):
    files = job([Trial("late", {"reward": 1}, "AgentTimeoutError", steps=[{"reward": 1}])])
    folder, path = write_job(files.items(), tmp_path), files.path(path)
    odd = [GONE, None, "a/b", -1, 1e308, float("nan"), 10**400, [[]], {"": {}}]
    for number, steps in enumerate(paths_in(files[path])):
        for value in odd[number % 3 :: 3]:
            write_job([(path, Files(file=copied(files[path])).set("file", *steps, value)["file"])], folder)
            result = verify(folder, with_text=True)
            assert "INTERNAL_ERROR" not in codes(result, "error"), (steps, value, result.findings)
            json.dumps(result.to_dict(), allow_nan=False)


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step)
            yield from paths_in(inner, (*path, step))
