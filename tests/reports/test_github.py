"""Annotations and the step summary."""

import os
import re
import resource

import pytest

from tests.conftest import process
from tests.io.packing import zipped

BROKEN = "{\n\n}}"
ARCHIVE = zipped([("run/evaluation.json", BROKEN.encode())])


def annotated(ran):
    """The properties of the one error annotation, after its title."""
    (properties,) = re.findall(r"^::error title=\w+,?(.*?)::", ran.out, re.MULTILINE)
    return properties


@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize(
    ("files", "path", "properties"),
    [
        ({"run,1/evaluation.json": BROKEN}, "run,1", "file=run%2C1/evaluation.json,line=3"),
        ({"run/evaluation.json": BROKEN}, "run/evaluation.json", "file=run/evaluation.json,line=3"),
        ({"sent/run/evaluation.json": BROKEN}, "sent", "file=sent/run/evaluation.json,line=3"),
        ({"new!/evaluation.json": BROKEN}, "new!", "file=new!/evaluation.json,line=3"),
        ({"new!/sent.zip": ARCHIVE, "new!/evaluation.json": "{}"}, "new!/sent.zip", "file=new!/sent.zip"),
        ({"sent.zip": ARCHIVE}, "sent.zip!/run", "file=sent.zip"),
        ({"sent.zip": ARCHIVE[:-30]}, "sent.zip", "file=sent.zip"),
        ({"evaluation.json": "{}"}, "nowhere", ""),
    ],
)
def test_an_annotation_names_a_file_that_exists(save, command, monkeypatch, name, files, path, properties):
    monkeypatch.chdir(save(files))
    assert annotated(command(name, path, "--github", "--jobs=1")) == properties


def test_an_annotations_path_starts_at_the_top_of_the_checkout(save, command, monkeypatch):
    checkout, elsewhere = (save({"sub/run/evaluation.json": BROKEN}) for _ in range(2))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(checkout))
    monkeypatch.chdir(checkout / "sub")
    for path in ("run", checkout / "sub/run"):
        assert annotated(command("verify", path, "--github")) == "file=sub/run/evaluation.json,line=3"
    assert annotated(command("verify", elsewhere / "sub/run", "--github")) == ""


def test_with_json_the_annotations_go_to_stderr(save, command):
    ran = command("verify", save({"evaluation.json": BROKEN}), "--github", "--json")
    assert (ran.json["exit_code"], ran.err[:25]) == (2, "::error title=JSON_SYNTAX")


@pytest.fixture
def summary(tmp_path, monkeypatch):
    path = tmp_path / "summary"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    return path


def verdicts(summary):
    return re.findall(r"(?:\A|\n\n)## (PASS|FAIL): ", summary.read_text())


@pytest.mark.parametrize("earlier", ["", "Built in 3 s", "## PASS: the step's own words\n"])
def test_the_step_summary_is_added_to(save, command, summary, earlier):
    summary.write_text(earlier)
    folder, before = save("suite"), verdicts(summary)
    for name, flag in (("verify", "--json"), ("batch", "--require-accepted"), ("batch", "--json")):
        command(name, folder, flag, "--markdown", summary, "--jobs=1")
    assert summary.read_text().startswith(earlier)
    assert verdicts(summary) == [*before, "PASS", "FAIL", "PASS"]


def test_a_run_with_no_verdict_does_not_leave_a_pass_as_the_last_word(save, command, summary):
    summary.write_text("Built in 3 s\n")
    for flag in ("--json", "--min-scor=1"):
        command("verify", save("suite"), flag, "--markdown", summary)
    assert verdicts(summary) == ["PASS", "FAIL"]


def test_a_disk_that_fills_up_leaves_the_step_summary_as_it_was(save, summary):
    summary.write_text("Built in 3 s\n")
    environment = {name: value for name, value in os.environ.items() if "COVERAGE" not in name}
    ran = process(
        *("verify", save("suite"), "--markdown", summary),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=environment | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (ran.exit_code, "WRITE_FAILED" in ran.err, summary.read_text()) == (2, True, "Built in 3 s\n")
