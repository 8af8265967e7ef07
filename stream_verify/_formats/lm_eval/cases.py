"""A task's documents, as the cases of a run."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator

from stream_verify._core.runs import PAGE_CASES, CasePage, Outcome
from stream_verify._formats.lm_eval.samples import DIGEST_BYTES, FilterLines, Values

_UNSCORED = Outcome("unscored", 1, None, None)


class Cases:
    """A case's score is what the task's first metric would be for that document alone."""

    def __init__(self, lines: FilterLines, values: Values | None, *, higher_is_better: bool) -> None:
        self._lines = lines
        self._scores = array("d", [math.nan]) * len(lines.doc_ids)
        self._outcomes: dict[float, Outcome] = {}  # only where every score is 0 or 1
        self.all_passed = False
        if values and values.aggregation and values.aggregation.scores_one_line:
            for row, first, second in zip(values.rows, values.firsts, values.seconds, strict=True):
                self._scores[row] = values.aggregation.total((first,), (second,))
            if all(score in (0, 1) or math.isnan(score) for score in self._scores):
                best = float(higher_is_better)
                self._outcomes = {
                    best: Outcome("passed", 1, 0, best),
                    1 - best: Outcome("failed", 1, 1, 1 - best),
                }
                self.all_passed = self._scores.count(best) == len(self._scores)

    def pages(self) -> Iterator[CasePage]:
        doc_ids, doc_hashes = self._lines.doc_ids, self._lines.doc_hashes
        order = array("I", sorted(range(len(doc_ids)), key=doc_ids.__getitem__))
        for start in range(0, len(order), PAGE_CASES):
            rows = order[start : start + PAGE_CASES]
            yield CasePage(
                [None] * len(rows),
                [doc_ids[row] for row in rows],
                [self._outcome(self._scores[row]) for row in rows],
                [doc_hashes[row * DIGEST_BYTES : (row + 1) * DIGEST_BYTES].hex() for row in rows],
            )

    def _outcome(self, score: float) -> Outcome:
        if not math.isfinite(score):
            return _UNSCORED
        return self._outcomes.get(score) or Outcome("scored", 1, None, score)
