"""Verify one run of lm-eval: its results file, then each task's samples, then the groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._core.runs import RunFacts
from stream_verify._formats.interface import Handoff
from stream_verify._formats.lm_eval import KIND, limits
from stream_verify._formats.lm_eval.completeness import check_completeness, warn_of_documents_left_out
from stream_verify._formats.lm_eval.copies import check_copies, check_no_task_is_gone
from stream_verify._formats.lm_eval.figures import Verdicts, check_figures
from stream_verify._formats.lm_eval.groups import group_runs
from stream_verify._formats.lm_eval.line_findings import LineFindings
from stream_verify._formats.lm_eval.reading import SamplesReader
from stream_verify._formats.lm_eval.results import ResultsFile, read_results
from stream_verify._formats.lm_eval.runs import case_values, task_run
from stream_verify._formats.lm_eval.samples import Samples
from stream_verify._formats.lm_eval.samples_files import OF_NO_TASK, find_samples
from stream_verify._formats.lm_eval.scoring import check_output_type
from stream_verify._formats.lm_eval.without_samples import check_without_samples
from stream_verify._formats.metrics import require_recomputed_metrics
from stream_verify._io.handoff_files import HandoffFiles
from stream_verify._io.interface import File


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    findings = findings.about(handoff.report)
    folder = HandoffFiles(handoff.reader, limits.RUN_BYTES, limits.RUN_BYTES)
    if (report := folder.file(handoff.report, findings)) is None:
        return None
    results = read_results(handoff.reader, report)
    check_copies(results, findings)
    check_no_task_is_gone(results, findings)
    files, why_absent = find_samples(handoff, results, folder, findings)

    runs: dict[str, RunFacts] = {}
    for name, reason in why_absent.items():
        verdicts = Verdicts(name, findings)
        check_without_samples(results.tasks[name], verdicts, reason)
        runs[name] = task_run(results, results.tasks[name], verdicts, None)
    for samples in _read_samples(handoff, results, report, files, findings):
        if run := _finish_task(results, samples, findings.about(handoff.report)):
            runs[samples.task.name] = run
    if findings.error_count:  # The groups would only repeat what is wrong with their tasks.
        return None

    warn_of_documents_left_out(results, runs, findings)
    if unchecked := sum(run.scores_unchecked or 0 for run in runs.values()):
        total = unchecked + sum(run.scores_checked or 0 for run in runs.values())
        taken = f"takes {unchecked:,} of {total:,} scores as recorded"
        findings.note("SCORES_NOT_CHECKED", report.path, f"{taken}, without following them back to responses")
    all_runs = (*group_runs(results, runs, findings), *(runs[name] for name in results.tasks))
    if findings.error_count:
        return None
    # L27: each task has a quality metric that was recomputed.
    require_recomputed_metrics(all_runs, findings, "the results have no figure")
    return Facts(KIND, all_runs, case_noun="sample")


def _read_samples(
    handoff: Handoff, results: ResultsFile, report: File, files: Mapping[str, File], findings: Findings
) -> Iterator[Samples]:
    """The samples of each task that could be read to their end."""
    reader = SamplesReader(handoff.reader)

    def start(task: str, file: File, *path: str) -> Samples:
        of_lines = LineFindings(findings.about(file.path), path)
        return Samples(results.tasks[task], handoff, reader.patterns, of_lines)

    for task, file in files.items():
        samples = start(task, file)
        with samples.findings.file.catching():
            reader.read(file, samples.add)
            yield samples
        if reader.is_past_a_limit:
            return
    listed = results.head["samples"]
    inside = {task: start(task, report, "samples", task) for task in listed if task in results.tasks}
    for task in sorted(listed.keys() - inside.keys()):
        findings.warn("SAMPLES_UNCLAIMED", ("samples", task), OF_NO_TASK)
    if inside:
        with findings.catching():
            reader.read_from_results(report, {task: samples.add for task, samples in inside.items()})
            yield from inside.values()


def _finish_task(results: ResultsFile, samples: Samples, findings: Findings) -> RunFacts | None:
    """Apply the rules that need all of a task's lines. None after an error."""
    verdicts, of_lines = Verdicts(samples.task.name, findings), samples.findings
    of_lines.finish()
    check_output_type(samples.task, findings)
    check_completeness(results, samples, findings)
    has_errors = findings.error_count + of_lines.file.error_count
    check_figures(samples, {} if has_errors else case_values(samples), verdicts)
    if findings.error_count + of_lines.file.error_count:
        return None
    return task_run(results, samples.task, verdicts, samples)
