"""GitHub shows 10 annotations of each level for a step, and no summary above 1 MiB."""

import re

import pytest

from tests.evidence import evaluation

MIB = 2**20


def errors_in(ran):
    return re.findall(r"(?m)^::error .*", ran.out)


@pytest.mark.parametrize(
    ("count", "last"), [(9, "FILE_EMPTY"), (10, "FILE_EMPTY"), (11, "2 more errors left out")]
)
def test_a_batch_says_how_many_annotations_it_left_out(save, command, count, last):
    folder = save({f"run-{number}/evaluation.json": "" for number in range(count)})
    errors = errors_in(command("batch", folder, "--github", "--jobs=1"))
    assert (len(errors), last in errors[-1]) == (min(count, 10), True)


def test_the_limit_holds_for_one_handoff_and_for_two_together(save, command):
    report = evaluation()
    report["cases"] = [case | {"status": "unheard of", "seed": None} for case in report["cases"] * 4]
    folder = save({"evaluation.json": report})
    found = sum(each["severity"] == "error" for each in command("verify", folder, "--json").json["findings"])
    assert found > 10
    for arguments, total in ((("verify", folder), found), (("diff", folder, folder), 2 * found)):
        errors = errors_in(command(*arguments, "--github"))
        assert (len(errors), f"::{total - 9} more errors left out" in errors[-1]) == (10, True)


@pytest.mark.parametrize("name", ["verify", "batch", "diff"])
def test_a_step_summary_stays_within_its_limit(save, command, tmp_path, monkeypatch, name):
    summary, folder = tmp_path / "summary", save("suite")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    arguments = (name, *[folder] * (1 + (name == "diff")), "--markdown", summary, "--jobs=1")
    summary.write_text("x" * (MIB - 1000))
    assert command(*arguments).exit_code == 0
    added = summary.read_text().lstrip("x")
    assert re.fullmatch(r"\n\n## PASS: .*\n\n\*\*\d+ lines left out,\*\* because GitHub .*\n", added)

    summary.write_text("x" * (MIB - 5))
    assert (command(*arguments).exit_code, summary.stat().st_size) == (0, MIB - 5)
