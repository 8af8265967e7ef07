"""`batch --csv` and `batch --against`."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.evidence import ROOT, handoff, runs


def test_csv_has_a_row_for_each_run_and_for_each_handoff_that_is_not_verified(pile, command):
    pile(runs(4) | {"=bad/evaluation.json": "{"})
    assert command("batch", "pile", "--csv=out.csv", "--min-score=0.9", "--jobs=1").exit_code == 2
    with open("out.csv", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["path"])
    assert [(row["path"][5:], row["exit_code"], row["cause"], row["name"]) for row in rows] == [
        ("=bad", "2", "FILE_CUT_OFF", ""),
        ("run-00", "0", "", "support-routing"),
        ("run-01", "0", "", "support-routing"),
        *(("run-02", "0", "", name) for name in ("baseline", "current")),
        *(("run-03", "1", "min_score", name) for name in ("reference", "lenient", "strict")),
    ]
    result = command("verify", "pile/run-00", "--json").json
    assert rows[1]["fingerprint"] == result["fingerprint"]
    for name in ("task", "created_at", "candidate", "score", "attempts", "cases", "cases_passed", "case_set"):
        assert rows[1][name] == str(result["runs"][0][name])


def test_csv_has_the_rows_of_reused_results_too(pile, command):
    pile(runs(4))
    for name in ("first.csv", "second.csv"):
        command("batch", "pile", "--output=out.jsonl", "--resume", "--csv", name, "--jobs=1")
    assert '"reused": true' in Path("out.jsonl").read_text()
    assert Path("first.csv").read_text() == Path("second.csv").read_text()


def test_csv_is_never_written_inside_a_handoff(pile, command):
    folder = pile(runs(1))
    assert command("batch", "pile", "--csv=pile/run-00/out.csv").exit_code == 2
    assert not (folder / "run-00/out.csv").exists()


@pytest.fixture
def store(pile, command):
    folder = pile(runs(4))
    assert command("batch", "pile", "--output=earlier.jsonl", "--jobs=1").exit_code == 0
    return folder


def audit(command, *flags, earlier="earlier.jsonl"):
    ran = command("batch", "pile", "--against", earlier, "--json", "--jobs=1", *flags)
    found = {
        line["path"]: [item["code"] for item in line["findings"]] for line in ran.lines if line["findings"]
    }
    return ran.exit_code, found


def test_an_unchanged_store_passes_and_a_new_handoff_is_named(store, pile, command):
    assert audit(command) == (0, {})
    pile({f"new/{name}": content for name, content in handoff("evaluation", 9).items()})
    assert audit(command) == (0, {"pile/new": ["HANDOFF_NEW"]})
    assert "HANDOFF_NEW: 1 handoff\n  - pile/new: " in command("batch", "pile", "--against=earlier.jsonl").out


def test_a_change_that_still_verifies_is_named_with_its_file(store, command):
    with open(store / "run-03/plan.json", "a") as file:
        file.write(" ")
    assert audit(command) == (2, {"pile/run-03": ["HANDOFF_CHANGED"]})
    assert "earlier results, in plan.json" in command("batch", "pile", "--against=earlier.jsonl").out


def test_a_handoff_that_broke_or_went_missing(store, command):
    (store / "run-00/evaluation.json").write_text("{")
    shutil.rmtree(store / "run-01")
    broken = {"pile/run-00": ["FILE_CUT_OFF", "HANDOFF_CHANGED"], "pile/run-01": ["HANDOFF_MISSING"]}
    assert audit(command, "--output=second.jsonl") == (2, broken)
    assert audit(command, earlier="second.jsonl") == (2, {"pile/run-00": ["FILE_CUT_OFF"]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_earlier_results_may_be_printed_ones_saved_elsewhere(store, command, encoding):
    Path("kept").mkdir()
    printed = command("batch", "pile", "--json", "--jobs=1").out
    Path("kept/printed").write_text(printed.replace("\n", "\r\n"), encoding)
    shutil.move("earlier.jsonl", "kept")
    assert audit(command, earlier="kept/printed") == audit(command, earlier="kept/earlier.jsonl") == (0, {})


def test_from_another_working_directory(store, command, monkeypatch):
    monkeypatch.chdir(store)
    assert command("batch", ".", "--against=../earlier.jsonl", "--jobs=1").exit_code == 0


def test_a_file_of_the_first_release(command, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/golden")
    assert audit(command, earlier="batch-v1.jsonl") == (
        2,
        {"pile/bad": ["FILE_CUT_OFF", "HANDOFF_NOT_COMPARED"]},
    )


@pytest.mark.parametrize(
    "damage", [lambda _: "", lambda text: text[:-9], lambda text: text.replace("files", "x")]
)
def test_damaged_earlier_results_are_refused(store, command, damage):
    Path("earlier.jsonl").write_text(damage(Path("earlier.jsonl").read_text()))
    ran = command("batch", "pile", "--against=earlier.jsonl", "--json")
    assert (ran.exit_code, ran.json["findings"][0]["code"]) == (2, "USAGE")
    assert "earlier.jsonl" in json.dumps(ran.json)


@pytest.mark.parametrize("flags", [["--output=earlier.jsonl"], ["--output=other.jsonl", "--resume"]])
def test_an_audit_neither_overwrites_nor_trusts_earlier_results(store, command, flags):
    before = Path("earlier.jsonl").read_text()
    assert "USAGE" in command("batch", "pile", "--against=earlier.jsonl", *flags).err
    assert Path("earlier.jsonl").read_text() == before
