"""Seeded, valid runs of lm-eval 0.4.13, of any size. Lines are written as they are made."""

import copy
import hashlib
import json
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DATE = "2026-01-02T03-04-05.678901"
RESULTS = f"results_{DATE}.json"
HASHES = ("doc_hash", "prompt_hash", "target_hash")
_COMMON = "the of a which following is in value most function cell law rate café energy market theory not"
_SYLLABLES = "ra ti on me ka lu pre st en or di vo an ex sh qu ic el"
# As in prose, a few words are common and most are rare.
_WORDS = _COMMON.split() * 300 + list(map("".join, product(_SYLLABLES.split(), repeat=3)))

_IGNORED = [",", r"\$", "(?s).*#### ", r"\.$"]
_PATTERNS: dict[str, Json] = {
    "strict-match": {"regex_pattern": r"#### (\-?[0-9\.\,]+)"},
    "flexible-extract": {"regex_pattern": "(-?[$0-9.,]{2,})|(-?[0-9]+)", "group_select": -1},
}
# The scoring of GSM8K: two filters, and a match that ignores some characters
WORD_PROBLEMS: Json = {
    "num_fewshot": 5,
    "fewshot_delimiter": "\n\n",
    "metric_list": [
        {"metric": "exact_match", "aggregation": "mean", "ignore_case": True, "regexes_to_ignore": _IGNORED}
    ],
    "filter_list": [
        {"name": name, "filter": [{"function": "regex", **options}, {"function": "take_first"}]}
        for name, options in _PATTERNS.items()
    ],
}


def samples_name(task: str) -> str:
    return f"samples_{task}_{DATE}.jsonl"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def make_line(
    doc_id: int,
    doc: Json,
    target: str,
    requests: Sequence[Sequence[Any]],
    responses: Sequence[Any],
    values: Json,
    filter: str = "none",
) -> Json:
    return {
        "doc_id": doc_id,
        "doc": doc,
        "target": target,
        "arguments": {
            f"gen_args_{n}": {f"arg_{place}": argument for place, argument in enumerate(request)}
            for n, request in enumerate(requests)
        },
        "resps": [[response] for response in responses],
        "filtered_resps": list(responses),
        "filter": filter,
        "metrics": list(values),
        "doc_hash": sha256(json.dumps(doc, indent=2, ensure_ascii=False)),
        "prompt_hash": sha256(requests[0][0]),
        "target_hash": sha256(target),
        **values,
    }


def _prose(rng: random.Random, fewest: int, most: int) -> str:
    return " ".join(rng.choices(_WORDS, k=rng.randint(fewest, most)))


def multiple_choice_lines(rng: random.Random, count: int, shots: int = 0) -> Iterator[Json]:
    """Like MMLU's. With five shots, a line has about 12 KB."""

    def question() -> tuple[Json, str]:
        text, choices = _prose(rng, 10, 70), [_prose(rng, 1, 11) for _ in range(4)]
        doc = {"question": f"{text}?", "subject": "general", "choices": choices, "answer": rng.randrange(4)}
        listed = "".join(f"{letter}. {choice}\n" for letter, choice in zip("ABCD", choices, strict=True))
        return doc, f"{text}?\n{listed}Answer:"

    examples = "".join(
        f"{text} {'ABCD'[doc['answer']]}\n\n" for doc, text in (question() for _ in range(shots))
    )
    for doc_id in range(count):
        doc, text = question()
        likelihoods = [-6 * rng.random() for _ in range(4)]
        is_right = float(likelihoods.index(max(likelihoods)) == doc["answer"])
        requests = [(examples + text, f" {letter}") for letter in "ABCD"]
        responses = [[str(likelihood), str(likelihood > -0.7)] for likelihood in likelihoods]
        yield make_line(doc_id, doc, str(doc["answer"]), requests, responses, {"acc": is_right})


