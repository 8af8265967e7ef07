"""BLEU and chrF against one reference, from 0 to 100, with the default options of sacreBLEU.

A sentence gives counts, and a figure takes the numbered sums of those counts over all sentences.
"""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat

_BLEU_ORDERS = range(1, 5)
_CHARACTER_ORDERS, _WORD_ORDERS = range(1, 7), range(1, 3)
_RECALL_WEIGHT = 4  # chrF's beta of 2, squared

_REPLACED = {"<skipped>": "", "-\n": "", "\n": " ", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_SPACED = {ord(mark): f" {mark} " for mark in string.punctuation if mark not in "'-.,"}
_BESIDE_DIGITS = ((r"([^0-9])([.,])", r"\1 \2 "), (r"([.,])([^0-9])", r" \1 \2"), (r"([0-9])(-)", r"\1 \2 "))


def bleu_counts(reference: str, prediction: str) -> list[int]:
    """For each order of n-grams: how many the prediction has, how many the reference, and the matches."""
    words = _bleu_words(reference), _bleu_words(prediction)
    return [count for order in _BLEU_ORDERS for count in _overlap(*words, order)]


def bleu(sums: Mapping[int, float]) -> float:
    predicted, referenced, matches = _by_order(sums)
    if not any(matches) or not all(predicted):
        return 0.0
    log_precision, smoothing = 0.0, 1.0
    for match_count, count in zip(matches, predicted, strict=True):
        smoothing /= 1 if match_count else 2  # The k-th order without a match counts 1/2^k of one.
        log_precision += math.log((match_count or smoothing) / count)
    brevity_penalty = min(0.0, 1 - referenced[0] / predicted[0])
    return 100 * math.exp(log_precision / len(predicted) + brevity_penalty)


def chrf_counts(reference: str, prediction: str, *, with_words: bool = False) -> list[int]:
    """As `bleu_counts`, for n-grams of characters. chrF++ adds those of words."""
    characters = "".join(reference.split()), "".join(prediction.split())
    overlaps = [_overlap(*characters, order) for order in _CHARACTER_ORDERS]
    if with_words:
        words = _chrf_words(reference), _chrf_words(prediction)
        overlaps += (_overlap(*words, order) for order in _WORD_ORDERS)
    # An order of which the reference has no n-gram does not count against the prediction.
    return [count if overlap[1] else 0 for overlap in overlaps for count in overlap]


def chrf(sums: Mapping[int, float]) -> float:
    orders = [order for order in zip(*_by_order(sums), strict=True) if order[0] and order[1]]
    if not any(matches for _, _, matches in orders):
        return 0.0
    precision = sum(matches / predicted for predicted, _, matches in orders) / len(orders)
    recall = sum(matches / referenced for _, referenced, matches in orders) / len(orders)
    return 100 * (1 + _RECALL_WEIGHT) * precision * recall / (_RECALL_WEIGHT * precision + recall)


def _by_order(sums: Mapping[int, float]) -> tuple[list[float], list[float], list[float]]:
    counts = [sums[index] for index in range(len(sums))]
    return counts[0::3], counts[1::3], counts[2::3]


def _overlap(reference: Sequence[str], prediction: Sequence[str], order: int) -> tuple[int, int, int]:
    referenced, predicted = (
        Counter(zip(*(units[start:] for start in range(order)), strict=False))
        for units in (reference, prediction)
    )
    matches = sum(map(min, predicted.values(), map(referenced.get, predicted, repeat(0))))
    return predicted.total(), referenced.total(), matches


def _bleu_words(text: str) -> list[str]:
    """The tokenisation that is known as 13a."""
    text = text.rstrip()
    for old, new in _REPLACED.items():
        text = text.replace(old, new)
    text = f" {text} ".translate(_SPACED)
    for pattern, spaced in _BESIDE_DIGITS:
        text = re.sub(pattern, spaced, text)
    return text.split()


def _chrf_words(text: str) -> list[str]:
    """One mark is split off a word: from its end, or else from its start."""
    words: list[str] = []
    for word in text.split():
        cut = -1 if word[-1] in string.punctuation else int(word[0] in string.punctuation)
        words += filter(None, (word[:cut], word[cut:]))
    return words
