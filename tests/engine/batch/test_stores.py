"""Stores as people keep them: unchecked runs, lost downloads, copies and shards."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from large_fixtures.eval_sets import rewrite_header
from large_fixtures.inspect_logs import write_log
from stream_verify import verify, verify_many
from stream_verify._cli import batch as batch_command
from tests.evidence import ROOT, codes, handoff, runs
from tests.formats.lm_eval.runs import Run, choices
from tests.io.packing import gztarred, members_of, zipped

LOG_NAME = "2026-01-01T00-00-00+00-00_sums_AbCdEfGhIjKlMnOpQrStUv.json"


@pytest.fixture
def batch(command):
    return lambda *flags: command("batch", "pile", "--jobs=1", *flags)


@pytest.fixture
def unchecked(pile):
    """The results file of an lm-eval run that has no samples."""
    folder = pile(runs(1)) / "bare"
    folder.mkdir()
    results = Run(t=choices()).write(folder)
    for samples in folder.glob("samples_*"):
        samples.unlink()
    return results


def test_a_change_to_unchecked_results_is_noticed(unchecked, batch):
    assert "FAIL 1 of 2 handoffs failed: 1 not checked" in batch("--output=earlier.jsonl").out
    assert "0 changed" in batch("--against=earlier.jsonl").out
    assert batch("--against=earlier.jsonl", "--allow-unchecked").exit_code == 0
    unchecked.write_text(unchecked.read_text() + " ")
    for flags in ([], ["--allow-unchecked"]):
        out = batch("--against=earlier.jsonl", *flags).out
        assert ("1 changed" in out, f"earlier results, in {unchecked.name}" in out) == (True, True)


BROKEN_SUITE = handoff("suite") | {"suite.json": "{"}
LOST_SUITE = {name: content for name, content in handoff("suite").items() if name != "suite.json"}
ATTEMPT = "jobs/strict/attempts/0001/evaluation.json"


@pytest.mark.parametrize(
    "files_with",
    [
        lambda text: {"evaluation.json": "{" + text},
        lambda text: BROKEN_SUITE | {ATTEMPT: text},
        lambda text: LOST_SUITE | {ATTEMPT: text},
        lambda text: {"run.eval": text},
        lambda text: {"run.zip": text},
        lambda text: {"run.zip": zipped([("notes.txt", text.encode())])},
        lambda text: {"run.zip": zipped(members_of(BROKEN_SUITE | {ATTEMPT: text}, "wrapper/"))},
        lambda text: {"all.tgz": gztarred(members_of(runs(1) | {"bad/evaluation.json": text}))},
    ],
    ids=["syntax", "never read", "refused", "log", "no zip", "no handoff", "in a zip", "one of many"],
)
def test_a_change_to_any_handoff_that_fails_is_noticed(pile, batch, files_with):
    pile(files_with("0.50"))
    Path("earlier.jsonl").write_text(batch("--json").out)
    assert "0 changed, 0 missing, 0 new\n" in batch("--against=earlier.jsonl").out
    shutil.rmtree("pile")
    pile(files_with("0.99"))
    assert "1 changed, 0 missing, 0 new\n" in batch("--against=earlier.jsonl").out


def test_a_reused_line_keeps_its_digests(unchecked, batch):
    batch("--output=out.jsonl")
    assert "2 reused" in batch("--output=out.jsonl", "--resume").out
    unchecked.write_text(unchecked.read_text() + " ")
    assert "1 changed" in batch("--against=out.jsonl").out


def test_a_line_without_digests_is_said_not_to_be_compared(unchecked, batch):
    Path("old.jsonl").write_text(batch("--json").out.replace("unverified_files", "other"))
    assert "0 new, 1 that could not be compared" in batch("--against=old.jsonl").out
    assert "is verified now, and was not" in batch("--against=old.jsonl", "--allow-unchecked").out


@pytest.mark.parametrize("flags", [[], ["--allow-unchecked"]])
def test_unchecked_figures_have_columns_of_their_own(unchecked, batch, flags):
    recorded = json.loads(unchecked.read_text())["results"]["t"]["acc,none"]
    batch("--csv=out.csv", *flags)
    with open("out.csv", newline="") as file:
        bare, checked = sorted(csv.DictReader(file), key=lambda row: row["path"])
    assert (bare["task"], bare["score"], bare["unchecked_score"]) == ("t", "", str(recorded))
    assert (bool(bare["candidate"]), f"acc,none={recorded}" in bare["unchecked_metrics"]) == (True, True)
    assert (bool(checked["score"]), checked["unchecked_score"], checked["unchecked_metrics"]) == (
        True,
        "",
        "",
    )


def test_handoffs_with_warnings_are_named(unchecked, batch):
    out = batch("--allow-unchecked").out
    assert out.startswith("PASS 2 of 2 handoffs verified; 1 with warnings\n")
    assert f"Warning NOTHING_CHECKED: 1 handoff\n  - pile/bare/{unchecked.name}: " in out


def test_the_first_line_says_why_verified_handoffs_failed(pile, batch):
    pile(runs(2))
    assert batch("--min-cases=99").out.startswith("FAIL 2 of 2 handoffs failed: 2 short of your conditions\n")


def test_a_batch_that_ends_early_leaves_no_earlier_pass_in_its_csv(pile, batch, monkeypatch):
    def causes():
        with open("out.csv", newline="") as file:
            return [(row["exit_code"], row["cause"]) for row in csv.DictReader(file)]

    pile(runs(1))
    batch("--csv=out.csv")
    assert causes() == [("0", "")]
    batch("--csv=out.csv", "--min-scor=1")
    assert causes() == [("2", "UNFINISHED")]
    batch("--csv=out.csv")
    while_running = []
    monkeypatch.setattr(batch_command, "run", lambda _: while_running.extend(causes()) or 2)
    batch("--csv", "out.csv")
    assert while_running == [("2", "UNFINISHED")]


def test_another_csv_is_left_alone_until_there_is_a_result(pile, batch):
    pile(runs(1))
    Path("mine.csv").write_text("a,b\n")
    batch("--csv=mine.csv", "--min-scor=1")
    assert Path("mine.csv").read_text() == "a,b\n"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "FILE_EMPTY"),
        ("<html>403</html>" * 999, "HTML_PAGE"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS_POINTER"),
        ("<?xml version='1.0'?><Error>AccessDenied</Error>", "JSON_SYNTAX"),
        ('{"error": "Entry not found"}', "MEMBER_MISSING"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("name", [LOG_NAME, LOG_NAME.replace("+00-00", ""), "run.eval"])
def test_what_stands_in_the_place_of_a_log_fails(pile, name, content, code):
    pile({name: content, "other.json": content, LOG_NAME.replace(".json", "_notes.json"): content})
    (result,) = verify_many("pile")
    assert (result.path, result.exit_code) == (f"pile/{name}", 2)
    assert codes(result)[0] == code or name == "run.eval"


def test_jupyters_copies_are_skipped_and_named_and_never_missing(pile, batch, command):
    copy = ".ipynb_checkpoints/evaluation.json"
    folder = pile(runs(1) | {f"run-00/{copy}": handoff("evaluation", 1)["evaluation.json"]})
    ran = batch()
    assert (ran.exit_code, ran.out.startswith("PASS 1 of 1 ")) == (0, True)
    assert "Skipped: 1 handoff\n  - pile/run-00/.ipynb_checkpoints: " in ran.out
    assert ".ipynb_checkpoints" in batch("--json").err
    assert command("batch", "pile", "pile/run-00/.ipynb_checkpoints", "--output=old.jsonl").exit_code == 0
    assert len(Path("old.jsonl").read_text().splitlines()) == 2
    assert batch("--against=old.jsonl").exit_code == 0
    (folder / ".ipynb_checkpoints").mkdir()
    assert verify(folder).ok


@pytest.fixture
def shards(pile):
    folder = pile(runs(1))
    for shard in "01":
        (folder / "run.shards" / shard).mkdir(parents=True)
    return [write_log(folder / f"run.shards/{shard}/part.eval", 2, seed=shard) for shard in (0, 1)]


def merge(shards):
    ledger = [
        {
            "shard": log.parent.name,
            "log": log.name,
            "size": log.stat().st_size,
            "status": "success",
            "samples": 2,
        }
        for log in shards
    ]
    merged = write_log(Path("pile/run.eval"), 2 * len(shards))
    rewrite_header(merged, {"shards": {"selection": "none", "ledger": ledger}}, {})


def paths():
    return sorted(result.path.removeprefix("pile/") for result in verify_many("pile"))


def test_merged_shards_are_skipped_and_named_and_not_missing(shards, batch):
    assert batch("--output=earlier.jsonl").exit_code == 0
    merge(shards)
    assert paths() == ["run-00", "run.eval"]
    assert "Skipped: 2 handoffs\n  - pile/run.shards/0/part.eval: is a shard" in batch().out
    assert "0 changed, 0 missing, 1 new" in batch("--against=earlier.jsonl").out
    shutil.rmtree("pile/run.shards")
    assert "0 changed, 0 missing, 1 new" in batch("--against=earlier.jsonl").out


def test_a_folders_name_hides_nothing(shards):
    every = ["run-00", "run.eval", "run.shards/0/part.eval", "run.shards/1/part.eval"]
    write_log(Path("pile/run.eval"), 4)
    assert paths() == every
    merge(shards[:1])
    assert paths() == [*every[:2], every[3]]
    write_log(shards[0], 3)
    assert paths() == every
    Path("pile/run.eval").write_bytes(b"lost")
    assert paths() == every


@pytest.mark.parametrize("name", ["result.json", "new.csv", "verifier/reward.txt"])
def test_no_output_goes_into_a_folder_that_a_handoff_owns(pile, batch, name):
    shutil.copytree(ROOT / "examples/harbor", "pile/job")
    trial = min(Path("pile/job").glob("*/result.json")).parent
    before = {path: path.read_bytes() for path in trial.rglob("*.*")}
    assert "inside a handoff" in batch("--csv", trial / name).err
    assert {path: path.read_bytes() for path in trial.rglob("*.*")} == before
