"""Runs as people store them: renamed, compressed, saved again, or as one file."""

import bz2
import gzip
import json
import lzma
import shutil

import pytest

from large_fixtures.lm_eval_runs import RESULTS, WORD_PROBLEMS, samples_name
from stream_verify import verify
from stream_verify._core.limits import HEAD_STRUCTURES
from stream_verify._formats.lm_eval import limits
from tests.evidence import GONE, change, only_error
from tests.formats.lm_eval.runs import Run, answers, choices, grouped, verdict_on, word_problems

rule = pytest.mark.rule


def verified_in_a_batch(command, folder):
    return [line["verified"] for line in command("batch", folder, "--json").lines if "path" in line]


def repack(folder, task, suffix, pack):
    samples = folder / samples_name(task)
    content = pack(samples.read_bytes())
    samples.unlink()
    (packed := samples.with_suffix(suffix)).write_bytes(content)
    return packed


def as_array(text):
    return json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        (".json", bytes),
        (".json", as_array),
        (".jsonl", lambda text: b"\n" + text.replace(b"\n", b"\n \r\n")),
        (".jsonl.gz", gzip.compress),
        (".jsonl.gz", bytes),
        (".json.xz", lzma.compress),
        (".jsonl.bz2", bz2.compress),
    ],
)
def test_a_samples_file_in_another_form(tmp_path, command, suffix, pack):
    folder = grouped().write(tmp_path / "run").parent
    runs = verify(folder).to_dict()["runs"]
    packed = repack(folder, "a", suffix, pack)
    result = verify(folder)
    assert (result.findings, result.to_dict()["runs"]) == ((), runs)
    assert result.to_dict()["files"][packed.name]["bytes"] == packed.stat().st_size
    assert verified_in_a_batch(command, tmp_path) == [True]
    assert verify(shutil.make_archive(tmp_path / "sent", "gztar", folder)).verified
    (tmp_path / "receipt.json").write_text(json.dumps(result.to_dict()))
    assert verify(folder, against=tmp_path / "receipt.json").ok


@rule("L3")
def test_a_damaged_or_oversized_compressed_file(tmp_path, monkeypatch):
    report = grouped().write(tmp_path)
    packed = repack(tmp_path, "a", ".jsonl.gz", gzip.compress)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    assert verdict_on(report).errors == ["LIMIT_EXCEEDED"]
    monkeypatch.undo()
    packed.write_bytes(packed.read_bytes()[:-4])
    assert verdict_on(report).errors == ["ARCHIVE_DAMAGED"]


def test_a_finding_counts_blank_lines(tmp_path):
    run = Run(t=choices())
    run.lines["t"][2]["target"] = "edited"
    report = run.write(tmp_path)
    repack(tmp_path, "t", ".jsonl", lambda text: text.replace(b"\n", b"\n\n"))
    assert verdict_on(report).finding("HASH_MISMATCH").line == 5


def test_a_compressed_copy_beside_the_file_is_no_stray(tmp_path):
    report, samples = Run(t=choices()).write(tmp_path), tmp_path / samples_name("t")
    samples.with_suffix(".jsonl.gz").write_bytes(gzip.compress(samples.read_bytes()))
    assert verdict_on(report).findings == ()


@rule("L2")
@pytest.mark.parametrize("results", [RESULTS, "results.json"])
@pytest.mark.parametrize(
    "name", ["samples_a_baseline.jsonl", "first.jsonl", "SAMPLES_A.JSON", samples_name("x")]
)
def test_a_renamed_file_is_taken_if_it_alone_fits(tmp_path, command, results, name):
    grouped().write(tmp_path).rename(tmp_path / results)
    (tmp_path / samples_name("a")).rename(tmp_path / name)
    (tmp_path / "samples_of_something_else.jsonl").write_text('{"doc_id": 0}\n')
    result = verify(tmp_path)
    assert (result.ok, {finding.code for finding in result.findings}) == (True, {"SAMPLES_RENAMED"})
    assert set(result.to_dict()["files"]) == {results, name, samples_name("b"), samples_name("c")}
    assert verified_in_a_batch(command, tmp_path) == [True]


@rule("L2")
def test_two_files_that_fit_are_named_and_the_receiver_settles_it(tmp_path, command):
    report, samples = Run(t=choices()).write(tmp_path), tmp_path / samples_name("t")
    shutil.copy(samples.rename(tmp_path / "samples_t_one.jsonl"), tmp_path / "two.jsonl")
    error = only_error(verify(report))
    assert error.code == "NOTHING_CHECKED"
    assert all(word in error.message for word in ("samples_t_one.jsonl", "two.jsonl", "--samples"))
    for file in ("two.jsonl", tmp_path / "two.jsonl"):
        assert "two.jsonl" in verify(report, samples={"t": file}).to_dict()["files"]
    assert only_error(verify(report, samples={"t": "three.jsonl"})).code == "FILE_MISSING"
    for setting in ("u=two.jsonl", "t=../elsewhere/two.jsonl", "t=two.txt"):
        assert "--samples" in json.dumps(command("verify", report, "--samples", setting, "--json").lines)


@rule("L2")
def test_a_renamed_file_that_was_edited_is_named_and_not_taken(tmp_path):
    run = Run(t=choices())
    del run.lines["t"][0]
    report = run.write(tmp_path)
    (tmp_path / samples_name("t")).rename(tmp_path / "samples_t.jsonl")
    assert "its hash is not that of samples_t.jsonl" in verdict_on(report).finding("NOTHING_CHECKED").message
    assert "ROW_MISSING" in verdict_on(report, samples={"t": "samples_t.jsonl"}).errors


