"""What the reports of a diff say, on evidence of each format."""

import json
from dataclasses import replace
from random import Random
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from large_fixtures.boards import sums, write_board
from large_fixtures.harbor_jobs import Job, Trial, write_job
from stream_verify import DiffResult, diff, verify
from stream_verify._reports.diff import changes_grid, outcome
from stream_verify._reports.diff_forms import text_lines
from tests.evidence import ROOT
from tests.formats.inspect.logs import entry, make_log
from tests.policy.diff.made import Scored, compare, grouped, made

HOSTILE = "</details>`|\n::error::<img src=x> @everyone [a](https://example.org) \x1b[2J"


@pytest.fixture
def log(tmp_path):
    """An Inspect log, from a letter for each sample's score."""

    def log(name, scores, text=lambda number: f"Question {number}?", metrics=(), model="mock", **settings):
        values = [int(score == "C") for score in scores]
        entries = [entry("accuracy", sum(values) / len(values)), *metrics]
        document = make_log([[score] for score in scores], entries, reduced=values)
        document["eval"] |= {"model": model, "model_generate_config": settings}
        for sample, score in zip(document["samples"], scores, strict=True):
            sample |= {"input": text(sample["id"]), "output": {"completion": f"{name} says {score}"}}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
        return tmp_path / f"{name}.json"

    return log


@pytest.fixture
def reports(command, tmp_path_factory):
    """The text, the Markdown and the JUnit report of one command."""

    def reports(*arguments):
        folder = tmp_path_factory.mktemp("reports")
        ran = command("diff", *arguments, "--markdown", folder / "out.md", "--junit", folder / "out.xml")
        assert ran.exit_code < 2, ran.err
        return ran.out, (folder / "out.md").read_text(), (folder / "out.xml").read_text()

    return reports


def test_the_report_begins_with_what_differs(log, reports):
    old, new = log("old", "CCIC", temperature=0), log("new", "CCI", model="tuned", temperature=0.7)
    for report in reports(old, new):
        assert report.index("4 → 3 (1 dropped") < report.index("0 → 0.7") < report.index("95% interval")
    assert "mock → tuned" in reports(old, new)[0] and "The same in both" not in reports(old, new)[0]


def test_where_no_setting_differs_the_report_says_what_they_are(log, reports):
    for report in reports(log("old", "CC", temperature=0.7), log("new", "CI", temperature=0.7))[:2]:
        assert "The same in both: epochs 1, temperature 0.7" in report


def test_text_is_shown_only_on_request(log, reports, command):
    sides = log("old", "CCIC"), log("new", "CICCC")
    assert not any(
        "Question" in each or "says" in each
        for each in (*reports(*sides), command("diff", *sides, "--json").out)
    )
    for report in reports(*sides, "--with-text"):
        assert all(each in report for each in ("Question 2?", "old says C", "new says I", "Question 5?"))
    case = diff(*sides, with_text=True).runs[0].cases[0]
    assert case[-4:] == ("Question 2?", "yes", "old says C", "new says I")


def test_hostile_text_stays_text(log, reports):
    old, new = (
        log(name, scores, lambda n: f"{HOSTILE}{n}", model=HOSTILE)
        for name, scores in (("a", "CC"), ("b", "CI"))
    )
    text, markdown, junit = reports(old, new, "--with-text", "--max-drop=0")
    assert "\x1b" not in text and not any(line.lstrip().startswith("::") for line in text.splitlines())
    html = MarkdownIt().enable("table").render(markdown)
    assert "<img" not in html and "<a " not in html and html.count("</details>") == html.count("<details>")
    assert "@everyone" in "".join(ElementTree.fromstring(junit).itertext())


def test_a_metric_that_was_not_checked_is_said_so(log, reports):
    sides = [
        log(name, "CCIC", metrics=[entry("own", figure)]) for name, figure in (("a", 0.25), ("b", 0.125))
    ]
    for report in reports(*sides):
        assert "NOT CHECKED" in report and "as recorded" in report


def test_no_table_says_only_that_there_is_nothing_to_do(log, reports):
    markdown = reports(log("old", "CCICCC"), log("new", "CCICCC"), "--require-no-significant-drop")[1]
    assert markdown.partition("<details>")[0].count("###") == 1
    assert "**Met:** `require_no_significant_drop`" in markdown


