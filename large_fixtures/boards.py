"""Seeded runs of several models on the same questions, as a leaderboard has them.

`python -m large_fixtures.boards FOLDER` writes the runs of examples/board.
"""

import json
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from large_fixtures.lm_eval_runs import RESULTS, Json, make_line, multiple_choice_lines, write_run


class Question(NamedTuple):
    doc: Json  # with its "choices", and the index of the right one as its "answer"
    prompt: str
    ease: float  # 0 to 1. Models tend to fail the same questions.


def sums(rng: random.Random, count: int, sign: str = "+") -> list[Question]:
    questions = []
    for left in rng.sample(range(11, 20 + 2 * count), count):
        right, answer = rng.randrange(2, 10), rng.randrange(3)
        result = {"+": left + right, "-": left - right, "*": left * right}[sign]
        choices = [str(result + offset - answer) for offset in range(3)]
        doc = {"question": f"What is {left} {sign} {right}?", "choices": choices, "answer": answer}
        questions.append(Question(doc, f"{doc['question']} Answer:", rng.random()))
    return questions


def long_questions(rng: random.Random, count: int) -> list[Question]:
    lines = multiple_choice_lines(rng, count)
    return [Question(line["doc"], line["arguments"]["gen_args_0"]["arg_0"], rng.random()) for line in lines]


def lines_of(questions: Sequence[Question], choices: Sequence[int], rng: random.Random) -> Iterator[Json]:
    """The lines of a model that makes these choices."""
    for doc_id, ((doc, prompt, _), choice) in enumerate(zip(questions, choices, strict=True)):
        likelihoods = [-rng.random() - 2 * (index != choice) for index in range(len(doc["choices"]))]
        requests = [(prompt, f" {text}") for text in doc["choices"]]
        responses = [[str(likelihood), "False"] for likelihood in likelihoods]
        values = {"acc": float(choice == doc["answer"])}
        yield make_line(doc_id, doc, str(doc["answer"]), requests, responses, values)


def choices_of(questions: Sequence[Question], skill: float, rng: random.Random) -> list[int]:
    """About the share `skill` of them are right."""
    choices = []
    for doc, _, ease in questions:
        count, is_right = len(doc["choices"]), (rng.random() if rng.random() < 0.4 else 1 - ease) < skill
        choices.append((doc["answer"] + (0 if is_right else rng.randrange(1, count))) % count)
    return choices


def write_model(
    folder: Path, model: str, tasks: Mapping[str, Iterator[Json]], groups: Mapping[str, list[str]] = {}
) -> Path:
    path = write_run(folder, tasks, groups) / RESULTS
    results = json.loads(path.read_bytes())
    results["model_name"] = results["config"]["model_args"]["pretrained"] = model
    path.write_text(json.dumps(results, indent=2), encoding="utf-8")
    return folder


def write_board(
    folder: Path,
    skills: Mapping[str, float],
    tasks: Mapping[str, Sequence[Question]],
    groups: Mapping[str, list[str]] = {},
) -> Path:
    for model, skill in skills.items():
        rng = random.Random(model)
        lines = {name: lines_of(asked, choices_of(asked, skill, rng), rng) for name, asked in tasks.items()}
        write_model(folder / model.rpartition("/")[2], model, lines, groups)
    return folder


def write_large_board(folder: Path, models: int = 50, documents: int = 14_000) -> Path:
    """Like MMLU: 57 tasks of unequal sizes, in four groups within one."""
    rng = random.Random(1)
    weights = [rng.uniform(1, 6) for _ in range(57)]
    sizes = [max(2, round(documents * weight / sum(weights))) for weight in weights]
    tasks = {f"subject_{number:02}": long_questions(rng, size) for number, size in enumerate(sizes)}
    groups = {f"field_{number}": list(tasks)[number::4] for number in range(4)}
    skills = {f"lab-{number % 7}/model-{number:02}": rng.uniform(0.3, 0.9) for number in range(models)}
    return write_board(folder, skills, tasks, {**groups, "all": list(groups)})


def write_example(folder: Path) -> Path:
    rng = random.Random(1)
    tasks = {"addition": sums(rng, 40, "+"), "multiplication": sums(rng, 40, "*")}
    return write_board(folder, {"toy/small": 0.45, "toy/medium": 0.78, "toy/large": 0.86}, tasks)


if __name__ == "__main__":
    write_example(Path(sys.argv[1]))
