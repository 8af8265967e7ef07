"""lm-eval's own scoring of a `multiple_choice` task."""

from __future__ import annotations

import math
import re
from itertools import product, repeat
from operator import sub
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._formats.lm_eval.aggregations import number
from stream_verify._formats.lm_eval.line_scores import Check
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task, function_name
from stream_verify._runs.statistics import divide

_NO_CHOICE = -100  # lm-eval's index for a target that is none of the choices
_BY_LENGTH = ("acc_norm", "acc_bytes")
_METRICS = ("acc", *_BY_LENGTH, "acc_mutual_info", "exact_match", "f1", "mcc", "brier_score")


class Question(NamedTuple):
    choices: list[str]  # empty where they are in the prompts
    golds: list[int] | None  # the indexes of the right choices; None if only the task's own code knows them


def choice_check(task: Task, metric: str) -> Check | None:
    """L20: each request scores one choice, and the likeliest choice is the answer."""
    if metric not in _METRICS:
        return None
    # A chat template can leave the delimiter out, and a target such as "2" can be an index or a choice.
    has_delimiter = (True, False) if task.may_use_chat_template else (True,)
    readings = [ChoiceReading(task, metric, *way) for way in product(has_delimiter, (False, True))]
    if "acc_mutual_info" not in task.entries or task.release >= (0, 4, 9):
        return Check(metric, [each.values for each in readings])
    # Up to 0.4.4, requests with and without the prompt alternate. Up to 0.4.8 they are read as if they did.
    faulty = [each._replace(response_step=2) for each in readings]
    readings += (each._replace(request_step=2) for each in faulty)
    return Check(metric, [each.values for each in readings], [each.values for each in faulty])


