"""Small stores of runs, in which each model's choices are given."""

import json
import random

from large_fixtures.boards import lines_of, sums, write_model
from large_fixtures.lm_eval_runs import RESULTS

CASES = 40


def questions(task, count=CASES):
    return sums(random.Random(task), count)


def lines(task, right, seed=0, count=CASES):
    """The first `right` questions are answered rightly."""
    asked = questions(task, count)
    choices = [(question.doc["answer"] + (place >= right)) % 3 for place, question in enumerate(asked)]
    return list(lines_of(asked, choices, random.Random(f"{seed} {task} {right}")))


def write(folder, model, groups=None, **tasks):
    """Each task has its lines, or the number of right answers."""
    made = {
        task: lines(task, each, folder.name) if isinstance(each, int) else each
        for task, each in tasks.items()
    }
    return write_model(folder, model, made, groups or {})


def edit(folder, change):
    results = json.loads((folder / RESULTS).read_text(encoding="utf-8"))
    change(results)
    (folder / RESULTS).write_text(json.dumps(results), encoding="utf-8")


def three_models(store):
    write(store / "small", "acme/small", add=10, sub=12)
    write(store / "medium", "acme/medium", add=30, sub=32)
    write(store / "large", "acme/large", add=32, sub=36)
    return store
