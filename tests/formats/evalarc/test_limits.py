"""Exactly at a limit verifies. One past it is refused, and the message names the limit."""

import json
import os

import pytest

from large_fixtures.documents import with_totals
from large_fixtures.extremes import MIB, REFUSED, VALID
from large_fixtures.extremes.parts import spliced, with_trace
from large_fixtures.shapes import build as build_shape
from large_fixtures.suites import Job, suite_files
from stream_verify import verify
from stream_verify._formats.evalarc import limits
from tests.evidence import codes, evaluation, handoff, only_error


def assert_refused(result, limit):
    finding = only_error(result)
    assert finding.code == "LIMIT_EXCEEDED"
    assert limit in finding.message
    return finding


@pytest.mark.parametrize(
    "name",
    [
        "smallest-cases",
        "keys-in-a-trace",
        "string-in-a-trace",
        "string-in-an-error",
        "deep-trace",
        "most-case-executions",
        "largest-file",
    ],
)
@pytest.mark.slow
def test_the_costliest_valid_evidence_verifies(check, name):
    assert check(VALID[name]()).ok


@pytest.mark.parametrize("name", [name for name in REFUSED if name != "most-keys"])
def test_the_costliest_bad_evidence_is_refused(check, name):
    code, build = REFUSED[name]
    assert codes(check(build()))[0] == code


@pytest.mark.parametrize(
    ("shape", "scale"),
    [
        ("suite-long-runtime", 0.05),
        ("evaluation-own-names", 1),
        ("repetition-own-names", 0.1),
        ("suite-own-names", 0.05),
        ("repetition-rubric", 0.05),
        ("repetition-64-bit-seeds", 0.02),
        ("repetition-minified", 0.01),
    ],
)
@pytest.mark.slow
def test_evidence_in_which_few_values_repeat(tmp_path, shape, scale):
    """The benchmarks have these at full size."""
    assert verify(build_shape(shape, tmp_path, scale=scale)).ok


def test_a_suite_whose_jobs_all_have_a_command_of_many_words(check):
    attempt = evaluation()
    attempt["runtime"]["command"] += ["a"] * 3_500
    assert check(suite_files("Long", [Job(f"job-{number}", [attempt]) for number in range(100)])).ok


def runtime_of(size):
    runtime = evaluation()["runtime"] | {"platform": ""}
    runtime["platform"] = "x" * (size - len(json.dumps(runtime, separators=(",", ":"))))
    return spliced(json.dumps(runtime, separators=(",", ":")), "runtime")


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize(
    ("build", "most", "limit"),
    [
        (lambda depth: with_trace("[" * (depth - 3) + "]" * (depth - 3)), 1_000, "1,000"),
        (lambda length: with_trace("9" * length), 4_300, "4,300"),
        (lambda length: with_trace(f'{{"{"k" * (length - 2)}":0}}'), MIB, "1 MiB"),
        (runtime_of, 256 * 1024, "256 KiB"),
        (
            lambda size: spliced(f'"{"x" * (size - 2)}"', "case_id", in_case=True),
            64 * 1024,
            "64 KiB of `case_id`",
        ),
    ],
    ids=["nesting", "number", "key", "runtime", "case-id"],
)
def test_json(check, build, most, limit):
    assert check(build(most)).ok
    assert_refused(check(build(most + 1)), limit)


@pytest.mark.parametrize(
    ("name", "most"), [("plan.json", 64), ("suite.toml", 1), ("junit.xml", 4), ("suite.json", 64)]
)
@pytest.mark.rule("E4")
def test_a_file_that_is_too_large_is_refused_unread(save, name, most):
    folder = save("suite")
    os.truncate(folder / name, most * MIB)
    assert "LIMIT_EXCEEDED" not in codes(verify(folder))
    os.truncate(folder / name, most * MIB + 1)
    assert assert_refused(verify(folder), f"{most} MiB").file == name


@pytest.mark.parametrize(("kind", "times"), [("repetition", 1), ("comparison", 1), ("suite", 3)])
def test_distinct_case_ids_are_counted_once_in_each_job(check, monkeypatch, kind, times):
    files = handoff(kind)
    cases = next(files[name]["cases"] for name in files if name.endswith(("evaluation.json", "current.json")))
    size = times * sum(len(case["case_id"]) for case in cases)
    monkeypatch.setattr(limits, "ALL_ID_BYTES", size)
    assert check(files).verified
    monkeypatch.setattr(limits, "ALL_ID_BYTES", size - 1)
    first = check(files).findings[0]
    assert (first.code, "distinct case IDs" in first.message) == ("LIMIT_EXCEEDED", True)