def ending_lines(rng: random.Random, count: int) -> Iterator[Json]:
    """Like HellaSwag's: every line has its own four choices, and two metrics."""
    for doc_id in range(count):
        endings, gold = [_prose(rng, 8, 40) for _ in range(4)], rng.randrange(4)
        doc = {
            "ind": rng.randrange(10**6),
            "ctx": _prose(rng, 20, 60),
            "endings": endings,
            "label": str(gold),
        }
        likelihoods = [-len(ending) * (0.3 + rng.random()) for ending in endings]
        by_length = [
            likelihood / len(ending) for likelihood, ending in zip(likelihoods, endings, strict=True)
        ]
        values = {
            metric: float(each.index(max(each)) == gold)
            for metric, each in (("acc", likelihoods), ("acc_norm", by_length))
        }
        requests = [(doc["ctx"], f" {ending}") for ending in endings]
        yield make_line(doc_id, doc, str(gold), requests, [[str(x), "False"] for x in likelihoods], values)


def word_problem_lines(rng: random.Random, count: int, shots: int = 5) -> Iterator[Json]:
    """Like GSM8K's, for `WORD_PROBLEMS`. All the lines of one filter come before those of the other."""
    seed, options = rng.random(), {"until": ["Question:", "</s>"], "do_sample": False, "temperature": 0.0}
    for filter in ("strict-match", "flexible-extract"):
        rng = random.Random(seed)
        pool = [_word_problem(rng) for _ in range(200)]
        for doc_id in range(count):
            question, steps, result = _word_problem(rng)
            doc = {"question": question, "answer": f"{steps}\n#### {result}"}
            examples = "".join(
                f"Question: {q}\nAnswer: {s}\n#### {r}\n\n" for q, s, r in rng.sample(pool, shots)
            )
            _, own_steps, other_result = _word_problem(rng)
            given, keeps_format = result if rng.random() < 0.6 else other_result, rng.random() < 0.8
            response = (
                f" {own_steps}\n#### {given:,}" if keeps_format else f" {own_steps}\nSo it is ${given:,}."
            )
            answer = (
                f"{given:,}" if keeps_format else "[invalid]" if filter == "strict-match" else f"${given:,}."
            )
            values = {"exact_match": float(given == result and answer != "[invalid]")}
            requests = [(f"{examples}Question: {question}\nAnswer:", options)]
            line = make_line(doc_id, doc, doc["answer"], requests, [response], values, filter)
            yield line | {"filtered_resps": [answer]}


def _word_problem(rng: random.Random) -> tuple[str, str, int]:
    """A question, the steps of its solution, and the result."""
    total, steps = rng.randint(2, 900), []
    question = f"{_prose(rng, 8, 25)} {total} {_prose(rng, 10, 35)}?"
    for _ in range(rng.randint(2, 5)):
        before, more = total, rng.randint(2, 400)
        total += more
        steps.append(
            f"{_prose(rng, 3, 9)} {before} + {more} = <<{before}+{more}={total}>>{total} {_prose(rng, 1, 3)}."
        )
    return question, "\n".join(steps), total


def make_results(
    tasks: Mapping[str, Iterable[Json]], groups: Mapping[str, list[str]] = {}, config: Mapping[str, Any] = {}
) -> Json:
    """Every metric is a mean, and every group is weighted by size. List a group after its subgroups.

    `config` has members for each task's config, in place of the plainest ones.
    """
    results: Json = {name: {} for name in ("results", "groups", "configs", "n-samples", "task_hashes")}
    for name, lines in tasks.items():
        _add_task(results, name, lines)
        results["configs"][name] |= copy.deepcopy(config)
    leaves = {name: [name] for name in tasks}
    for name, members in groups.items():
        leaves[name] = [leaf for member in members for leaf in leaves[member]]
        results["results"][name] = _group_row([results["results"][leaf] for leaf in leaves[name]])
        results["groups"][name] = dict(results["results"][name])
    return results | {
        "group_subtasks": dict(groups),
        "higher_is_better": {},
        "config": {"model": "hf", "model_args": {"pretrained": "toy"}, "limit": None},
        "date": 1767323045.0,
        "model_name": "toy",
    }


