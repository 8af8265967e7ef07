"""`table()`, from evidence to cells, ranks and marks."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from large_fixtures.boards import lines_of
from large_fixtures.inspect_logs import write_log
from large_fixtures.lm_eval_runs import samples_name
from stream_verify import table, verify
from stream_verify._engine.table import api, gathering
from stream_verify._runs.significance import share_interval
from tests.engine.table.boards import edit, lines, questions, three_models, write
from tests.evidence import ROOT

SCHEMA = json.loads((ROOT / "stream_verify/table.schema.json").read_text())


@pytest.fixture
def store(tmp_path):
    return three_models(tmp_path / "store")


def made(*roots, **options):
    result = table(roots, **options)
    jsonschema.validate(json.loads(json.dumps(result.to_dict(), allow_nan=False)), SCHEMA)
    return result


def ranking(result):
    return [(model.name.removeprefix("acme/"), model.rank) for model in result.models]


def said(result, code):
    return "\n".join(finding.message for finding in result.findings if finding.code == code)


def test_figures_intervals_and_ranks(store):
    result = made(store)
    assert (result.ok, result.findings) == (True, ())
    assert ranking(result) == [("large", 1), ("medium", 2), ("small", 3)]
    assert [result.cell(model.name, "add").rank for model in result.models] == [1, 1, 3]
    figure = result.cell("acme/medium", "add").runs[0].figure
    assert (figure.metric, figure.value, figure.cases) == ("acc,none", 0.75, 40)
    assert figure.interval == share_interval(30, 40)
    best = result.models[0]
    assert (best.average, best.cases) == (pytest.approx(0.85), 80)
    assert 0.73 < best.interval[0] < 0.85 < best.interval[1] < 0.93


def test_workers_and_overlapping_roots_change_nothing(store):
    with ThreadPoolExecutor(2) as executor:
        assert made(store, store / "small", executor=executor).to_dict() == made(store).to_dict()
    assert made(store, jobs=2).to_dict() == made(store).to_dict()


def test_cases_pair_by_question_whatever_their_ids(store):
    shuffled = lines("add", 32)
    random.Random(1).shuffle(shuffled)
    write(store / "twin", "acme/twin", add=[line | {"doc_id": at} for at, line in enumerate(shuffled)])
    write(store / "weaker", "acme/weaker", add=20)
    result = made(store / "twin", store / "weaker")
    # Twelve cases fell and none rose. Paired by ID, the two would not differ beyond chance.
    assert (ranking(result), result.cell("acme/weaker", "add").marks) == ([("twin", 1), ("weaker", 2)], ())


def test_a_missing_task_is_marked_and_not_averaged_away(store):
    write(store / "picky", "acme/picky", add=40, rare=40)
    result = made(store)
    assert (ranking(result)[-1], result.models[-1].average) == (("picky", None), None)
    assert result.cell("acme/picky", "sub").marks == ("missing",)
    assert result.models[0].average == pytest.approx(0.85)
    assert '"rare": fewer than half' in said(result, "NOT_AVERAGED")
    assert result.cell("acme/picky", "rare").rank is None


def test_evidence_that_is_not_verified_fails_and_the_rest_is_shown(store):
    edit(store / "large", lambda results: results["results"]["add"].update({"acc,none": 0.99}))
    result = made(store)
    assert (result.exit_code, result.verified, ranking(result)) == (2, False, [("medium", 1), ("small", 2)])
    assert (result.findings[0].code, "large" in result.findings[0].file) == ("METRIC_MISMATCH", True)


@pytest.mark.parametrize("allow_unchecked", [False, True])
def test_a_figure_that_was_only_recorded_is_shown_as_unchecked(store, allow_unchecked):
    for task in ("add", "sub"):
        (store / "large" / samples_name(task)).unlink()
    result = made(store, allow_unchecked=allow_unchecked)
    cell = result.cell("acme/large", "add")
    assert (result.ok, cell.marks, cell.rank, cell.value) == (allow_unchecked, ("unchecked",), None, None)
    assert cell.runs[0].figure[1:3] == (0.8, False)


def test_several_runs_are_all_shown_and_count_as_their_mean(store):
    write(store / "small-lucky", "acme/small", add=36)
    cell = made(store).cell("acme/small", "add")
    assert [run.figure.value for run in cell.runs] == [0.9, 0.25]
    assert (cell.value, cell.rank, cell.marks) == (pytest.approx(0.575), 3, ("several_runs",))


def test_other_questions_earn_no_rank(store):
    write(store / "easy", "acme/easy", add=lines("other", 8, count=8), sub=40)
    result = made(store)
    assert (result.cell("acme/easy", "add").marks, ranking(result)[-1]) == (
        ("other_questions",),
        ("easy", None),
    )
    assert "8 cases, not 40" in said(result, "NOT_COMPARABLE")
    assert result.cell("acme/large", "add").rank == 1


@pytest.mark.parametrize(
    ("setting", "mark", "rank", "says"),
    [
        ({"num_fewshot": 3}, "other_settings", 1, "num_fewshot 3"),
        (
            {"metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": False}]},
            "other_grader",
            None,
            '"lower"',
        ),
    ],
)
def test_other_settings_are_named(store, setting, mark, rank, says):
    edit(store / "large", lambda results: results["configs"]["add"].update(setting))
    result = made(store)
    assert result.cell("acme/large", "add")[-2:] == (rank, (mark,))
    assert says in said(result, "NOT_COMPARABLE")


def test_a_copy_has_the_same_responses_and_not_only_the_same_scores(store):
    write(store / "equal", "acme/equal", add=32, sub=36)
    assert made(store).findings == ()
    edit(
        shutil.copytree(store / "large", store / "mine"), lambda results: results.update(model_name="me/mine")
    )
    result = made(store)
    assert said(result, "RUN_COPIED").startswith('"acme/large", "me/mine" on "add", "sub": gave')
    assert {model.name for model in result.models if "copy" in model.marks} == {"acme/large", "me/mine"}


def test_a_model_that_always_gives_one_answer(store):
    write(store / "lazy", "acme/lazy", add=list(lines_of(questions("add"), [1] * 40, random.Random(1))))
    result = made(store)
    assert [cell[:2] for cell in result.cells if "same_answer" in cell.marks] == [("acme/lazy", "add")]


def test_a_group_is_ranked_on_its_tasks_and_counts_once(tmp_path):
    groups = {"inner": ["a", "b"], "outer": ["inner", "c"]}
    write(tmp_path / "old", "acme/old", groups, a=20, b=20, c=lines("c", 5, count=20), alone=10)
    write(tmp_path / "new", "acme/new", groups, a=24, b=24, c=lines("c", 8, count=20), alone=10)
    result = made(tmp_path)
    assert [(task.name, task.group) for task in result.tasks if task.in_average] == [
        ("alone", None),
        ("outer", None),
    ]
    assert [result.cell("acme/old", task).rank for task in ("a", "b", "c", "inner", "outer")] == [
        1,
        1,
        1,
        2,
        2,
    ]
    figure = result.cell("acme/new", "outer").runs[0].figure
    assert (figure.value, figure.cases) == (pytest.approx(0.56), 100)
    assert figure.interval[0] < 0.56 < figure.interval[1]
    assert result.models[0].average == pytest.approx((0.56 + 0.25) / 2)


def with_values(task, right, **metrics):
    return [
        line | {"metrics": [*line["metrics"], *metrics], **{name: of(at) for name, of in metrics.items()}}
        for at, line in enumerate(lines(task, right))
    ]


def test_another_metric_and_its_direction(tmp_path):
    write(tmp_path / "a", "acme/a", add=with_values("add", 30, loss=lambda at: 3.0 + at % 3), sub=20)
    write(tmp_path / "b", "acme/b", add=with_values("add", 10, loss=lambda at: 2.0 + at % 2), sub=20)
    result = made(tmp_path, metric="loss", lower_is_better=["loss*"])
    assert [result.cell(model, "add")[3:5] for model in ("acme/a", "acme/b")] == [(3.975, 2), (2.5, 1)]
    assert '"sub" have no metric' in said(result, "OTHER_METRIC")
    assert '"add": the metric is on another scale' in said(result, "NOT_AVERAGED")
    with pytest.raises(ValueError, match='they have "acc,none", "loss,none"'):
        table(tmp_path, metric="los")


def test_every_format_goes_through_the_same_table(tmp_path):
    roots = [write_log(tmp_path / "run.eval", 20), ROOT / "examples/suite", ROOT / "examples/evaluation"]
    result = made(*roots)
    scores = [run.score for root in roots for run in verify(root).runs]
    assert sorted(run.figure.value for cell in result.cells for run in cell.runs) == pytest.approx(
        sorted(scores)
    )


def test_claims(store, tmp_path):
    claims = tmp_path / "claims.csv"
    claims.write_text("model,add,sub,average\nlarge,80,90,85\nmedium,75,80,77.5\n")
    assert [claim.status for claim in made(store, claims=claims).claims] == ["agrees"] * 6
    claims.write_text("model,add,sub,average\nOurs,80,90,86\nrival,1,1,1\n")
    result = made(store, claims=claims, aliases={"Ours": "acme/large"}, ignore="rival")
    assert (result.exit_code, result.verified, result.claims[2][-2:]) == (
        2,
        True,
        ("wrong", pytest.approx(85)),
    )
    claims.write_bytes(b"model,add\n\xff,1")
    assert made(store, claims=claims).findings[0].code == "CLAIM_UNREADABLE"


@pytest.mark.parametrize(
    ("module", "limit", "what"),
    [(api, "MOST_RUNS", "runs"), (gathering, "MOST_RUNS", "runs"), (gathering, "MOST_MODELS", "models")],
)
def test_limits(store, monkeypatch, module, limit, what):
    monkeypatch.setattr(module, limit, 2)
    assert f"at most 2 {what}" in said(made(store), "LIMIT_EXCEEDED")


def test_no_evidence_is_no_pass(tmp_path):
    assert (made(tmp_path).exit_code, made(tmp_path / "absent").exit_code) == (2, 2)


@pytest.mark.parametrize(
    "arguments",
    [{"roots": []}, {"roots": 1}, {"ignore": "x"}, {"aliases": ["a"]}, {"claims": "absent.csv"}, {"jobs": 0}],
)
def test_a_bad_argument_raises(arguments):
    with pytest.raises(ValueError):
        table(**{"roots": ROOT / "examples/board", **arguments})
