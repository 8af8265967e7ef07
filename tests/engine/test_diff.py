"""`diff`"""

import io
import json
import math
import random
import shutil
import statistics
from importlib.resources import files as package_files
from xml.etree import ElementTree

import jsonschema
import pytest
from referencing import Registry, Resource

from large_fixtures.documents import comparison_files, repetition_files
from large_fixtures.extremes import bare
from large_fixtures.suites import Job, suite_files
from stream_verify import diff
from tests.evidence import evaluation


def of(**cases):
    """Each case is written as its checks a, b and so on: "10" passes a and fails b."""
    return bare.of_cases((1, name, dict(zip("abc", map("1".__eq__, bits)))) for name, bits in cases.items())  # noqa: B905


@pytest.fixture
def compare(save):
    def compare(old, new, **options):
        folders = (save({"evaluation.json": side} if "cases" in side else side) for side in (old, new))
        return diff(*folders, **options)

    return compare


def ids(cases):
    return [case.case_id for case in cases]


def test_each_sort_of_change(compare):
    old = of(gone="11", same="11", worse="11", better="01", both="10", lower="10")
    new = of(new="00", same="11", worse="01", better="11", both="01", lower="00") | {
        "grader_sha256": "ab" * 32
    }
    (run,) = compare(old, new).runs
    assert (run.shared, run.dropped, run.added, run.regressed, run.improved) == (5, 1, 1, 3, 2)
    assert (ids(run.dropped_cases), ids(run.added_cases)) == (["gone"], ["new"])
    assert (ids(run.regressed_cases), ids(run.improved_cases)) == (
        ["both", "lower", "worse"],
        ["better", "both"],
    )
    assert (run.changed, run.old_score, run.new_score) == (("grader",), old["score"], new["score"])


def test_a_check_that_passes_in_a_smaller_share_of_attempts_is_a_regression(compare):
    old, new = (
        repetition_files([of(x=bits) for bits in side]) for side in (["10", "00"], ["10", "00", "00"])
    )
    (run,) = compare(old, new).runs
    assert (run.regressed, run.improved, run.mean_difference, run.standard_error) == (1, 0, 0, None)


def test_regressions_and_statistics_over_many_pages(compare):
    rng = random.Random(0)
    old, new = (of(**{f"{n}": f"{rng.random() < p:d}1" for n in range(9_000)}) for p in (0.8, 0.7))
    differences = [
        after["passed"] - before["passed"] for before, after in zip(old["cases"], new["cases"], strict=True)
    ]
    expected = [row["case_id"] for row in comparison_files(old, new)["comparison.json"]["regressions"]]
    (run,) = compare(old, new, max_cases=9_000).runs
    assert (ids(run.regressed_cases), run.improved) == (expected, differences.count(1))
    assert run.mean_difference == pytest.approx(statistics.mean(differences))
    assert run.standard_error == pytest.approx(statistics.stdev(differences) / math.sqrt(9_000))


@pytest.mark.parametrize(
    ("failing", "words"), [(0, "unchanged"), (1, "may be chance"), (20, "WORSE"), (-20, "better")]
)
def test_the_interval_is_put_in_words(save, command, failing, words):
    old, new = (of(**{f"{n}": f"{n >= count:d}" for n in range(40)}) for count in (-failing, failing))
    assert words in command("diff", save({"evaluation.json": old}), save({"evaluation.json": new})).out


def test_runs_are_paired_by_name_and_one_on_one_side_counts_whole(compare):
    old = suite_files("S", [Job("kept", [evaluation()]), Job("gone", [evaluation()])])
    new = suite_files("S", [Job("new", [evaluation()]), Job("kept", [evaluation("failed")])])
    result = compare(old, new, max_drop=1)
    assert [(run.name, run.only_in, run.dropped, run.added, run.regressed) for run in result.runs] == [
        ("kept", None, 0, 0, 1),
        ("gone", "old", 4, 0, 0),
        ("new", "new", 0, 4, 0),
    ]
    assert [(gate["job"], gate["met"]) for gate in result.to_dict()["gates"]] == [
        ("kept", True),
        ("gone", False),
    ]


def test_two_lone_runs_are_paired_whatever_their_names_and_kinds(compare):
    (run,) = compare(suite_files("S", [Job("only", [evaluation()])]), evaluation("failed")).runs
    assert (run.shared, run.regressed) == (4, 1)


@pytest.mark.parametrize(
    ("new", "condition", "exit_code"),
    [
        ({"x": "0", "y": "1"}, {}, 0),
        ({"x": "0", "y": "1"}, {"require_no_regressions": True}, 1),
        ({"x": "1", "z": "0"}, {"require_no_regressions": True}, 1),
        ({"x": "1", "z": "0"}, {"require_no_regressions": True, "allow_change": ["cases"]}, 0),
        ({"x": "1", "y": "1", "z": "0"}, {"max_drop": 0}, 0),
        ({"z": "1"}, {"require_no_regressions": True}, 1),  # Nothing was compared.
        ({"x": "0", "y": "0"}, {"require_same_cases": True}, 0),
        ({"x": "1"}, {"require_same_cases": True}, 1),
        ({"x": "1", "y": "1", "z": "1"}, {"require_same_cases": True}, 1),
        ({"x": "0", "y": "1"}, {"max_drop": 0.5}, 0),
        ({"x": "0", "y": "1"}, {"max_drop": 0.49}, 1),
    ],
)
def test_conditions(compare, new, condition, exit_code):
    assert compare(of(x="1", y="1"), of(**new), **condition).exit_code == exit_code


