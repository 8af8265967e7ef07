"""The rules for an evaluation as a whole, applied once its cases have been counted."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.types import ARRAY, TEXT, member
from stream_verify._formats.evalarc import kinds, oddities
from stream_verify._formats.evalarc.case import CASES, CaseStream
from stream_verify._formats.evalarc.identity import DIGESTS, WEIGHTS, Identity, check_identity
from stream_verify._formats.evalarc.patience import Patience
from stream_verify._formats.evalarc.reducers.case_keys import describe, prefix_rank, seed_of, seed_rank
from stream_verify._formats.evalarc.reducers.case_table import CaseTable
from stream_verify._formats.evalarc.reducers.tally import Tally
from stream_verify._formats.evalarc.schema import REPORT_HEADING, check_schema
from stream_verify._formats.evalarc.totals import check_flags, check_scores, check_weights
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, clip, keep, members

_CLAIMS = ("passed", "total", "assessed", "score", "weight")
SELECTION = Selection(
    members(
        {
            **REPORT_HEADING,
            "created_at": keep(limits.TIMESTAMP_BYTES),
            "task": keep(limits.SETTING_BYTES),
            "runtime": keep(limits.SETTING_BYTES),
            **dict.fromkeys((*DIGESTS, "seeds", "valid", "resolved", "status", "score"), KEEP),
            "dimensions": members({}, others=members(dict.fromkeys(_CLAIMS, KEEP), others=DROP)),
            "cases": CASES,
            "evaluation_seconds": clip(64),
        },
        others=DROP,
    )
)


class Evaluation(NamedTuple):
    """Whatever a fault has put in doubt is UNKNOWN or None, so that nothing else is blamed for it."""

    file: str
    identity: Identity
    created_at: Any = UNKNOWN
    version: Any = None
    score: Any = UNKNOWN  # as recorded; MISSING when an invalid evaluation leaves it out
    tally: Tally | None = None
    cases: CaseTable | None = None

    @property
    def flags(self) -> dict[str, Any]:
        if self.tally is None:
            return dict.fromkeys(("valid", "status", "resolved"), UNKNOWN)
        return flags_of(self.tally)


def status_word(valid: bool, good: bool) -> str:
    return "environment_error" if not valid else "passed" if good else "failed"


def flags_of(tally: Tally) -> dict[str, Any]:
    valid, resolved = tally.assessed_cases == tally.cases, tally.passed_cases == tally.cases
    return {"valid": valid, "status": status_word(valid, resolved), "resolved": resolved}


def check_evaluation(head: dict[str, Any], stream: CaseStream, findings: Findings) -> Evaluation:
    if not check_schema(head, kinds.EVALUATION, findings):
        return Evaluation(findings.file, Identity())
    created_at = member(head, "created_at", TEXT, (), findings)
    identity = check_identity(head, findings)
    weights = check_weights(head, findings)
    if weights is not UNKNOWN:
        identity[WEIGHTS] = {name: {"weight": weight} for name, weight in weights.items()}
    oddities.warn_of_timestamp(created_at, findings)
    evaluation = Evaluation(findings.file, identity, created_at, head.get("evalarc_version"))

    findings.absorb(stream.findings)
    if member(head, "cases", ARRAY, (), findings) is UNKNOWN or stream.findings.error_count:
        return evaluation
    if stream.length == 0:
        findings.error("VALUE_INVALID", ("cases",), "must be a non-empty array", recorded=[])
        return evaluation

    tally, cases = stream.tally.finish(), stream.table.finish()
    before = findings.error_count
    _check_unique(cases, stream.patience, findings)
    if findings.error_count > before:  # A repeated case spoils every count too.
        return evaluation
    if "seeds" in identity.packed and not _seeds_match(head["seeds"], cases, stream.patience, findings):
        identity["seeds"] = UNKNOWN
    counts_hold, score_holds = check_scores(head, weights, tally, findings)
    flags_hold = check_flags(head, flags_of(tally), findings)
    oddities.warn_of_durations(head.get("evaluation_seconds"), tally, findings)
    if not (counts_hold and flags_hold and "seeds" in identity.packed):
        return evaluation
    return evaluation._replace(
        score=head.get("score", MISSING) if score_holds else UNKNOWN, tally=tally, cases=cases
    )


def _check_unique(cases: CaseTable, patience: Patience, findings: Findings) -> None:
    for place, key in cases.repeats():
        first, second = sorted(cases.file_order[place - 1 : place + 1])
        message = f"{describe(key)} is also at /cases/{first}"
        findings.error("DUPLICATE_VALUE", ("cases", second, "case_id"), message)
        if not patience.spend(1, findings):
            return


def _seeds_match(seeds: list[int], cases: CaseTable, patience: Patience, findings: Findings) -> bool:
    before = findings.error_count
    declared = sorted(map(seed_rank, seeds))
    is_used = bytearray(len(declared))
    for place, prefix in cases.first_of_each_seed():
        at = bisect_left(declared, rank := prefix_rank(prefix))
        if declared[at : at + 1] == [rank]:
            is_used[at] = True
        else:
            path = ("cases", cases.file_order[place], "seed")
            findings.error("SEED_UNDECLARED", path, "is not one of `seeds`", recorded=seed_of(prefix))
            if not patience.spend(1, findings):
                break
    if findings.error_count == before and not all(is_used):  # One mistyped seed is reported once.
        for index, seed in enumerate(seeds):
            if not is_used[bisect_left(declared, seed_rank(seed))]:
                findings.error("SEED_UNUSED", ("seeds", index), "is not used by any case", recorded=seed)
                if not patience.spend(1, findings):
                    break
    return findings.error_count == before
