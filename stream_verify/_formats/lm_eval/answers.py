"""What a line asked and what the model answered, for `--with-text` and for comparing runs."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from stream_verify._formats.lm_eval.aggregations import WRONG_SHAPE
from stream_verify._formats.lm_eval.choices import ChoiceReading
from stream_verify._formats.lm_eval.line_scores import read_each
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task

Texts = tuple[str | None, str | None, str | None]


def answer_column(task: Task, lines: Lines) -> bytes:
    """Each line's answer as JSON: the number of its choice, or else what its filter extracted."""
    if task.config["output_type"] != "multiple_choice":
        return lines.text("filtered_resps")
    picks = read_each(ChoiceReading(task).picks, lines)
    return b"\n".join(b"%d" % pick if type(pick) is int else b"" for pick in picks)


def texts_of(task: Task, lines: Lines) -> list[Texts]:
    """Each line's question, target and answer. A choice is shown by its text."""
    targets: list[Any] = lines.targets.codes.pick(lines.targets.values)
    answers = list(map(_first_response, lines.member("resps")))
    if task.config["output_type"] == "multiple_choice":
        reading = ChoiceReading(task)
        pairs = zip(read_each(reading.questions, lines), read_each(reading.picks, lines), strict=True)
        for row, (question, pick) in enumerate(pairs):
            with suppress(*WRONG_SHAPE):
                count = len(lines.member("resps")[row])
                names = question.choices or [f"choice {number + 1}" for number in range(count)]
                answers[row] = names[pick]
                targets[row] = " or ".join(names[gold] for gold in question.golds)
    return list(zip((_question(task, prompt) for prompt in lines.prompts), targets, answers, strict=True))


def _question(task: Task, prompt: Any) -> str:
    """The prompt, without the examples before the question if a delimiter shows where they end."""
    text = prompt.decode() if type(prompt) is bytes else str(prompt)
    shots, delimiter = task.config["num_fewshot"], task.config["fewshot_delimiter"]
    if type(shots) is int and 0 < shots < len(text) and type(delimiter) is str and delimiter:
        return text.removeprefix(str(task.config["description"])).split(delimiter, shots)[-1]
    return text


def _first_response(responses: Any) -> str | None:
    with suppress(*WRONG_SHAPE):
        return str(responses[0][0])
    return None