def test_all_files_together(save):
    folder = save("suite")
    sizes = {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    *largest, last = (path for path in sizes if path.name == "evaluation.json")
    for path in largest[:3]:
        sizes[path] = 64 * MIB
        os.truncate(path, sizes[path])
    room = 256 * MIB - sum(sizes.values()) + sizes[last]
    os.truncate(last, room)
    assert "LIMIT_EXCEEDED" not in codes(verify(folder))
    os.truncate(last, room + 1)
    assert_refused(verify(folder), "256 MiB")


@pytest.mark.rule("E44")
def test_case_executions(check, monkeypatch):
    monkeypatch.setattr(limits, "PLANNED_CASE_EXECUTIONS", 20)
    assert check("suite").ok
    monkeypatch.setattr(limits, "PLANNED_CASE_EXECUTIONS", 19)
    assert_refused(check("suite"), "19 planned case executions")


def test_brackets_and_commas_inside_strings_are_not_weighed(check):
    document = evaluation()
    document["seeds"] = [10**4000 + number for number in range(100)]
    document["cases"] = [case | {"seed": seed} for seed in document["seeds"] for case in document["cases"]]
    document["runtime"]["platform"] = '[{,\\"' * 30_000
    document["task"]["domain"] = "[" * 250_000
    assert check({"evaluation.json": with_totals(document)}).ok


@pytest.mark.parametrize(
    ("text", "most", "limit"),
    [
        (lambda count: f"<a>{'<a/>' * (count - 1)}</a>", 1_000, "1,000 elements"),
        (lambda count: "<a" + "".join(f' a{n}=""' for n in range(count)) + "/>", 5_000, "5,000"),
    ],
)
def test_junit(check, text, most, limit):
    assert "LIMIT_EXCEEDED" not in codes(check(handoff("suite") | {"junit.xml": text(most)}))
    assert_refused(check(handoff("suite") | {"junit.xml": text(most + 1)}), limit)


@pytest.mark.parametrize(
    ("text", "most", "limit"),
    [
        (lambda count: ".".join("a" * count) + " = 1", 64, "64 dotted parts"),
        (lambda count: f"a = [{'[],' * (count - 1)}]", 50_000, "50,000 dots and brackets"),
    ],
)
def test_toml(check, text, most, limit):
    assert "LIMIT_EXCEEDED" not in codes(check(handoff("suite") | {"suite.toml": text(most)}))
    findings = check(handoff("suite") | {"suite.toml": text(most + 1)}).findings
    assert [limit in finding.message for finding in findings if finding.code == "LIMIT_EXCEEDED"] == [True]


@pytest.mark.parametrize(("kind", "folder"), [("suite", "jobs"), ("repetition", "attempts")])
def test_folder_entries(check, monkeypatch, kind, folder):
    monkeypatch.setattr("stream_verify._formats.evalarc.files.FOLDER_ENTRIES", 20)
    files = handoff(kind) | {f"{folder}/._{number}": "" for number in range(20)}
    assert assert_refused(check(files), "20 entries").file == folder


def test_entries_of_all_attempts_folders_together(check, monkeypatch):
    monkeypatch.setattr("stream_verify._formats.evalarc.attempts.FOLDER_ENTRIES", 20)
    strays = {f"jobs/{job}/attempts/x{number}": "" for job in ("lenient", "strict") for number in range(10)}
    assert_refused(check(handoff("suite") | strays), "20 entries")


@pytest.mark.slow
@pytest.mark.parametrize(("option", "most"), [("policy", 64), ("against", 256)])
def test_the_receivers_own_files(command, save, tmp_path, option, most):
    folder, path = save("evaluation"), tmp_path / "own"
    text = "version = 1\n[evaluation]\n" if option == "policy" else command("verify", folder, "--json").out
    path.write_text(text.ljust(most * MIB))
    assert command("verify", folder, f"--{option}", path).exit_code == 0
    path.write_text(text.ljust(most * MIB + 1))
    ran = command("verify", folder, f"--{option}", path)
    assert (ran.exit_code, f"{most} MiB" in ran.err) == (2, True)
