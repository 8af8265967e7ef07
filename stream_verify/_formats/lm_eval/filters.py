"""lm-eval's own filters, which extract an answer from the responses to a request."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain, islice, repeat
from operator import eq, itemgetter
from string import ascii_uppercase
from typing import Any

from stream_verify._formats.lm_eval.line_scores import Check
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._formats.patterns import GIVEN_UP, Patterns
from stream_verify._formats.text_matching import for_mentions, mentions_of

Step = Mapping[str, Any]  # an entry of a filter's list, with its `function` and its options

_DEFAULT_PATTERN, _DEFAULT_FALLBACK = r"#### (\-?[0-9\.\,]+)", "[invalid]"
_OF_LISTS: dict[str, Callable[[Step], Callable[[Any], Any]]] = {
    "take_first": lambda _: itemgetter(0),
    "take_first_k": lambda step: itemgetter(slice(step["k"])),
    "majority_vote": lambda _: lambda responses: [Counter(responses).most_common(1)[0][0]],
}
_OF_TEXTS = ("remove_whitespace", "lowercase", "uppercase", "map", "regex", "multi_choice_regex")


def filter_check(task: Task, name: str, patterns: Patterns) -> Check | None:
    """L23: a filter's steps, applied in order to `resps`, give `filtered_resps`.

    None if a step is the task's own code.
    """
    steps = task.filters[name]
    if not steps or not all(step.get("function") in (*_OF_LISTS, *_OF_TEXTS) for step in steps):
        return None
    # A response that was null is written as "None", and the steps with patterns took it as empty.
    readings = [partial(_filtered, steps, patterns, null, (0, 4, 13)) for null in (None, "None")]
    readings += [partial(_filtered, steps, patterns, None, task.release)] * (task.release < (0, 4, 13))
    return Check("filtered_resps", readings, is_same=eq)


def _filtered(
    steps: list[dict[str, Any]], patterns: Patterns, null: Any, release: Any, lines: Lines
) -> list[Any]:
    by_line = lines.member("resps")
    requests = list(chain.from_iterable(by_line))  # each with its responses, one for each repeat
    texts = _TextSteps(lines, patterns, null, release)
    for step in steps:
        if step["function"] in _OF_LISTS:
            requests = list(map(_OF_LISTS[step["function"]](step), requests))
        else:
            requests = texts.apply(step, requests)
    filtered = _split_like(by_line, requests)
    for row in texts.rows_given_up:
        filtered[row] = GIVEN_UP
    return filtered


def _split_like(lists: list[Any], items: Iterable[Any]) -> list[Any]:
    """The items, in lists of the same lengths as `lists`."""
    return list(map(list, map(islice, repeat(iter(items)), map(len, lists))))


class _TextSteps:
    """The steps that change each response by itself, for one batch of lines."""

    def __init__(self, lines: Lines, patterns: Patterns, null: Any, release: tuple[int, ...]) -> None:
        self.rows_given_up: set[int] = set()
        self._lines = lines
        self._patterns = patterns
        self._null = null
        self._release = release

    def apply(self, step: Step, requests: list[Any]) -> list[Any]:
        texts, function = list(chain.from_iterable(requests)), step["function"]
        if function == "multi_choice_regex":
            pairs = zip(self._extracted(step, texts, ""), texts, self._rows_of_texts(requests), strict=True)
            changed = [answer or self._named_choice(step, text or "", row) for answer, text, row in pairs]
        elif function == "regex":
            changed = self._extracted(step, texts, _fallback(step))
        else:
            # A text that many requests share is changed once, and so takes memory once.
            distinct = dict.fromkeys(texts)
            changes = dict(zip(distinct, map(self._change(step), distinct), strict=True))
            changed = list(map(changes.__getitem__, texts))
        if GIVEN_UP in changed:
            pairs_with_rows = zip(changed, self._rows_of_texts(requests), strict=True)
            self.rows_given_up.update(row for text, row in pairs_with_rows if text is GIVEN_UP)
            changed = ["" if text is GIVEN_UP else text for text in changed]
        return _split_like(requests, changed)

    def _rows_of_texts(self, requests: list[Any]) -> list[int]:
        rows = (row for row, each in enumerate(self._lines.member("resps")) for _ in each)
        return [row for row, responses in zip(rows, requests, strict=True) for _ in responses]

    def _change(self, step: Step) -> Callable[[str], str]:
        if step["function"] == "map":
            mapping, default = step.get("mapping_dict") or {}, step.get("default_value")
            return lambda text: self._lines.as_written(mapping.get(text, default))
        if step["function"] == "remove_whitespace":
            return str.lstrip if self._release < (0, 4, 11) else str.strip
        return str.lower if step["function"] == "lowercase" else str.upper

    def _extracted(self, step: Step, texts: list[Any], fallback: str) -> list[Any]:
        """The chosen match of the pattern in each text. Of several groups, the first that is not empty."""
        texts = ["" if text is None or text == self._null else text for text in texts]
        pattern, index = step.get("regex_pattern", _DEFAULT_PATTERN), step.get("group_select", 0)
        found = self._patterns.find(pattern, texts, index)
        answers = (next(filter(None, each), None) if type(each) is tuple else each for each in found)
        return [fallback if each is None else each if each is GIVEN_UP else each.strip() for each in answers]

    def _named_choice(self, step: Step, text: str, row: int) -> Any:
        """The letter of a choice whose text is in the response, or else a letter that follows a colon."""
        texts = for_mentions([text, *map(str.strip, self._lines.field(row, "choices"))], step, self._patterns)
        if texts is None or len(choices := texts[1:]) > len(ascii_uppercase):
            return GIVEN_UP
        letters, index = dict(zip(choices, ascii_uppercase, strict=False)), step.get("group_select", 0)
        tried = choices if self._release < (0, 4, 13) else sorted(choices, key=len, reverse=True)
        if (mentions := mentions_of(texts[0], tried)) is None:
            return GIVEN_UP
        if mentions and (mention := mentions[index].strip()):
            return f"({letters[mention]})" if mention in letters else mention
        after_colons = re.findall(rf":\s*([{ascii_uppercase[: len(choices)]}])", text) if choices else []
        return f"({after_colons[index]})" if after_colons else _fallback(step)


def _fallback(step: Step) -> str:
    return str(step.get("fallback", _DEFAULT_FALLBACK))