def test_tasks_with_the_same_hash_need_their_names_in_the_files(tmp_path):
    report = Run(t=answers([1, 0]), t_more=answers([1, 1])).write(tmp_path)
    for task in ("t", "t_more"):
        (tmp_path / samples_name(task)).rename(tmp_path / f"samples_{task}_label.jsonl")
    assert [run.score for run in verdict_on(report).runs.values()] == [0.5, 1]
    (tmp_path / "samples_t_label.jsonl").unlink()
    (tmp_path / "samples_t_more_label.jsonl").rename(tmp_path / "either.jsonl")
    assert [run.score for run in verdict_on(report).runs.values()] == [None, None]


def test_the_samples_of_another_run_are_no_candidates(tmp_path):
    shutil.copy(Run(t=choices()).write(tmp_path), tmp_path / "other.json")
    assert verdict_on(tmp_path / "other.json").errors == ["NOTHING_CHECKED"]


def test_too_many_renamed_files_are_not_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_SAMPLES_FILES", 0)
    report = Run(t=choices()).write(tmp_path)
    (tmp_path / samples_name("t")).rename(tmp_path / "samples_1.jsonl")
    (tmp_path / "samples_2.jsonl").write_text("{}")
    assert "may be in samples_1.jsonl, samples_2.jsonl" in verdict_on(report).findings[0].message


def as_returned(line):
    """A line as `simple_evaluate` returns it: with lists for requests, and values that keep their types."""
    requests = [list(request.values()) for request in line["arguments"].values()]
    if "acc" not in line:
        return line | {"arguments": requests}
    responses = [[float(likelihood), flag == "True"] for likelihood, flag in line["filtered_resps"]]
    typed = {
        "target": int(line["target"]),
        "resps": [[each] for each in responses],
        "filtered_resps": responses,
    }
    return line | typed | {"arguments": requests}


def one_file(run):
    samples = {task: list(map(as_returned, lines)) for task, lines in run.lines.items()}
    return {key: value for key, value in run.results.items() if key not in ("task_hashes", "model_name")} | {
        "samples": samples
    }


def saved(document, folder):
    (folder / "dump.json").write_text(json.dumps(document))
    return folder / "dump.json"


@pytest.mark.parametrize("run", [grouped(), Run(config=WORD_PROBLEMS, t=word_problems())])
@pytest.mark.parametrize("order", [list, reversed])
def test_one_file_gives_the_same_runs(tmp_path, each_scanner, run, order):
    result = verify(saved(dict(order(one_file(run).items())), tmp_path))
    assert (result.findings, result.to_dict()["runs"]) == (
        (),
        verify(run.write(tmp_path / "run")).to_dict()["runs"],
    )


@pytest.mark.parametrize(
    ("pointer", "value", "code"),
    [
        ("/samples/t/2/acc", lambda value: 1 - value, "SCORE_UNEXPLAINED"),
        ("/samples/t/2/doc_hash", 1, "VALUE_INVALID"),
        ("/samples/t/2/arguments", GONE, "MEMBER_MISSING"),
        ("/samples/t/2/filter", "other", "VALUE_INVALID"),
        ("/samples/t/2", 1, "VALUE_INVALID"),
        ("/samples/t", 1, "VALUE_INVALID"),
        ("/samples/u", [{"doc_id": 0}], "SAMPLES_UNCLAIMED"),
    ],
)
def test_a_finding_in_one_file_has_its_pointer(tmp_path, pointer, value, code):
    change(document := one_file(Run(t=choices())), pointer, value)
    finding = verify(saved(document, tmp_path)).findings[0]
    assert (finding.code, finding.file, finding.pointer, finding.line) == (code, "dump.json", pointer, None)


@pytest.mark.parametrize("kept", [0, 5])
def test_one_file_that_lost_lines(tmp_path, kept):
    document = one_file(Run(t=choices()))
    del document["samples"]["t"][kept:]
    assert not verify(saved(document, tmp_path), allow_unchecked=True).verified


def test_one_file_names_its_model_without_the_other_arguments(tmp_path):
    document = one_file(Run(t=choices()))
    document["config"]["model_args"] = "api_key=SECRET,model=acme/base;token=SECRET"
    assert verdict_on(saved(document, tmp_path)).runs["t"].candidate == "acme/base"


def test_sorted_keys_change_no_run(tmp_path):
    run = Run(config={"description": "x" * 5000}, t=choices())
    runs = verify(run.write(tmp_path)).to_dict()["runs"]
    (tmp_path / RESULTS).unlink()
    run.results["config"]["bootstrap_iters"] = 1000
    (tmp_path / "results.json").write_text(json.dumps(run.results, sort_keys=True))
    lines = (json.dumps(line, sort_keys=True) + "\n" for line in run.lines["t"])
    (tmp_path / samples_name("t")).write_text("".join(lines))
    result = verify(tmp_path)
    assert (result.ok, result.to_dict()["runs"]) == (True, runs)
    assert (result.findings[0].code, "another order" in result.findings[0].message) == (
        "DOCUMENT_CHANGED",
        True,
    )


def test_a_line_with_too_many_values_is_refused(verdict):
    lines = choices(1)
    lines[0]["resps"] = [[[]]] * HEAD_STRUCTURES
    assert verdict(Run(t=lines)).errors == ["LIMIT_EXCEEDED"]
