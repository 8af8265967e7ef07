"""Judge each distinct outcome of a batch once. An *outcome* is a case's checks, status and `passed`."""

from array import array
from contextlib import suppress
from typing import Any, NamedTuple

from stream_verify._core.findings import Findings, TooManyErrors
from stream_verify._core.limits import KIB
from stream_verify._core.types import OBJECT
from stream_verify._formats.evalarc.case import check_outcome
from stream_verify._formats.evalarc.case_counts import pack_counts
from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._scan.values import decode_filled_column

_REMEMBERED_BYTES = 64 * KIB


class ValidOutcome(NamedTuple):
    status: str
    name_set: int  # its code in the index
    counts: bytes  # as `pack_counts` gives them
    name_codes: "array[int]"
    results: list[bool | None]  # of the checks, in the order of `name_codes`


class Outcomes:
    """Judges the outcomes of the evaluations that share one index.

    A batch mostly repeats the outcomes of earlier ones, in its own file or in an earlier attempt. So the
    outcomes are remembered, for as long as they are few.
    """

    def __init__(self, index: CaseIndex) -> None:
        self.index = index
        self._known: dict[bytes, ValidOutcome] = {}

    def judge(self, texts: list[bytes]) -> list[ValidOutcome] | None:
        """Decode and check each outcome.

        None if one breaks a rule. Nothing is reported, since the rows are not known here.
        """
        known = self._known
        if new := [text for text in texts if text not in known]:
            outcomes = decode_filled_column(b"\n".join(new))
            if not _keep_the_rules(outcomes):
                return None
            known.update(zip(new, self._encode(outcomes), strict=True))
        if sum(map(len, known)) > _REMEMBERED_BYTES:
            self._known = {}
        return list(map(known.__getitem__, texts))

    def _encode(self, outcomes: list[dict[str, Any]]) -> list[ValidOutcome]:
        index, name_lists = self.index, [tuple(sorted(outcome["checks"])) for outcome in outcomes]
        codes_of = {
            names: array("I", index.name_codes(names).tolist()) for names in dict.fromkeys(name_lists)
        }
        name_sets = index.name_sets.add([codes_of[names].tobytes() for names in name_lists]).tolist()
        encoded = []
        for outcome, names, name_set in zip(outcomes, name_lists, name_sets, strict=True):
            status, results = outcome["status"], list(map(outcome["checks"].get, names))
            encoded.append(
                ValidOutcome(status, name_set, pack_counts(status, results), codes_of[names], results)
            )
        return encoded


def _keep_the_rules(outcomes: list[Any]) -> bool:
    if not all(map(OBJECT.holds, outcomes)):
        return False
    trial = Findings()
    with suppress(TooManyErrors):
        for outcome in outcomes:
            check_outcome(outcome, (), trial)
    return not trial.error_count
