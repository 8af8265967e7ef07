"""What the real lm-eval writes verifies with its own values, and fails once one thing is changed.

`-k seed0` is a quick subset that still has every kind of task.
"""

import json
import random

import pytest

from tests.apart.lm_eval_producer import PIECES, SHIPPED, produce
from tests.formats.lm_eval.runs import verdict_on

WORDS = ["red", "café", "東京", "stone wall", "owl", "2", "harbour", 'a "b"\u2028']
CHOICE = {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "gold"}
TEXT = {"output_type": "generate_until", "doc_to_target": "word"}
BOOTSTRAPPED = {"f1", "mcc", "perplexity", "bleu", "chrf", "chrf++"}
OWN_CODE = {"function", "instructions"}  # the tasks whose lines cannot be scored again


def random_documents(rng, choice_count):
    for number in range(rng.randint(8, 30)):
        choices, gold = rng.sample(WORDS, choice_count), rng.randrange(choice_count)
        question = f"{number}: {' '.join(rng.choices(WORDS, k=5))}"
        yield {
            "question": question,
            "choices": choices,
            "weight": rng.choice([1.0, 1e-7, 2.5e16]),
            "gold": gold,
            "golds": sorted({gold, 0}),
            "or_negative": gold - 1,
            "word": choices[gold],
            "aliases": rng.sample(PIECES, 6),
            "text": " ".join(rng.sample(PIECES, 9)),
            "sentence": f"{number} says _ is tall.",
            "option1": "an oak",
            "option2": "an elm",
            "answer": rng.choice("12"),
        }


def random_tasks(rng):
    """One task of each kind, with its documents."""

    def metrics(*entries):
        return {"metric_list": [{"metric": each} if type(each) is str else each for each in entries]}

    def function(metric, aggregation):
        return metrics({"metric": metric, "aggregation": aggregation, "higher_is_better": True})

    def ignoring(*options):
        return {name: rng.random() < 0.6 for name in options} | {
            "regexes_to_ignore": rng.sample([r"\s", "^R", r"\.$"], 2)
        }

    def filters(**lists):
        steps = {
            name: [{"function": s} if type(s) is str else s for s in (*each, "take_first")]
            for name, each in lists.items()
        }
        return {"filter_list": [{"name": name, "filter": each} for name, each in steps.items()]}

    def shipped(file):
        return {
            "include": str(SHIPPED / file),
            "tag": [],
            "dataset_name": None,
            "num_fewshot": 0,
        } | dict.fromkeys(("training_split", "validation_split", "fewshot_split"))

    others = rng.sample(["acc_norm", "acc_bytes", "exact_match", "acc_mutual_info"], 2)
    # lm-eval itself fails on a list of answers with `acc_mutual_info`.
    target = rng.choice(["gold", "word", "gold" if "acc_mutual_info" in others else "golds"])
    matching = metrics(
        {"metric": "exact_match", **ignoring("ignore_case", "ignore_punctuation", "ignore_numbers")}
    )
    by_choice = {
        "function": "multi_choice_regex",
        "regex_pattern": r"(\([A-Z]\))",
        "group_select": rng.choice([0, -1]),
    }
    steps = filters(
        vote=[{"function": "take_first_k", "k": 3}, "remove_whitespace", "lowercase", "majority_vote"],
        mapped=["uppercase", {"function": "map", "mapping_dict": {"OWL": "red"}, "default_value": "owl"}],
        letter=[by_choice | ignoring("ignore_case", "ignore_punctuation")],
        pattern=[
            {"function": "regex", "regex_pattern": r"(\d)|\b(\w+)$", "group_select": rng.choice([0, -1])}
        ],
    )
    rolling = {"output_type": "loglikelihood_rolling", "doc_to_text": "", "doc_to_target": "question"}
    settings = {
        "choice": CHOICE | metrics("acc", *others) | {"doc_to_target": target},
        "negative": CHOICE
        | metrics("acc", "mcc", "exact_match", "brier_score")
        | {"doc_to_target": "or_negative"},
        "binary": CHOICE | metrics("acc", "f1", "mcc", "brier_score"),
        "weighted": CHOICE | function("f1", "!function weighted_f1_score"),
        "cloze": metrics("acc", "perplexity") | {"output_type": "loglikelihood", "doc_to_target": "word"},
        "rolling": rolling | metrics("word_perplexity", "byte_perplexity", "bits_per_byte"),
        "filtered": TEXT | matching | steps | {"repeats": 4},
        "aliases": TEXT | matching | {"doc_to_target": "aliases"},
        "translation": TEXT | metrics("bleu", "chrf", "chrf++") | {"doc_to_target": "text"},
        "function": TEXT | function("!function solved", "mean"),
        "instructions": TEXT
        | function("followed", "!function agg_inst_level_acc")
        | {"process_results": "!function instructions"},
    }
    settings = {name: {"doc_to_text": "{{question}}"} | each for name, each in settings.items()}
    settings |= {"gsm": shipped("gsm8k/gsm8k.yaml"), "wino": shipped("winogrande/default.yaml")}
    return {
        name: (list(random_documents(rng, 2 if name == "binary" else 4)), each)
        for name, each in settings.items()
    }


