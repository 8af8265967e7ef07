"""Recompute each line's own values from its responses, where lm-eval's built-in scoring gave them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._formats.lm_eval.aggregations import WRONG_SHAPE, divide, number
from stream_verify._formats.lm_eval.results import Task
from stream_verify._formats.metrics import agrees

Line = dict[str, Any]
# A line can be open to several readings. Each gives the values that the line would then have.
Readings = Iterator[dict[str, Any]]
Scorer = Callable[[Task, Line], Readings]

_NO_CHOICE = -100  # lm-eval's index for a target that is none of the choices


def scorer_of(task: Task) -> Scorer | None:
    return _SCORERS.get(str(task.config.get("output_type"))) if task.has_builtin_scoring else None


def check_line_score(scorer: Scorer, task: Task, line: Line, line_number: int, findings: Findings) -> bool:
    """Whether it could be checked. A difference is only a warning: a fork can score in its own way."""
    first_difference = None
    try:
        for values in scorer(task, line):
            for metric, value in values.items():
                if line.get(metric, value) != value and not _is_same(line[metric], value):
                    first_difference = first_difference or (metric, value)
                    break
            else:
                return True
    except WRONG_SHAPE:
        pass
    if first_difference:
        metric, value = first_difference
        message = f"does not follow from the responses to doc_id {line['doc_id']}"
        findings.warn(
            "SCORE_UNEXPLAINED", (metric,), message, recorded=line[metric], expected=value, line=line_number
        )
    return first_difference is not None


def _is_same(recorded: Any, value: Any) -> bool:
    try:
        if type(value) is list:
            return len(recorded) == len(value) and all(map(_is_same, recorded, value))
        return agrees(number(recorded), value, relative=1e-6)
    except WRONG_SHAPE:
        return False


def _multiple_choice(task: Task, line: Line) -> Readings:
    """L20: the likeliest choice is the answer. Each request has one choice, and gives its log-likelihood
    and whether greedy decoding would have produced it."""
    responses, requests = line["filtered_resps"], line["arguments"]
    likelihoods = [float(response[0]) for response in responses]
    picks = {}
    if "acc_mutual_info" in line:  # The second half of the requests has the choices without the prompt.
        half = len(likelihoods) // 2
        likelihoods, alone = likelihoods[:half], likelihoods[half:]
        picks["acc_mutual_info"] = _argmax([a - b for a, b in zip(likelihoods, alone, strict=True)])
    picks["acc"] = best = _argmax(likelihoods)
    endings = [requests[f"gen_args_{index}"]["arg_1"] for index in range(len(likelihoods))]

    if endings.count(endings[0]) == len(endings) > 1:  # The choices are in the prompts, as in WinoGrande.
        gold = line["doc"][task.config["doc_to_text"]]
        if type(gold) is int:
            yield {"acc": float(best == gold)}
        return
    target = str(line["target"])
    # A chat template can leave the delimiter out.
    for delimiter in (task.config.get("target_delimiter", " "), ""):
        choices = [ending.removeprefix(delimiter) for ending in endings]
        if "acc_norm" in line:
            picks["acc_norm"] = _argmax_per_unit(likelihoods, list(map(len, choices)))
        if "acc_bytes" in line:
            picks["acc_bytes"] = _argmax_per_unit(likelihoods, [len(choice.encode()) for choice in choices])
        for golds in _golds(target, choices):
            values: dict[str, Any] = {metric: float(pick in golds) for metric, pick in picks.items()}
            if "exact_match" in line:
                values["exact_match"] = max((number(responses[gold][1]) for gold in golds), default=0.0)
            if ("f1" in line or "mcc" in line) and not target.startswith("["):
                values["f1"] = values["mcc"] = [golds[0] if golds else _NO_CHOICE, best]
            yield values


def _golds(target: str, choices: list[str]) -> Iterator[list[int]]:
    """Each way to read a target as the indexes of the right choices. "2" can be an index or a choice."""
    if target.isdecimal():
        indexes = [int(target)]
    elif target in ("False", "True"):
        indexes = [int(target == "True")]
    else:
        indexes = list(map(int, target[1:-1].split(","))) if re.fullmatch(r"\[\d[\d, ]*]", target) else []
    if indexes or target not in choices:
        yield [index for index in indexes if index < len(choices)]
    if target in choices:
        yield [choices.index(target)]


def _argmax(values: list[float]) -> int:
    """As NumPy has it: the first maximum, and a NaN beats every number."""
    return values.index(next(filter(math.isnan, values), max(values)))


def _argmax_per_unit(likelihoods: list[float], lengths: list[int]) -> int:
    return _argmax(list(map(divide, likelihoods, lengths)))


def _likelihood(task: Task, line: Line) -> Readings:
    """L21: one request, for the log-likelihood of the target after a prompt, or of a whole text."""
    response = line["filtered_resps"][0]
    if task.config["output_type"] == "loglikelihood":
        yield {"perplexity": number(response[0]), "acc": number(response[1])}
    else:
        words, size = 1 + len(re.findall(r"\s+", line["target"])), len(line["target"].encode())
        lengths = {"word_perplexity": words, "byte_perplexity": size, "bits_per_byte": size}
        yield {metric: [number(response), length] for metric, length in lengths.items()}


_SCORERS: dict[str, Scorer] = {
    "multiple_choice": _multiple_choice,
    "loglikelihood": _likelihood,
    "loglikelihood_rolling": _likelihood,
}
