"""What the reports say of runs, where a stranger could misread them."""

import json
from dataclasses import replace

import pytest

from stream_verify import table, verify
from stream_verify._policy.pins import _toml
from stream_verify._reports.codes import CODES
from stream_verify._reports.runs import run_grids
from stream_verify._reports.table import markdown_lines, text_lines
from tests.engine.table import boards
from tests.formats.inspect.logs import entry, make_log


@pytest.fixture
def unchecked(tmp_path):
    """A log with one metric that is recomputed, and one that is not."""
    document = make_log([["C"], ["I"]], [entry("accuracy", 0.5), entry("own_code", 0.3)], reduced=[1, 0])
    (tmp_path / "log.json").write_text(json.dumps(document))
    return tmp_path / "log.json"


def test_every_run_has_its_share_of_the_failed_cases(command, tmp_path):
    boards.write(tmp_path / "m", "acme/m", add=10, mul=10, sub=10)
    rows = [line.split() for line in command("verify", tmp_path / "m").out.splitlines()]
    assert [row[0] for row in rows if row[-1:] == ["failed"]] == ["add"] * 4 + ["mul"] * 4 + ["sub"] * 4


def test_the_reason_for_not_checking_stands_last(command, unchecked):
    lines = command("verify", unchecked).out.splitlines()
    header = next(line for line in lines if line.startswith("  metric"))
    assert header.endswith("why not checked")
    assert header.index("standard error") < 60


def test_a_batch_names_a_lone_file_once(command, unchecked):
    (line,) = (line for line in command("batch", unchecked.parent).out.splitlines() if "own_code" in line)
    assert line.startswith(f"  - {unchecked} /results")


def test_a_table_says_what_the_warning_about_a_handoff_means(unchecked):
    result = table(unchecked)
    for lines in (text_lines(result, False), markdown_lines(result)):
        assert CODES["METRIC_NOT_CHECKED"].meaning[-30:] in "\n".join(lines)


def test_a_score_is_named_where_several_metrics_could_be_it(unchecked):
    result = verify(unchecked)
    assert "by metric" not in next(run_grids(result)).columns  # The outcome of a lone run names it.
    runs = next(run_grids(replace(result, runs=result.runs * 2)))
    assert runs.rows[0][runs.columns.index("by metric")] == result.runs[0].score_metric


def test_a_policy_spells_common_characters_as_people_do():
    assert _toml('a\n\t"\\é') == r'"a\n\t\"\\\U000000e9"'


def test_a_run_that_the_policy_names_and_the_evidence_lacks(command, unchecked, tmp_path_factory):
    policy = tmp_path_factory.mktemp("rules") / "policy.toml"
    policy.write_text('version = 1\n[inspect.runs."other"]\nmin_cases = 1\n')
    ran = command("verify", unchecked, "--policy", policy)
    assert "unmet job_present (other): the policy has a section for this run, and the evidence" in ran.out
