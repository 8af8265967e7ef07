"""Kinds of runs that any format can have, made with the builder alone."""

import statistics
from dataclasses import replace

import pytest

from stream_verify._core.case_values import RunningSums
from stream_verify._core.facts import Facts
from stream_verify._core.runs import AGREES, NOT_CHECKED, MetricFacts
from stream_verify._engine.table.figures import recomputed_figures
from stream_verify._engine.table.grid import grid_of
from stream_verify._engine.table.result import TableResult
from stream_verify._engine.table.summary import summarise
from stream_verify._reports import table
from stream_verify._runs.builder import RunBuilder, question_digest, text_digest
from stream_verify._runs.judging import group_run, named_run


def run(model, values, task="t", figure=None, direction="higher", responses=(), valid=True, **how):
    """A value of None is an unscored case."""
    builder = RunBuilder()
    builder.add_attempts(
        list(range(len(values))),
        questions=b"".join(question_digest(b"%d" % case) for case in range(len(values))),
        responses=b"".join(text_digest(text.encode()) for text in responses),
    )
    scored = {row: float(value) for row, value in enumerate(values) if value is not None}
    figure = statistics.fmean(scored.values()) if figure is None else figure
    own = builder.values("m", list(scored), list(scored.values()), **how)
    metric = MetricFacts("m", figure, figure, AGREES, direction=direction, values=own)
    return builder.finish([metric], valid=valid, **identity(model, task))


def identity(model, task):
    return {
        "name": task,
        "task": task,
        "candidate": model,
        "created_at": None,
        "grader": None,
        "dataset": None,
    }


def grid(*handoffs):
    runs = {}
    for each in handoffs:
        for summary in summarise((), Facts("any", each if isinstance(each, tuple) else (each,))):
            runs.setdefault((summary.model, summary.task), []).append(("path", summary))
    return grid_of(runs)


def ranks(*runs):
    return {model.name: model.rank for model in grid(*runs).models}


def text_of(made):
    result = TableResult("", True, 0, tuple(made.findings), made.models, made.tasks, _cells=made.cells)
    return "\n".join(table.text_lines(result, False))


def test_errors_in_place_of_wrong_answers_earn_no_rank():
    made = grid(run("honest", [1] * 30 + [0] * 10), run("errored", [1] * 15 + [None] * 25))
    assert [(model.name, model.rank) for model in made.models] == [("honest", 1), ("errored", 2)]
    assert made.cells["errored", "t"][-3:] == (1.0, 2, ("unscored",))
    assert "25 unscored, at worst 0.3750" in text_of(made)


def test_where_lower_is_better_an_unscored_case_counts_as_one():
    honest, errored = [0] * 30 + [1] * 10, [0] * 15 + [None] * 25
    assert ranks(run("a", honest, direction="lower"), run("b", errored, direction="lower")) == {
        "a": 1,
        "b": 2,
    }