def _add_task(results: Json, name: str, lines: Iterable[Json]) -> None:
    task_hash, values = hashlib.sha256(), defaultdict(list)
    for line in lines:
        task_hash.update("".join(line[key] for key in HASHES).encode())
        for metric in line["metrics"]:
            values[metric, line["filter"]].append(line[metric])
    size = max(map(len, values.values()))
    row: Json = {"alias": name, "sample_len": size}
    for (metric, filter), numbers in values.items():
        row[f"{metric},{filter}"] = statistics.fmean(numbers)
        stderr = statistics.stdev(numbers) / math.sqrt(len(numbers)) if len(numbers) > 1 else "N/A"
        row[f"{metric}_stderr,{filter}"] = stderr
    metrics, filters = (dict.fromkeys(names) for names in zip(*values, strict=True))
    results["results"][name] = row
    results["n-samples"][name] = {"original": size, "effective": size}
    results["task_hashes"][name] = task_hash.hexdigest()
    results["configs"][name] = {
        "dataset_path": "json",
        "doc_to_text": "question",
        "doc_to_target": "answer",
        "target_delimiter": " ",
        "output_type": "multiple_choice" if "acc" in metrics else "generate_until",
        "metric_list": [{"metric": metric, "aggregation": "mean"} for metric in metrics],
        "filter_list": [{"name": filter, "filter": [{"function": "take_first"}]} for filter in filters],
    }


def _group_row(rows: list[Json]) -> Json:
    size = sum(row["sample_len"] for row in rows)
    squares = sum((row["sample_len"] - 1) * row["sample_len"] * row["acc_stderr,none"] ** 2 for row in rows)
    return {
        "sample_len": size,
        "acc,none": sum(row["sample_len"] * row["acc,none"] for row in rows) / size,
        "acc_stderr,none": math.sqrt(squares / (size - len(rows)) / size),
        "sample_count": {"acc,none": size},
    }


def _written(lines: Iterable[Json], path: Path) -> Iterator[Json]:
    with open(path, "w", encoding="utf-8", newline="") as file:
        for line in lines:
            file.write(json.dumps(line, ensure_ascii=False) + "\n")
            yield line


def write_run(
    folder: Path,
    tasks: Mapping[str, Iterable[Json]],
    groups: Mapping[str, list[str]] = {},
    config: Mapping[str, Any] = {},
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    written = {name: _written(lines, folder / samples_name(name)) for name, lines in tasks.items()}
    (folder / RESULTS).write_text(
        json.dumps(make_results(written, groups, config), indent=2), encoding="utf-8"
    )
    return folder


def _many_tasks(folder: Path, rng: random.Random, scale: float) -> Path:
    names = [f"subject_{number:02}" for number in range(57)]
    groups = {f"field_{number}": names[number::4] for number in range(4)}
    size = max(2, round(14_000 * scale / len(names)))
    tasks = {name: multiple_choice_lines(rng, size, shots=5) for name in names}
    return write_run(folder, tasks, {**groups, "all": list(groups)})


def _one_task(folder: Path, rng: random.Random, scale: float) -> Path:
    return write_run(folder, {"questions": multiple_choice_lines(rng, round(100_000 * scale), shots=5)})


def _endings(folder: Path, rng: random.Random, scale: float) -> Path:
    return write_run(folder, {"endings": ending_lines(rng, round(40_000 * scale))})


def _word_problems(folder: Path, rng: random.Random, scale: float) -> Path:
    return write_run(
        folder, {"problems": word_problem_lines(rng, round(50_000 * scale))}, config=WORD_PROBLEMS
    )


SHAPES: dict[str, Callable[[Path, random.Random, float], Path]] = {
    "lm-eval-many-tasks": _many_tasks,
    "lm-eval-one-task": _one_task,
    "lm-eval-endings": _endings,
    "lm-eval-word-problems": _word_problems,
}