def test_a_drop_of_exactly_the_most_is_not_failed_by_rounding(compare):
    old, new = (of(**{f"{n}": f"{n < passing:d}" for n in range(10)}) for passing in (8, 7))
    assert compare(old, new, max_drop=0.1).ok


@pytest.mark.parametrize("order", [1, -1])
def test_conditions_cannot_judge_a_run_that_is_not_valid(save, command, tmp_path, order):
    sides = [save({"evaluation.json": each}) for each in (evaluation(), evaluation("environment_error"))][
        ::order
    ]
    assert "NOT VALID" in command("diff", *sides).out and diff(*sides).ok
    ran = command("diff", *sides, "--require-same-cases", "--github", "--junit", tmp_path / "out.xml")
    assert (ran.exit_code, ran.out.count("::error")) == (2, 1)
    assert ran.out.startswith("FAIL your conditions cannot judge")
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("errors") == "1"


def test_added_cases_do_not_shift_the_weight_of_the_shared_cases_checks(compare):
    old = of(x="11", y="10")
    (run,) = compare(old, of(x="11", y="10", more="1", again="1")).runs
    assert (run.metrics[0].old, run.metrics[0].new) == (old["score"], old["score"])


def test_a_case_that_loses_a_check_has_another_grader(compare):
    (gate,) = compare(of(x="11", y="10"), of(x="11", y="1"), max_drop=0).gates
    assert "other checks" in gate.reason and not gate.met


def test_other_weights_are_another_grader(compare):
    old, new = of(x="10"), of(x="10")
    new["dimensions"]["a"]["weight"], new["dimensions"]["b"]["weight"], new["score"] = 0.75, 0.25, 0.75
    (gate,) = compare(old, new, max_drop=0).gates
    assert "weight.a" in gate.reason and not gate.met


def test_a_longer_timeout_is_another_setting(compare):
    new = evaluation()
    new["runtime"] = new["runtime"] | {"case_timeout_seconds": 600}
    (gate,) = compare(evaluation(), new, require_same_settings=True).gates
    assert gate.reason.startswith("case_timeout_seconds") and not gate.met


def test_explain_knows_each_condition(command):
    assert "beyond chance" in command("explain", "require-no-significant-drop").out


@pytest.mark.parametrize("bad", ["old", "new"])
def test_a_side_that_is_not_verified(save, command, bad):
    sides = {"old": save("evaluation"), "new": save("evaluation")} | {bad: save({"evaluation.json": "{"})}
    result = diff(**sides)
    assert (result.exit_code, result.verified, result.runs, getattr(result, bad).verified) == (
        2,
        False,
        (),
        False,
    )
    ran = command("diff", *sides.values())
    assert (ran.exit_code, ran.out) == (2, "")
    assert f"{bad} is not verified" in ran.err and "FILE_CUT_OFF" in ran.err


def test_any_input_that_verify_takes(save, tmp_path):
    archive = shutil.make_archive(tmp_path / "old", "gztar", save("repetition"))
    assert diff(archive, io.BytesIO(json.dumps(evaluation()).encode())).runs[0].improved == 1


@pytest.mark.parametrize(
    "options",
    [
        {"max_drop": -1},
        {"max_plausible_drop": math.nan},
        {"require_same_cases": 1},
        {"alpha": 0},
        {"allow_change": ["model"]},
        {"metric": [""]},
        {"max_unscored": 2},
        {"with_text": 1},
        {},
    ],
)
def test_a_bad_argument_raises(options):
    with pytest.raises(ValueError, match=next(iter(options), "only once")):
        diff("-", "b" if options else "-", **options)


@pytest.mark.parametrize(
    ("new", "exit_code"), [(evaluation(), 0), (evaluation("failed"), 1), (evaluation() | {"score": 0}, 2)]
)
def test_each_report_shows_failure_exactly_when_the_exit_code_does(save, command, tmp_path, new, exit_code):
    old, new = (save({"evaluation.json": side}) for side in (evaluation(), new))
    markdown, junit = tmp_path / "out.md", tmp_path / "out.xml"
    flags = "--require-no-regressions", "--json", "--github", "--markdown", markdown, "--junit", junit
    ran = command("diff", old, new, *flags)
    suite = ElementTree.parse(junit).getroot()
    assert (ran.exit_code, ran.json["exit_code"], "::error" in ran.err) == (
        exit_code,
        exit_code,
        exit_code > 0,
    )
    assert markdown.read_text().startswith("## FAIL" if exit_code else "## PASS")
    assert (int(suite.get("failures")), int(suite.get("errors"))) == (exit_code == 1, exit_code == 2)
    for text in (ran.err, markdown.read_text(), junit.read_text()):
        assert ("cases: route-open-ticket (seed 17)" in text) == (exit_code == 1)

    schemas = {
        name: json.loads((package_files("stream_verify") / name).read_text())
        for name in ("diff.schema.json", "result.schema.json")
    }
    registry = Registry().with_resources(
        (name, Resource.from_contents(each)) for name, each in schemas.items()
    )
    for part in schemas["diff.schema.json"]["$defs"].values():
        part["additionalProperties"] = False  # so that the schema covers every key
    jsonschema.Draft202012Validator(schemas["diff.schema.json"], registry=registry).validate(ran.json)


def test_no_report_is_written_inside_either_side(save, command):
    old, new = save("evaluation"), save("evaluation")
    for side in (old, new):
        assert command("diff", old, new, "--markdown", side / "out.md").exit_code == 2
        assert not (side / "out.md").exists()