def test_clusters_count_as_one_case_each():
    better, worse = [1] * 40, [0] * 20 + [1] * 20
    assert ranks(run("a", better), run("b", worse)) == {"a": 1, "b": 2}
    clusters = [case // 10 for case in range(40)]
    assert ranks(run("a", better, clusters=clusters), run("b", worse, clusters=clusters)) == {"a": 1, "b": 1}


def ratio(sums):
    return sums[0] / sums[1]


def test_a_figure_of_running_sums_has_an_interval_and_a_rank():
    def summed(model, extra):
        cells = [
            float(x) for case in range(30) for x in (10 + case % 7 + extra * (1 + case % 2), 2 + case % 3)
        ]
        figure = sum(cells[::2]) / sum(cells[1::2])
        sums = RunningSums(2, cells, enumerate, ratio)
        return run(model, cells[::2], figure=figure, direction="lower", aggregate=None, sums=sums)

    made = grid(summed("b", 1), summed("a", 0))
    assert [(model.name, model.rank) for model in made.models] == [("a", 1), ("b", 2)]
    assert all(model.interval[0] < model.average < model.interval[1] for model in made.models)


@pytest.mark.parametrize(
    ("values", "how"),
    [
        ([1, 2, 5], {"aggregate": statistics.median, "figure": 2}),
        ([1, 0, 1], {"direction": None}),
        ([3, 4, None], {}),
        ([1e200, -1e200, 3], {}),
    ],
)
def test_a_figure_that_cannot_be_tested_has_no_rank_and_says_so(values, how):
    made = grid(run("a", values, **how), run("b", values, **how))
    assert [cell.rank for cell in made.cells.values()] == [None, None]
    assert "NOT_RANKED" in text_of(made)


def test_a_run_that_is_not_valid_has_no_rank():
    runs = run("a", [1, 0]), run("b", [1, 0]), run("c", [1, 1], valid=False)
    assert ranks(*runs) == {"a": 1, "b": 1, "c": None}


@pytest.mark.parametrize(
    ("values", "responses", "marks"),
    [
        ([1, 0, 1, 1], "ABAB", ("copy",)),
        ([1, 1, 1, 1], ["so 1", "so 2", "so 3", "so 4"], ("copy",)),
        ([1, 1, 1, 1], "ABAB", ()),
        ([1, 0, 1, 0], "AAAA", ("same_answer",)),
    ],
)
def test_responses_that_honest_models_share_are_no_copy(values, responses, marks):
    made = grid(run("a", values, responses=responses), run("b", values, responses=responses))
    assert made.cells["b", "t"].marks == marks


def group(model, name, figure, parts, members):
    metric = MetricFacts("m", figure, figure, AGREES, direction="higher", parts=parts)
    return group_run([metric], members, **identity(model, name))


def test_a_group_weighs_its_tasks_through_the_groups_between():
    tasks = [run("a", [1, 0] * 5, "x"), run("a", [1] * 10, "y"), run("a", [0] * 10, "z")]
    inner = group("a", "inner", 0.75, {"x": 1, "y": 1}, tasks[:2])
    runs = (group("a", "outer", 0.375, {"inner": 1, "z": 1}, tasks), inner, *tasks)
    assert summarise((), Facts("any", runs))[0].shares == {"x": 0.25, "y": 0.25, "z": 0.5}
    (figure,) = recomputed_figures(runs)["outer"]
    assert (figure.cases, figure.interval[0] < 0.375 < figure.interval[1]) == (30, True)


def test_the_interval_of_an_average_of_many_small_tasks_is_wide_enough_on_both_sides():
    (model,) = grid(tuple(run("a", [1] * 18 + [0] * 2, f"t{number}") for number in range(50))).models
    margin = 1.96 * (0.9 * 0.1 / 1000) ** 0.5
    assert model.interval[0] <= 0.9 - margin < 0.9 + margin <= model.interval[1] < 0.93


def test_a_group_without_its_weak_task_has_no_rank():
    def handoff(model, *names):
        tasks = [run(model, [name == "easy"] * 10, name) for name in names]
        return (group(model, "all", 1 / len(names), dict.fromkeys(names, 1), tasks), *tasks)

    made = grid(handoff("a", "easy", "hard"), handoff("b", "easy", "hard"), handoff("c", "easy"))
    assert [(model.name, model.rank) for model in made.models] == [("a", 1), ("b", 1), ("c", None)]
    assert 'the group differs in "hard"' in text_of(made)


def test_a_metric_with_no_figure_at_all_is_not_blank():
    empty = named_run([MetricFacts("m", "N/A", None, NOT_CHECKED)], **identity("a", "t"))
    assert "no figure" in text_of(grid(empty))
    assert recomputed_figures([empty]) == {"t": []}


@pytest.mark.parametrize(
    ("name", "most", "is_clipped"),
    [("f1,none", 1, True), ("mcc,none", 1, True), ("bleu,none", 100, True), ("ter,none", 100, False)],
)
def test_an_interval_stays_in_the_range_of_its_metric(name, most, is_clipped):
    cells = [cell for share in (1, 0.9, 0.95, 0.2) for cell in (share * most, 1)]
    sums = RunningSums(2, cells, enumerate, ratio)
    made = run("a", cells[::2], aggregate=None, sums=sums)
    (figure,) = recomputed_figures([replace(made, metrics=(made.metrics[0]._replace(name=name),))])["t"]
    assert figure.interval[1] == most if is_clipped else figure.interval[1] > most


def test_a_figure_has_the_spreads_that_were_only_recorded():
    made = run("a", [1, 0, 1])
    spreads = (
        MetricFacts("bootstrap", 0.3, None, NOT_CHECKED, is_quality=False),
        MetricFacts("stderr", 0.4, 0.4, AGREES, is_quality=False),
    )
    (summary,) = summarise((), Facts("any", (replace(made, metrics=(*made.metrics, *spreads)),)))
    assert summary.figure.unchecked_spreads == (0.3,)
