"""How many of the tasks that lm-eval ships can be checked: python -m bench.lm_eval_coverage TASKS_FOLDER

TASKS_FOLDER is `lm_eval/tasks` in an installed lm-eval. Each task's configuration goes through the verifier's
own reading of a results file. A task's headline is its first metric, under its first filter.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from bench.lm_eval_tasks import shipped_tasks
from stream_verify._formats.lm_eval.aggregations import AGGREGATIONS
from stream_verify._formats.lm_eval.filters import filter_check
from stream_verify._formats.lm_eval.releases import NEWEST
from stream_verify._formats.lm_eval.scoring import metric_check
from stream_verify._formats.lm_eval.tasks import CONFIG, Task, task_of
from stream_verify._formats.pattern_syntax import compile_pattern
from stream_verify._formats.patterns import Patterns

GOALS = {"headline figure recomputed": 0.97, "lines scored again": 0.90}
# What lm-eval computes where a task lists no metric
_FIRST_METRICS = {
    "multiple_choice": "acc",
    "generate_until": "exact_match",
    "loglikelihood": "perplexity",
    "loglikelihood_rolling": "word_perplexity",
}


def as_task(config: dict[str, Any]) -> Task:
    recorded = CONFIG.read(json.loads(json.dumps({"output_type": "generate_until"} | config, default=str)))
    sizes = {"original": 1, "effective": 1}
    head: Any = {"configs": {"": recorded}, "results": {}, "n-samples": {"": sizes}, "higher_is_better": {}}
    return task_of("", head, NEWEST)


def what_is_checked(task: Task) -> dict[str, bool]:
    metric = next(iter(task.entries), _FIRST_METRICS[task.config["output_type"]])
    filter, steps = next(iter(task.filters.items()))
    functions = [step["function"] for step in steps]
    # Without a step that picks one answer, `exact_match` gets a list, and is taken as recorded.
    has_one_answer = metric != "exact_match" or "take_first" in functions or "custom" in functions
    is_scored_again = metric_check(task, metric, Patterns()) is not None and has_one_answer
    has_builtin_filter = filter_check(task, filter, Patterns()) is not None
    return {
        "headline figure recomputed": task.declares(metric) and task.aggregation(metric) in AGGREGATIONS,
        "lines scored again": is_scored_again,
        "lines scored again, from the raw responses": is_scored_again and has_builtin_filter,
    }


def patterns_of(task: Task) -> set[str]:
    entries = [*task.entries.values(), *(step for steps in task.filters.values() for step in steps)]
    ignored = {pattern for entry in entries for pattern in entry.get("regexes_to_ignore") or ()}
    return ignored | {entry["regex_pattern"] for entry in entries if "regex_pattern" in entry}


def main(folder: Path) -> bool:
    """Print the shares. Returns whether they meet the goals, and every pattern can be applied."""
    tasks = list(map(as_task, shipped_tasks(folder)))
    counts = Counter(name for task in tasks for name, holds in what_is_checked(task).items() if holds)
    for name, count in counts.items():
        print(f"{name}: {count:,} of {len(tasks):,} tasks, {count / len(tasks):.1%}")
    patterns = set().union(*map(patterns_of, tasks))
    usable = sum(bool((compiled := compile_pattern(pattern)) and compiled.for_regex) for pattern in patterns)
    print(f"patterns that are applied: {usable} of {len(patterns)}")
    return usable == len(patterns) and all(counts[name] >= goal * len(tasks) for name, goal in GOALS.items())


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