def test_a_comment_on_many_tasks_fits_a_screen(tmp_path, reports):
    rng = Random(0)
    tasks = {f"task_{number}": sums(rng, 30) for number in range(30)}
    board = write_board(tmp_path, {"a/old": 0.9, "a/new": 0.5}, tasks, {"all": list(tasks)})
    text, markdown, _ = reports(board / "old", board / "new", "--require-no-significant-drop", "--max-drop=0")
    shown, _, folded = markdown.partition("<details>")
    assert len(shown.splitlines()) < 36 and len(text.splitlines()) < 70
    assert "`a/old` → `a/new`" in shown and "and 19 more metrics" in shown and "regressed" in folded
    assert "| `all` | `acc,none` |" in shown
    assert "not judged" in reports(board / "old", board / "new", "--metric=all/*")[0]
    assert (
        not diff(board / "old", board / "new", lower_is_better=["acc,none"]).runs[0].metrics[0].is_significant
    )


def test_notes_say_how_each_metric_was_judged():
    def topic(numbers):
        return made(
            {"topic": Scored(numbers, None, {"clusters": [0, 0, 1, 1, 2, 2]})}, name="b", prompt=numbers
        )

    kept, gone = made("11111-", name="a"), made("11", name="gone")
    old = grouped(kept, gone, outside=[topic("110011"), made("1", name="c")])
    new = grouped(made("1-111-", name="a"), outside=[topic("110001"), made("1", name="c")])
    side = verify(ROOT / "examples/inspect")
    result = DiffResult("", True, 0, (), side, side, tuple(compare(old, new).runs), (), 0.05)
    text = "\n".join(text_lines(result, colour=False))
    for words in (
        "a/acc: unscored attempts of 1 sample count at their worst; as scored, it is 1",
        "1 sample without a value in both runs left out",
        "b/topic: tested as 3 clusters",
        "b/topic: no direction is known",
        "c/acc: 1 case is too few",
        "dropped gone",
        "changed for all of the shared samples",
        "acc is unscored",
    ):
        assert words in text


def test_harbor_jobs_of_different_models(tmp_path, reports):
    def job(model, rewards):
        trials = [
            Trial(f"{dataset}-{number}", {"reward": reward}, model=model, dataset=dataset)
            for dataset in ("easy", "hard")
            for number, reward in enumerate(rewards if dataset == "hard" else [1] * 8)
        ]
        return write_job(Job(Random(model)).files(trials), tmp_path / model)

    sides = job("first", [1] * 8), job("second", [0] * 8)
    gates = diff(*sides, require_no_significant_drop=True).gates
    assert [(gate.job, gate.met) for gate in gates] == [
        ("solver__second__easy", True),
        ("solver__second__hard", False),
    ]
    assert "Models: solver__first → solver__second" in reports(*sides)[0]


def test_a_significant_drop_is_told_in_words_and_its_chances_are_named(log, reports):
    old, new = log("old", "C" * 8), log("new", "I" * 8)
    for report in reports(old, new, "--require-no-significant-drop"):
        assert "went from 1 to 0, beyond chance (adjusted p 0.003906, alpha 0.05)" in report
    assert (
        "no metric is worse beyond chance (adjusted p 1"
        in reports(old, old, "--require-no-significant-drop")[2]
    )


def test_other_questions_under_the_same_ids_are_explained(log, reports):
    old, new = log("old", "CI"), log("new", "CI", text=lambda number: f"Riddle {number}?")
    assert all("other ones under the same IDs, such as 1" in report for report in reports(old, new))
    assert "same IDs" not in reports(old, log("longer", "CIC"))[0]


def test_the_side_that_is_not_verified_comes_before_the_warnings_of_the_other(log, command, tmp_path):
    ran = command("diff", log("old", "CI", metrics=[entry("own_code", 0.3)]), tmp_path / "absent")
    assert ran.err.index("In new") < ran.err.index("In old")


@pytest.mark.parametrize(("count", "is_said"), [(3, True), (40, False)])
def test_the_first_line_says_when_the_gate_could_not_have_failed(log, command, count, is_said):
    old, new = log("old", "C" * count), log("new", "II" + "C" * (count - 2))
    first = command("diff", old, new, "--require-no-significant-drop").out.splitlines()[0]
    assert (first[:4], first.endswith("too few samples to show a drop")) == ("PASS", is_said)
    assert "too few" not in command("diff", old, new, "--max-drop", 1).out.splitlines()[0]


def test_the_outcome_counts_unscored_attempts(log):
    result = diff(log("old", "CI"), log("new", "CI"))
    assert "UNSCORED" not in outcome(result)
    partly = replace(result.new, runs=(result.new.runs[0]._replace(unscored=1),))
    assert outcome(replace(result, new=partly)).endswith("; 1 attempt UNSCORED in new")


@pytest.mark.parametrize(("name", "rows"), [("task with b", 0), ("other with b", 1)])
def test_a_name_that_changed_only_with_the_model_is_no_difference(log, name, rows):
    result = diff(log("old", "CI", model="m1"), log("new", "CI", model="b"))
    renamed = result.runs[0]._replace(old_name="task with m1", name=name)
    assert len(changes_grid(replace(result, runs=(renamed,))).rows) == rows
