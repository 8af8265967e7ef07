"""What a log claims about its run."""

from __future__ import annotations

from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.text import Pointer, brief_json
from stream_verify._formats.inspect import limits, records, releases
from stream_verify._scan.record import Record

_VERSIONS = (1, 2)


class RecordedFigure(NamedTuple):
    """One recorded value of a metric."""

    path: Pointer
    label: str  # its key in the result
    name: str
    group: str | None  # the metric's name, if that has several values
    params: dict[str, Any]
    value: Any


class ScorerResult(NamedTuple):
    """The figures of one scorer and reducer, over the whole of each score or over one key of it."""

    scorer: str
    name: str
    reducer: str | None
    figures: list[RecordedFigure]
    members: Record


class Header:
    """`head` has the members of a `.json` log. `start` is `_journal/start.json` of a finished `.eval` log."""

    def __init__(self, head: dict[str, Any], start: Any = None) -> None:
        version = head.get("version")
        # The version is a known one (I3).
        if version is not None and (type(version) is not int or version not in _VERSIONS):
            message = f"has the log version {brief_json(version)}, and only 1 and 2 are known"
            raise EvidenceError("SCHEMA_UNKNOWN", "", message, ("version",))
        self.members: Record = records.whole_log().read(head)
        self.eval: Record = self.members["eval"]
        self.config: Record = self.eval["config"]
        self.totals: Record = self.members["results"]
        self.start: Record | None = None if start is None else records.START.read(start)["eval"]
        self.is_success: bool = self.members["status"] == "success"
        self.epochs: int = self.config["epochs"] or 1

        self.results = list(map(_result, self.totals["scores"]))
        self.reductions: list[Record] = self.members["reductions"] + self.totals["sample_reductions"]
        refuse_past(limits.RESULTS, len(self.results), "results")
        refuse_past(limits.RESULTS, len(self.reductions), "reductions")

        # The release that first wrote the log, and the earliest that can have computed its results
        self.first_release = max(
            releases.release_of(part["packages"]["inspect_ai"]) for part in (self.eval, self.start) if part
        )
        self.scoring_release = max(self.first_release, self._release_shown_by_members())

    def _release_shown_by_members(self) -> int:
        """Only a release that runs scorers writes these members. One that saves a log again does not."""
        if any(figure.group for result in self.results for figure in result.figures):
            return releases.RECORDS_GROUP
        names = "scored_samples", "unscored_samples"
        counts = (result.members[name] for result in self.results for name in names)
        return releases.METRICS_SKIP_NAN if any(count is not None for count in counts) else 0


def _result(result: Record) -> ScorerResult:
    figures = [
        RecordedFigure(each.path, label, each["name"], each["group"], each["params"], each["value"])
        for label, each in result["metrics"].items()
    ]
    scorer = result["name"] if result["scorer"] is None else result["scorer"]
    return ScorerResult(scorer, result["name"], result["reducer"], figures, result)
