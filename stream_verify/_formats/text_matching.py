"""Compare a model's text with the expected one, in the ways that evaluations commonly do."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from stream_verify._formats.patterns import GIVEN_UP, Patterns

_DELETED_BY_OPTION = {"ignore_punctuation": string.punctuation, "ignore_numbers": string.digits}
_ESCAPE = r"""\\(?:[\\'nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"""
# One item of a list of strings, as Python prints it, with what follows it
_ITEM = rf"""(?:'([^'\\]*(?:{_ESCAPE}[^'\\]*)*)'|"([^"\\]*(?:{_ESCAPE}[^"\\]*)*)")(?:, |]\Z)"""
_MOST_MENTIONS = 1_000  # of a question's choices in one text


def for_exact_match(
    texts: Iterable[str], options: Mapping[str, Any], patterns: Patterns, *, may_grow: bool = False
) -> dict[str, Any]:
    """What each text is compared as, or `GIVEN_UP`. The options are those of the usual `exact_match` metric.

    That metric uses NumPy, which drops NULs from the end of a text and never makes one longer.
    A text `may_grow` in lower case, as U+0130 does, only if it is in an array with longer ones.
    """
    results: dict[str, Any] = dict.fromkeys(texts, GIVEN_UP)
    marks = "".join(marks for name, marks in _DELETED_BY_OPTION.items() if options.get(name))
    deleted, ignores_case = str.maketrans("", "", marks), options.get("ignore_case")
    for original, text in zip(list(results), _without_ignored(list(results), options, patterns), strict=True):
        if text is not GIVEN_UP:
            text = text.lower()[: None if may_grow else len(text)] if ignores_case else text
            results[original] = (text.translate(deleted) if deleted else text).rstrip("\0")
    return results


def for_mentions(texts: list[str], options: Mapping[str, Any], patterns: Patterns) -> list[str] | None:
    """The same options, where punctuation is that of all scripts. None if a pattern was given up on."""
    if GIVEN_UP in (texts := _without_ignored(texts, options, patterns)):
        return None
    if options.get("ignore_case"):
        texts = list(map(str.lower, texts))
    if options.get("ignore_punctuation"):
        marks = {ord(each): None for each in set().union(*texts) if unicodedata.category(each)[0] == "P"}
        texts = [text.translate(marks) for text in texts]
    return texts


def _without_ignored(texts: list[Any], options: Mapping[str, Any], patterns: Patterns) -> list[Any]:
    for pattern in options.get("regexes_to_ignore") or ():
        texts = patterns.delete(pattern, texts)
    return texts


def mentions_of(text: str, choices: list[str]) -> list[str] | None:
    """The choices as they occur in the text, without overlap. Of two at one place, the first listed.

    None if there are too many, as there are of an empty choice.
    """
    found: list[str] = []
    starts = {choice: start for choice in choices if (start := text.find(choice)) >= 0}
    while starts and len(found) <= _MOST_MENTIONS:
        found.append(min(starts, key=starts.__getitem__))
        end = starts[found[-1]] + len(found[-1])
        later = (
            (choice, start if start >= end else text.find(choice, end)) for choice, start in starts.items()
        )
        starts = {choice: start for choice, start in later if start >= 0}
    return found if len(found) <= _MOST_MENTIONS else None


def printed_strings(printed: str) -> list[str] | None:
    """The items of a list of strings that Python has printed. None if the text is anything else."""
    items, start, pattern = [], 1, re.compile(_ITEM)
    while item := pattern.match(printed, start):
        items.append(
            (item[1] or item[2] or "").encode("latin-1", "backslashreplace").decode("unicode_escape")
        )
        start = item.end()
    return items if start == len(printed) and printed.endswith("]") else None
