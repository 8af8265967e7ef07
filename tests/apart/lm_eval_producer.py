"""Have the real lm-eval evaluate a stand-in model on local tasks.

To make the example again: python -m tests.apart.lm_eval_producer examples/lm-eval
"""

import contextlib
import json
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", DISABLE_MULTIPROC="1")

import lm_eval.evaluator
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager
from lm_eval.utils import handle_non_serializable

PIECES = [
    *("red", "Red!", " café ", "東京", "stone wall", "owl", "1", "2", "$1.", "#### 1", "#### 2,", "\n"),
    *("The answer is 2.", "(B)", "Answer: C", "best answer is A", "İ", "the cat sat on the mat"),
]
SHIPPED = Path(lm_eval.evaluator.__file__).parent / "tasks"
# A setting whose value is "!function NAME" names one of these.
FUNCTIONS = """
from lm_eval.utils import weighted_f1_score

def solved(references, predictions):
    return {"pass@1": float(len(predictions[0]) % 2)}

def instructions(doc, results):
    return {"followed": [len(word) % 2 == 0 for word in (*results[0].split(), "a")]}

def agg_inst_level_acc(items):
    return sum(map(sum, items)) / sum(map(len, items))
"""


class StandIn(LM):
    """It answers at random, and the same request always in the same way."""

    def loglikelihood(self, requests):
        return [(-0.1 - 6 * _chance(request), _chance(request) < 0.3) for request in requests]

    def loglikelihood_rolling(self, requests):
        return [-len(request.args[0]) * (0.5 + _chance(request)) for request in requests]

    def generate_until(self, requests):
        # Repeats of one request differ, as they do at a temperature above 0.
        return [_text(random.Random(f"{place} {request.args}")) for place, request in enumerate(requests)]


def _text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 6])))


def _chance(request):
    return random.Random(repr(request.args)).random()


def produce(folder, tasks, groups, **options):
    """`tasks` has each one's documents and settings, and `groups` its settings. Returns the results file.

    What `simple_evaluate` returned is saved in `folder` too, as returned.json.
    """
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("own.py").write_text(FUNCTIONS)
        for name, (documents, settings) in tasks.items():
            Path(f"{name}.jsonl").write_text("".join(json.dumps(document) + "\n" for document in documents))
            data = {"data_files": {"test": f"{name}.jsonl"}, "cache_dir": "cache"}
            source = {"task": name, "dataset_path": "json", "dataset_kwargs": data, "test_split": "test"}
            Path(f"{name}.yaml").write_text(
                re.sub(r'"!function (\w+)"', r"!function own.\1 ", json.dumps(source | settings))
            )
        for name, settings in groups.items():
            Path(f"{name}.yaml").write_text(json.dumps({"group": name, **settings}))
        members = {member for settings in groups.values() for member in settings["task"]}

        tracker = EvaluationTracker(output_path=str(folder))
        results = lm_eval.simple_evaluate(
            StandIn(),
            model_args="pretrained=stand-in",
            tasks=[name for name in (*groups, *tasks) if name not in members],
            task_manager=TaskManager(include_path=".", include_defaults=False),
            evaluation_tracker=tracker,
            bootstrap_iters=20,
            **options,
        )
        Path(folder, "returned.json").write_text(json.dumps(results, default=handle_non_serializable))
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        for name in samples:
            tracker.save_results_samples(name, samples[name])
    (report,) = folder.rglob("results_*.json")
    return report


def _make_example(target):
    def task(pairs):
        documents = [
            {"question": question, "choices": sorted({answer, 7, 12, 30}), "answer": answer}
            for question, answer in pairs
        ]
        for document in documents:
            document["answer"] = document["choices"].index(document["answer"])
            document["choices"] = list(map(str, document["choices"]))
        settings = {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "answer"}
        metric = {"metric": "acc", "aggregation": "mean", "higher_is_better": True}
        return documents, settings | {"doc_to_text": "What is {{question}}?", "metric_list": [metric]}

    tasks = {
        "sums": task((f"{n} + {n + 3}", 2 * n + 3) for n in range(3, 9)),
        "products": task((f"{n} * 4", n * 4) for n in range(4, 8)),
    }
    group = {"task": list(tasks), "aggregate_metric_list": [{"metric": "acc", "weight_by_size": True}]}
    with tempfile.TemporaryDirectory() as scratch:
        report = produce(Path(scratch), tasks, {"arithmetic": group})
        # What describes this machine is taken out. No rule reads it.
        results = json.loads(report.read_text("utf-8")) | {"pretty_env_info": "removed"}
        for config in results["configs"].values():
            config["metadata"]["config_source"] = Path(config["metadata"]["config_source"]).name
        report.write_text(json.dumps(results, indent=2, ensure_ascii=False), "utf-8")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(report.parent, target)


if __name__ == "__main__":
    _make_example(Path(sys.argv[1]))
