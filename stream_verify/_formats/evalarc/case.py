"""The rules for each case of an evaluation, applied as the cases stream by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from math import inf

from stream_verify._core import limits
from stream_verify._core.findings import Findings
from stream_verify._core.memo import Memo
from stream_verify._core.types import DURATION, INT, OBJECT, TEXT, require
from stream_verify._formats.evalarc.case_outcome import Oddity, Outcome, judge_outcome, sound_outcomes
from stream_verify._formats.evalarc.patience import Patience
from stream_verify._formats.evalarc.reducers.case_keys import column_keys
from stream_verify._formats.evalarc.reducers.case_table import CaseTableBuilder
from stream_verify._formats.evalarc.reducers.tally import TallyBuilder
from stream_verify._scan.json_file import Rows
from stream_verify._scan.shape import DROP, KEEP, clip, table
from stream_verify._scan.values import decode, decode_column

# Of `error`, only "null, empty or something" matters.
CASES = table(
    ("seed", "case_id", "duration_seconds"),
    {"checks": KEEP, "status": KEEP, "passed": KEEP, "error": clip(len("null"))},
    others=DROP,
)

_KEY_PAGES = Memo[tuple[bytes, bytes], bytes](
    lambda columns: b"\n".join(column_keys(*columns) or ()), lambda columns: 2 * sum(map(len, columns))
)


class CaseStream:
    def __init__(
        self,
        findings: Findings,
        file_size: int,
        on_new_outcomes: Callable[[int], None],
        on_new_check_names: Callable[[int], None],
    ) -> None:
        self.findings = findings
        self.tally = TallyBuilder(findings.file, on_new_check_names)
        self.table = CaseTableBuilder()
        self.patience = Patience(file_size)
        self.length = 0
        self._on_new_outcomes = on_new_outcomes
        self._outcome_hashes: set[int] = set()
        self._outcome_count = 0

    def take(self, rows: Rows) -> None:
        if self.patience.is_spent:
            return
        seeds, case_ids, durations, rests = rows.columns
        keys, seconds, texts = _KEY_PAGES[seeds, case_ids], _total_seconds(durations), rests.split(b"\n")
        times = Counter(texts)
        self._announce(times, self.length + len(texts))
        outcomes = sound_outcomes(times)

        if not keys or seconds is None or len(outcomes) < len(times):
            self._report_faults(rows.columns[:-1], texts, outcomes)
            assert self.findings.error_count
        elif self.findings.error_count == 0:  # Once a case is at fault, no total means anything.
            self._count(keys, texts, times, outcomes)
            self.tally.seconds += seconds
        self.length += len(texts)

    def _announce(self, texts: Iterable[bytes], cases_so_far: int) -> None:
        """How many outcomes there are to judge. Unlike a cache's misses, it does not depend on chance."""
        hashes = self._outcome_hashes
        if len(hashes) <= limits.OUTCOMES_TOLD_APART:
            hashes.update(map(hash, texts))
        count = len(hashes) if len(hashes) <= limits.OUTCOMES_TOLD_APART else cases_so_far
        self._on_new_outcomes(count - self._outcome_count)
        self._outcome_count = count

    def _report_faults(
        self, columns: tuple[bytes, ...], texts: list[bytes], sound: dict[bytes, Outcome]
    ) -> None:
        findings = self.findings
        rows = zip(*map(decode_column, columns), texts, strict=True)
        for index, (seed, case_id, duration, text) in enumerate(rows, self.length):
            path, before = ("cases", index), findings.error_count
            if text.startswith(b"{"):
                require(seed, INT, (*path, "seed"), findings)
                require(case_id, TEXT, (*path, "case_id"), findings)
                if text not in sound:
                    judge_outcome(decode(text), path, findings)
                require(duration, DURATION, (*path, "duration_seconds"), findings)
            else:
                require(decode(text), OBJECT, path, findings)
            if not self.patience.spend(findings.error_count - before, findings):
                return

    def _count(
        self, keys: bytes, texts: list[bytes], times: Counter[bytes], outcomes: dict[bytes, Outcome]
    ) -> None:
        first = 0
        names_of, counts_of = {}, {}
        oddities: dict[Oddity, list[bytes]] = {}
        for text, count in times.items():  # in the order of their first cases
            names, counts, counts_of[text], oddity = outcomes[text]
            if not (group := self.tally.groups.get(names)):
                first = texts.index(text, first)
                group = self.tally.new_group(names, self.length + first)
            names_of[text], group_counts = group
            group_counts += counts * count
            if oddity:
                oddities.setdefault(oddity, []).append(text)
        self.table.add(keys, map(names_of.__getitem__, texts), map(counts_of.__getitem__, texts))
        for (code, message), odd in oddities.items():
            path = ("cases", self.length + texts.index(odd[0]), "error")
            self.findings.warn(code, path, message, count=sum(map(times.__getitem__, odd)))


def _total_seconds(column: bytes) -> float | None:
    """None unless each cell is a duration. Of all strict JSON, `float` reads only the numbers."""
    try:
        seconds = list(map(float, column.split(b"\n")))
    except ValueError:
        return None
    total = sum(seconds)
    is_negative = b"-" in column and min(seconds) < 0
    return None if is_negative or (total == inf and inf in seconds) else total
