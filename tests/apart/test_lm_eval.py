"""What the real lm-eval writes verifies with its own values, and fails once one thing is changed."""

import json
import random

import pytest

from tests.apart.lm_eval_producer import produce
from tests.formats.lm_eval.runs import verdict_on

WORDS = ["red", "café", "東京", "stone wall", "owl", "2", "harbour", 'a "b"\u2028']
CHOICE = {"output_type": "multiple_choice", "doc_to_text": "{{question}}", "doc_to_choice": "choices"}
BOOTSTRAPPED = {"f1", "mcc", "perplexity"}


def random_task(rng, kind):
    def metrics(*names):
        return {"metric_list": [{"metric": name} for name in names]}

    def regex(name, which):
        steps = [
            {"function": "regex", "regex_pattern": "[0-9]", "group_select": which},
            {"function": "take_first"},
        ]
        return {"name": name, "filter": steps}

    documents = []
    for number in range(rng.randint(5, 14)):
        choices = rng.sample(WORDS, 2 if kind == "binary" else 4)
        gold, question = rng.randrange(len(choices)), f"{number}: {' '.join(rng.choices(WORDS, k=5))}"
        documents.append(
            {
                "question": question,
                "choices": choices,
                "gold": gold,
                "golds": sorted({gold, 0}),
                "word": choices[gold],
            }
            | {"digit": f"{gold}", "weight": rng.choice([1.0, 1e-7, 2.5e16])}
        )
    others = rng.sample(["acc_norm", "acc_bytes", "exact_match", "acc_mutual_info"], 2)
    # lm-eval itself fails on a list of answers with `acc_mutual_info`.
    target = rng.choice(["gold", "word", "gold" if "acc_mutual_info" in others else "golds"])
    filters = rng.sample([regex("first", 0), regex("last", -1)], rng.randint(1, 2))
    text = {"doc_to_text": "{{question}}"}
    return documents, {
        "choice": CHOICE | metrics("acc", *others) | {"doc_to_target": target},
        "binary": CHOICE | metrics("acc", "f1", "mcc", "brier_score") | {"doc_to_target": "gold"},
        "text": text
        | metrics("exact_match")
        | {"output_type": "generate_until", "doc_to_target": "digit", "filter_list": filters},
        "cloze": text
        | metrics("acc", "perplexity")
        | {"output_type": "loglikelihood", "doc_to_target": "word"},
        "rolling": metrics("word_perplexity", "byte_perplexity", "bits_per_byte")
        | {"output_type": "loglikelihood_rolling", "doc_to_text": "", "doc_to_target": "question"},
    }[kind]


@pytest.fixture(scope="module", params=range(8))
def report(request, tmp_path_factory):
    rng = random.Random(request.param)

    def group(*members):
        return {
            "task": members,
            "aggregate_metric_list": [{"metric": "acc", "weight_by_size": rng.random() < 0.5}],
        }

    kinds = ["choice", "choice", "binary", "cloze", "text", "rolling"]
    tasks = {f"{kind}_{number}": random_task(rng, kind) for number, kind in enumerate(kinds)}
    groups = {"inner": group("choice_0", "binary_2"), "outer": group("inner", "choice_1", "cloze_3")}
    return produce(tmp_path_factory.mktemp("run"), tasks, groups, limit=rng.choice([None, None, 4, 0.7]))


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


def test_it_verifies_with_the_producers_values(report):
    found = verdict_on(report)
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
            assert "METRIC_MISMATCH" in errors_with(report, json.dumps(results).encode(), report), (name, key)


def test_each_changed_line_fails(report):
    rng = random.Random(0)
    for samples in sorted(report.parent.glob("samples_*")):
        lines = samples.read_bytes().split(b"\n")[:-1]
        place = rng.randrange(len(lines))
        line = json.loads(lines[place])
        metric = min(line["metrics"], key=lambda name: name not in ("acc", "exact_match"))
        value = [line[metric][0] - 1, line[metric][1]] if type(line[metric]) is list else 1 - line[metric]
        edited = [json.dumps(line | edit).encode() for edit in ({metric: value}, {"target": "other"})]
        for instead in ([], [lines[place]] * 2, [lines[place][:-9]], edited[:1], edited[1:]):
            content = b"\n".join([*lines[:place], *instead, *lines[place + 1 :]])
            assert errors_with(samples, content, report), (samples.name, instead)