class ChoiceReading(NamedTuple):
    """One way to read the lines. The defaults are the usual way."""

    task: Task
    metric: str = "acc"
    has_delimiter: bool = True  # before each choice
    prefers_text: bool = False  # for a target that could be an index too
    response_step: int = 1  # These two are 2 where only every other one is taken to have the prompt.
    request_step: int = 1

    def values(self, lines: Lines) -> list[Any]:
        """What the metric should be on each line."""
        questions = self.questions(lines)
        if self.metric == "exact_match":
            return list(map(_is_greedy, questions, lines.member("filtered_resps")))
        picks = self._picks_by_length(lines, questions) if self.metric in _BY_LENGTH else self.picks(lines)
        if self.metric in ("f1", "mcc"):
            return list(map(_labels, questions, picks))
        if self.metric == "brier_score":
            return list(map(_gold_and_chances, questions, self._likelihoods(lines)))
        return [
            MISSING if golds is None or pick is None else float(pick in golds)
            for (_, golds), pick in zip(questions, picks, strict=True)
        ]

    def picks(self, lines: Lines) -> list[int]:
        """The index of each line's answer."""
        likelihoods = self._likelihoods(lines)
        if self.metric == "acc_mutual_info":
            without_prompt = (
                each[1::2] if self.response_step > 1 else each[len(each) // 2 :] for each in lines.likelihoods
            )
            likelihoods = [list(map(sub, *pair)) for pair in zip(likelihoods, without_prompt, strict=True)]
        return _likeliest(likelihoods)

    def questions(self, lines: Lines) -> list[Question]:
        way = self[2:]  # They are the same for every metric.
        if way not in lines.questions:
            # Lines with the same requests and target have the same choices, so one of them is read for all.
            counts = map(len, self._likelihoods(lines))
            kinds = list(zip(lines.request_codes(), lines.targets.codes, counts, strict=True))
            indexes, by_kind = list(map(_indexes, lines.targets.values)), {}
            for kind, row in dict(zip(kinds, range(len(kinds)), strict=True)).items():
                _, target, count = kind
                by_kind[kind] = self._question(lines, row, indexes[target], count)
            questions = enumerate(map(by_kind.__getitem__, kinds))
            lines.questions[way] = [each or self._question_in_prompts(lines, row) for row, each in questions]
        return lines.questions[way]

    def _likelihoods(self, lines: Lines) -> list[list[float]]:
        """Of each line's choices. For `acc_mutual_info`, as many requests follow that have no prompt."""
        if "acc_mutual_info" not in self.task.entries:
            return lines.likelihoods
        return [each[:: self.response_step][: len(each) // 2] for each in lines.likelihoods]

    def _picks_by_length(self, lines: Lines, questions: list[Question]) -> list[Any]:
        per_unit = []
        for likelihoods, (choices, _) in zip(self._likelihoods(lines), questions, strict=True):
            lengths = map(len, choices if self.metric == "acc_norm" else map(str.encode, choices))
            per_unit.append(list(map(divide, likelihoods, lengths)) or [0])
        pairs = zip(_likeliest(per_unit), questions, strict=True)
        return [pick if question.choices else None for pick, question in pairs]

    def _question(self, lines: Lines, row: int, indexes: list[int] | None, count: int) -> Question | None:
        """None if every request scores the target itself, after a prompt that holds the choice."""
        target = lines.targets[row]
        continuations = lines.continuations(row, count * self.request_step)[:: self.request_step]
        if continuations.count(continuations[0]) == count > 1 and continuations[0].endswith(target):
            return None
        delimiter = self.task.target_delimiter if self.has_delimiter else ""
        choices = list(map(str.removeprefix, continuations, repeat(delimiter)))
        kind = type(lines.field(row, self.task.config["doc_to_target"])) if self.prefers_text else int
        if kind is not int and (kind is str or target in choices or target.startswith("-")):
            indexes = None
        if indexes is None:
            indexes = [choices.index(target) if target in choices else _NO_CHOICE]
        return Question(choices, [index if index < count else _NO_CHOICE for index in indexes])

    def _question_in_prompts(self, lines: Lines, row: int) -> Question:
        """Here `doc_to_text` gives the index of the right choice."""
        source = str(self.task.config["doc_to_text"])
        if 'answer_to_num = {"1": 0, "2": 1}' in source:  # WinoGrande, and the tasks that copy its function
            return Question([], [int(lines.field(row, "answer")) - 1])
        name = source.strip("{ }")
        if name.isdecimal() or name.isidentifier():
            return Question([], [int(name if name.isdecimal() else lines.field(row, name))])
        if function_name(source) or (source.startswith("{") and source.rstrip().endswith("}")):
            return Question([], None)
        raise ValueError("a text is no index")


def _likeliest(likelihoods: list[list[float]]) -> list[int]:
    """On each line the first maximum. As in NumPy, a NaN beats every number."""
    if math.isnan(sum(map(sum, likelihoods))):
        return [each.index(next(filter(math.isnan, each), max(each))) for each in likelihoods]
    return list(map(list.index, likelihoods, map(max, likelihoods)))


def _indexes(target: str) -> list[int] | None:
    if target in ("False", "True"):
        return [int(target == "True")]
    if re.fullmatch(r"-?\d{1,9}|\[-?\d{1,9}(, ?-?\d{1,9}){0,999}]", target):
        return list(map(int, target.strip("[]").split(",")))
    return None


def _is_greedy(question: Question, responses: list[Any]) -> Any:
    """Whether greedy decoding gives a right choice. A negative index counts from the end."""
    if question.golds is None:
        return MISSING
    return max((number(responses[gold][1]) for gold in question.golds if gold != _NO_CHOICE), default=0.0)


def _labels(question: Question, pick: int) -> Any:
    return [question.golds[0], pick] if question.golds and len(question.golds) == 1 else MISSING


def _gold_and_chances(question: Question, likelihoods: list[float]) -> Any:
    """The chances are the softmax of the log-likelihoods."""
    if not question.golds or len(question.golds) > 1:
        return MISSING
    highest = max(likelihoods)
    weights = [math.exp(each - highest) for each in likelihoods]
    return [question.golds[0], list(map(divide, weights, repeat(sum(weights))))]