@pytest.fixture(scope="module", params=range(8), ids="seed{}".format)
def report(request, tmp_path_factory):
    rng = random.Random(request.param)

    def group(*members):
        return {
            "task": members,
            "aggregate_metric_list": [{"metric": "acc", "weight_by_size": rng.random() < 0.5}],
        }

    groups = {
        "one": group("choice", "binary"),
        "two": group("binary", "wino"),
        "top": group("one", "two", "cloze"),
    }
    limit = rng.choice([None, None, 6, 0.7]) if request.param else None
    return produce(tmp_path_factory.mktemp("run"), random_tasks(rng), groups, limit=limit)


def claims(report):
    rows = json.loads(report.read_text("utf-8"))["results"]
    return {
        (name, key): value
        for name, row in rows.items()
        for key, value in row.items()
        if "," in key and value != "N/A"
    }


def errors_with(file, content, report):
    original = file.read_bytes()
    file.write_bytes(content)
    try:
        return verdict_on(report).errors
    finally:
        file.write_bytes(original)


def is_bootstrapped(key):
    return key.partition("_stderr,")[0] in BOOTSTRAPPED


@pytest.mark.parametrize("as_returned", [False, True])
def test_it_verifies_with_the_producers_values(report, as_returned):
    found = verdict_on(report.parent.with_name("returned.json") if as_returned else report)
    assert {name for name, run in found.runs.items() if run.scores_unchecked} == OWN_CODE
    assert found.errors == []
    assert set(found.warnings) <= {"METRIC_NOT_CHECKED", "DOCUMENTS_LEFT_OUT"}
    recomputed = {
        (name, metric.name): metric.recomputed for name, run in found.runs.items() for metric in run.metrics
    }
    assert recomputed.keys() == claims(report).keys()
    for claim, value in claims(report).items():
        expected = None if is_bootstrapped(claim[1]) else pytest.approx(value, rel=1e-9, abs=1e-7)
        assert recomputed[claim] == expected, claim


def test_each_changed_value_fails(report):
    for (name, key), value in claims(report).items():
        if not is_bootstrapped(key):
            results = json.loads(report.read_text("utf-8"))
            for rows in (results["results"], results["groups"]):
                if name in rows:
                    rows[name][key] = value * 1.001 + 0.001
            errors = errors_with(report, json.dumps(results).encode(), report)
            assert {"METRIC_MISMATCH", "METRIC_UNEXPLAINED"}.intersection(errors), (name, key)


def changed(value):
    if type(value) is list:
        return [changed(value[0]), *value[1:]]
    return f"{value}1" if type(value) is str else 1 - value


def test_each_changed_line_fails(report):
    rng = random.Random(0)
    for samples in sorted(report.parent.glob("samples_*")):
        lines = samples.read_bytes().split(b"\n")[:-1]
        # The word "2" may be read as an index or as a choice, so two values can follow from such a line.
        place = rng.choice([n for n, line in enumerate(lines) if json.loads(line)["doc"]["word"] != "2"])
        line, is_own_code = json.loads(lines[place]), samples.name.split("_")[1] in OWN_CODE
        edits = [([], "ROW_MISSING"), ([lines[place]] * 2, "DUPLICATE_VALUE"), ([lines[place][:-9]], None)]
        codes = {"target": "HASH_MISMATCH", "filtered_resps": "SCORE_UNEXPLAINED"}
        codes |= dict.fromkeys(line["metrics"], None if is_own_code else "SCORE_UNEXPLAINED")
        # A choice's length is accepted with or without its delimiter, so only the figure must show these.
        codes |= dict.fromkeys(codes.keys() & {"acc_norm", "acc_bytes"}, "METRIC_MISMATCH")
        edits += (
            ([json.dumps(line | {key: changed(line[key])}).encode()], code) for key, code in codes.items()
        )
        for instead, code in edits:
            errors = errors_with(samples, b"\n".join([*lines[:place], *instead, *lines[place + 1 :]]), report)
            assert code in errors if code else errors, (samples.name, instead)


def test_the_results_alone_are_unchecked_and_contradict_nothing(report, tmp_path):
    results = json.loads(report.read_text("utf-8"))
    (alone := tmp_path / report.name).write_text(json.dumps(results))
    assert verdict_on(alone).errors == ["NOTHING_CHECKED"]
    results["results"]["gsm"]["exact_match_stderr,flexible-extract"] += 0.01
    alone.write_text(json.dumps(results))
    assert verdict_on(alone, allow_unchecked=True).errors == ["METRIC_MISMATCH"]
