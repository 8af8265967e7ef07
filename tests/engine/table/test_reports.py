"""The command, and its text, JSON, CSV, Markdown and HTML."""

import csv
import io
import sys

import pytest

from large_fixtures.lm_eval_runs import samples_name
from stream_verify import table
from stream_verify._cli import terminal
from stream_verify._reports.html import page
from stream_verify._reports.html.plot import Plot, Row
from tests.conftest import process
from tests.engine.table.boards import edit, three_models, write
from tests.evidence import ROOT


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return three_models(tmp_path / "store")


@pytest.fixture
def mixed_store(store):
    """With a model that lacks a task, one that cannot be checked, and one that was run twice."""
    write(store / "picky", "acme/picky", add=40)
    write(store / "again", "acme/small", add=20)
    (write(store / "bare", "acme/bare", add=37) / samples_name("add")).unlink()
    return store


def test_text(command, store):
    ran = command("table", store, "--jobs=1")
    assert ran.out.startswith("PASS 3 handoffs verified; 3 models on 2 tasks\n")
    assert "acme/medium  #1  0.7500 [0.585, 0.868] n=40" in ran.out


def test_text_marks_what_is_not_a_plain_figure(command, mixed_store):
    ran = command("table", mixed_store, "--jobs=1")
    assert ran.out.startswith("FAIL 1 of 6 handoffs not verified; 5 models on 2 tasks\n")
    assert all(
        words in ran.out for words in ("missing", "(0.9250 recorded)", "several runs", "NOTHING_CHECKED")
    )


def test_a_setting_that_was_meant_to_differ_and_does_not_is_shown(command, store):
    for folder in store.iterdir():
        edit(folder, lambda results: [config.update(num_fewshot=5) for config in results["configs"].values()])
    assert "The same in every run: num_fewshot 5." in command("table", store, "--jobs=1").out
    assert "num_fewshot 5" in command("table", store, "--jobs=1", "--markdown").out
    edit(store / "small", lambda results: results["configs"]["add"].update(num_fewshot=0))
    out = command("table", store, "--jobs=1").out
    assert ("The same in every run" in out, "num_fewshot 0, not 5" in out) == (False, True)


def test_many_tasks_are_cut_into_blocks_that_fit(command, tmp_path):
    write(tmp_path / "a", "a", **{f"task_{number}": 20 for number in range(9)})
    out = command("table", tmp_path, "--jobs=1").out
    assert max(len(line) for line in out.splitlines() if line.startswith(" ")) <= 122
    assert out.count("n=40") == 9


def test_json_is_the_library_s_result(command, store):
    assert command("table", store, "--json", "--jobs=1").json == table(store).to_dict()


def test_csv_is_long_and_goes_to_a_file_or_is_printed(command, mixed_store, tmp_path):
    ran = command("table", mixed_store, "--jobs=1", "--csv")
    command("table", mixed_store, "--jobs=1", "--csv", "out.csv")
    assert (tmp_path / "out.csv").read_text() == ran.out
    assert (ran.exit_code, ran.err[:4]) == (2, "FAIL")
    rows = [
        (row["model"], row["task"], row["value"], row["recorded"], row["marks"])
        for row in csv.DictReader(io.StringIO(ran.out))
    ]
    assert len(rows) == 11
    assert {
        ("acme/small", "add", "0.25", "", "several_runs"),
        ("acme/small", "add", "0.5", "", "several_runs"),
        ("acme/bare", "add", "", "0.925", "unchecked"),
        ("acme/picky", "sub", "", "", "missing"),
    } <= set(rows)


@pytest.mark.parametrize("kind", ["markdown", "csv"])
def test_what_it_writes_passes_as_claims_until_it_is_edited(command, store, tmp_path, kind):
    write(store / "picky", "acme/picky", add=40, rare=3)
    published = tmp_path / f"table.{kind}"
    published.write_text(command("table", store, "--jobs=1", f"--{kind}").out, encoding="utf-8")
    result = table(store, claims=published)
    assert (result.ok, sum(claim.status == "agrees" for claim in result.claims) >= 8) == (True, True)
    published.write_text(published.read_text(encoding="utf-8").replace("0.75", "0.79"), encoding="utf-8")
    assert not table(store, claims=published).ok


def test_names_stay_text_in_every_output(command, tmp_path):
    write(tmp_path / "a", "=1+1|<b>`\n::error::x", **{"<i>": 20})
    for flags in ([], ["--markdown"], ["--csv"]):
        out = command("table", tmp_path, "--jobs=1", *flags).out
        assert not any(
            line.lstrip().startswith(("::", "=", '"='))
            for line in out.splitlines()
            if flags or "#1" not in line
        )
    assert "<b>" not in command("table", tmp_path, "--jobs=1", "--markdown").out


