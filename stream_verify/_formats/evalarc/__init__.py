"""EvalArc's handoffs: an evaluation, a repetition, a comparison or a suite."""

from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.limits import JSON_BYTES
from stream_verify._formats.interface import Format, Kind

_JOB = "jobs/[a-z0-9][a-z0-9_-]*/"
_ATTEMPT = rf"attempts/{kinds.ATTEMPT_NAME}/evaluation\.json"

FORMAT = Format(
    name="EvalArc",
    package=__name__,
    looks_like=", ".join(kinds.KIND_OF_REPORT),
    kinds=(
        Kind(kinds.EVALUATION, kinds.REPORT_NAMES[kinds.EVALUATION]),
        Kind(kinds.REPETITION, kinds.REPORT_NAMES[kinds.REPETITION], _ATTEMPT),
        Kind(
            kinds.COMPARISON,
            kinds.REPORT_NAMES[kinds.COMPARISON],
            r"(baseline|current)\.json",
            conditions=("require_no_regressions", "expect_baseline"),
        ),
        Kind(
            kinds.SUITE,
            kinds.REPORT_NAMES[kinds.SUITE],
            rf"suite\.toml|plan\.json|junit\.xml|{_JOB}(repetition\.json|{_ATTEMPT})",
            conditions=("require_accepted", "expect_manifest"),
            named_sections="suites",
        ),
    ),
    schema_version="evalarc.verification.v1",
    scope=(
        "Checks that the recorded cases, summaries, gates and identities agree with each other. "
        "Does not run the candidate or the grader, and does not show who wrote the records."
    ),
    file_bytes=JSON_BYTES,
    # Many tools write a junit.xml, so that name means a suite's only beside a suite.toml.
    reserved_names=kinds.EVIDENCE_NAMES - {kinds.JUNIT} | {kinds.JOBS, kinds.ATTEMPTS},
    inner_folders=f"{kinds.JOBS}|{kinds.ATTEMPTS}|{kinds.ATTEMPT_NAME}",
    depth=len(("jobs", "id", "attempts", "0001", "evaluation.json")),
)