@pytest.mark.parametrize(
    "flags",
    [
        ["--json", "--csv"],
        ["--csv", "root.zip"],
        ["--ignore=x"],
        ["--claims=c.csv", "--alias=x"],
        ["--claims=c.csv", "--html=c.csv"],
    ],
)
def test_wrong_usage(command, store, tmp_path, flags):
    (tmp_path / "c.csv").write_text("model,add\nlarge,80")
    ran = command("table", store, *flags)
    assert (ran.exit_code, "USAGE" in ran.out + ran.err) == (2, True)
    assert (tmp_path / "c.csv").read_text() == "model,add\nlarge,80"


def test_progress_shows_on_a_terminal(command, store, monkeypatch):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(terminal, "is_terminal", lambda stream: stream is sys.stderr)
    assert "1 of 3 handoffs" in command("table", store, "--jobs=1").err


@pytest.fixture
def html(command, tmp_path):
    def html(*arguments):
        ran = command(*arguments, "--jobs=1", "--html", tmp_path / "page.html")
        text = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert "INTERNAL_ERROR" not in ran.out + ran.err
        assert page.shows_pass(text[:200]) == (ran.exit_code == 0)
        return text

    return html


def test_the_page_of_a_table_has_recomputed_figures_only(html, mixed_store, tmp_path):
    (tmp_path / "c.csv").write_text("model,add\n<large>,81\nmedium,75")
    text = html("table", mixed_store, "--claims=c.csv")
    assert all(words in text for words in ("0.7500", "unchecked", "&lt;large&gt;", "✗ wrong", "✓ right"))
    assert ("0.925" in text, "<large>" in text) == (False, False)


@pytest.mark.parametrize("command_name", ["table", "verify", "diff"])
def test_a_page_has_questions_only_when_asked(html, store, command_name):
    paths = [store / "large", store / "small"][command_name != "diff" :]
    assert "What is " not in html(command_name, *paths)
    assert "What is " in html(command_name, *paths, "--with-text")


def test_the_page_of_one_run_has_the_table_s_intervals(html, store, tmp_path):
    assert "[0.585, 0.868] n=40" in html("verify", store / "medium", "--min-score=0.9")
    assert "n=80" in html("verify", write(tmp_path / "grouped", "m", {"all": ["a", "b"]}, a=10, b=20))


def test_the_page_of_a_diff(html, store):
    edit(store / "small", lambda results: results["configs"]["add"].update(num_fewshot=3))
    text = html("diff", store / "large", store / "small", "--require-no-significant-drop")
    assert all(words in text for words in ("num_fewshot", "-0.5500", "worse beyond chance", "✗ unmet"))


@pytest.mark.parametrize("example", ["suite", "comparison", "inspect", "lm-eval", "absent"])
def test_every_example_has_a_page(html, example):
    path = ROOT / "examples" / example
    for arguments in (("verify", path), ("table", path), ("diff", path, path)):
        assert html(*arguments).rstrip().endswith("</html>")


@pytest.mark.parametrize("mistake", ["--no-such-flag", "--metric=absent"])
def test_an_earlier_pass_does_not_outlive_a_failure(command, store, tmp_path, mistake):
    reports = ("--html", "page.html", "--markdown", "table.md", "--csv", "table.csv")
    assert command("table", store, "--jobs=1", *reports).exit_code == 0
    assert command("table", store, "--jobs=1", *reports, mistake).exit_code == 2
    texts = [(tmp_path / name).read_text(encoding="utf-8") for name in reports[1::2]]
    assert not any("PASS" in text or "acme/" in text for text in texts)


def test_a_long_list_of_cases_is_cut_and_says_so(html, store, monkeypatch):
    monkeypatch.setattr(page, "MOST_CASES", 4)
    assert "14 more are left out" in html("table", store)


@pytest.mark.parametrize(
    "points", [[0.31, 0.77], [0.5], [0.0], [-3.0], [12345.6, 12345.7], [-1e308, 1e308], [1e20], []]
)
def test_an_axis_covers_its_points(points):
    plot = Plot([Row("", "", "", point) for point in points])
    assert 2 <= len(plot.ticks) <= 8
    assert all(0 <= float(plot.x(point)[:-1]) <= 100 for point in points)


def test_the_command_as_users_run_it():
    assert (
        process("table", ROOT / "examples/board", "--claims", ROOT / "examples/board/README.md").exit_code
        == 0
    )
