"""Verify one run: its results file, then each task's samples, then the groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.runs import MetricFacts, RunFacts
from stream_verify._core.text import count_of
from stream_verify._formats.interface import Handoff, Listing
from stream_verify._formats.lm_eval import KIND, limits
from stream_verify._formats.lm_eval.claims import Row, check_claims
from stream_verify._formats.lm_eval.completeness import (
    check_count,
    check_repeats_and_filters,
    note_documents_left_out,
)
from stream_verify._formats.lm_eval.detect import samples_by_date
from stream_verify._formats.lm_eval.groups import Groups, Member
from stream_verify._formats.lm_eval.names import date_of_results, samples_name
from stream_verify._formats.lm_eval.results import Results, Task, claims_of, read_results
from stream_verify._formats.lm_eval.samples import Samples
from stream_verify._formats.metrics import require_recomputed_metrics
from stream_verify._io.handoff_files import HandoffFiles
from stream_verify._io.interface import File, Unlisted
from stream_verify._runs.builder import RunBuilder
from stream_verify._runs.judging import group_run, named_run

_NOT_LOGGED = (
    "the run was saved without its samples; run lm-eval again with `--log_samples --output_path FOLDER`"
)
_NOT_DATED = "this file's name has no date to find its samples by; pass it as lm-eval named it, beside them"
_NOT_HERE = "its samples file is not beside the results; ask for the samples_*.jsonl files of the same date"


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    reader, findings = handoff.reader, findings.about(handoff.report)
    folder = HandoffFiles(reader, limits.RUN_BYTES, limits.RUN_BYTES)
    if (report := folder.file(handoff.report, findings)) is None:
        return None
    results = read_results(reader, report)
    files, why_absent = _samples_files(handoff, results, folder, findings)
    if findings.error_count:
        return None

    runs: dict[str, RunFacts] = {}
    line_count = lines_rescored = 0
    for task in results.tasks.values():
        row = Row(task.name, findings.about(handoff.report))
        if task.name not in files:
            for claim in task.claims:
                row.skip_claim(claim, why_absent)
            runs[task.name] = named_run(_metrics(results, row), **_identity(results, row))
            continue
        samples = Samples(task, findings.about(files[task.name].path), line_count)
        with findings.catching():
            samples.read(reader, files[task.name])
            if doc_ids := check_repeats_and_filters(task, samples):
                check_count(results, task, samples, doc_ids, row.findings)
            samples.hashes.check_task(task.name, results.task_hashes.get(task.name, MISSING), row.findings)
            check_claims(task, samples, row)
            if not findings.error_count:
                runs[task.name] = _task_run(results, task, samples, row)
        line_count += samples.line_count
        lines_rescored += samples.lines_rescored
        if line_count > limits.LINES:
            break
    if findings.error_count:  # The groups would only repeat what is wrong with their tasks.
        return None

    counts = [
        (len(runs[name].cases) or task.effective, task.original) for name, task in results.tasks.items()
    ]
    note_documents_left_out(results, counts, findings)
    if lines_rescored < line_count:
        message = (
            f"the values on {line_count - lines_rescored:,} of {count_of(line_count, 'line')} are taken as "
            "recorded: text filters, text matching and a task's own scoring code are not checked"
        )
        findings.note("SCORES_NOT_CHECKED", handoff.report, message)
    all_runs = (*_group_runs(results, runs, findings), *runs.values())
    reason = "each is computed in a way that is not checked" if files else why_absent
    if findings.error_count:
        return None
    require_recomputed_metrics(all_runs, findings, reason)
    return Facts(KIND, all_runs, case_noun="sample")


def _samples_files(
    handoff: Handoff, results: Results, folder: HandoffFiles, findings: Findings
) -> tuple[dict[str, File], str]:
    """L2: each task has a samples file, and each samples file of that date has a task.

    Returns the files by task, and what to say of a task that has none.
    """
    source, date = handoff.reader.source, date_of_results(handoff.report)
    why_absent = _NOT_LOGGED if not results.task_hashes else _NOT_HERE if date else _NOT_DATED
    names = {task: samples_name(task, date) for task in results.tasks} if date else {}
    files = {}
    for task, name in names.items():
        is_in_folder = {"/", "\\", "\0"}.isdisjoint(name)  # A task's name must not lead out of it.
        if is_in_folder and isinstance(source, Unlisted):
            source.fetch(name)
        if is_in_folder and source.entry(name):
            if file := folder.file(name, findings):
                files[task] = file
        elif results.task_hashes:
            findings.warn("SAMPLES_NOT_SHARED", (), "is missing, so its task is not checked", file=name)
    if (listed := samples_by_date(Listing(source))) is None:
        message = "its folder cannot be listed, so samples files that belong to no task were not looked for"
        findings.note("SAMPLES_UNCLAIMED", handoff.report, message)
    for name in sorted({*(listed or {}).get(date or "", ())} - {*names.values()}):
        findings.warn(
            "SAMPLES_UNCLAIMED", (), "belongs to no task in the results, and was not read", file=name
        )
    return files, why_absent


def _group_runs(results: Results, tasks: dict[str, RunFacts], findings: Findings) -> list[RunFacts]:
    """The groups with the most tasks come first."""
    members = {
        name: Member(
            task.sample_len or len(tasks[name].cases) or task.effective,
            results.rows.get(name, {}),
            {
                metric.name: metric.recomputed
                for metric in tasks[name].metrics
                if metric.recomputed is not None
            },
        )
        for name, task in results.tasks.items()
    }
    groups, runs = Groups(results, members, findings.file), []
    for name in {**results.groups, **results.rows, **results.group_copies}:
        # A row that is neither a task nor a listed group is a group without tasks: its claims have no basis.
        row, recorded = Row(name, findings), results.rows.get(name, {})
        if name in tasks or not (
            name in results.groups or claims_of(recorded) or name in results.group_copies
        ):
            continue
        task_names = groups.tasks_of(name)
        groups.check(row, task_names)
        metrics = _metrics(results, row, task_names[:1])
        runs.append(
            (
                len(task_names),
                group_run(metrics, [tasks[task] for task in task_names], **_identity(results, row)),
            )
        )
    return [run for _, run in sorted(runs, key=lambda pair: -pair[0])]


def _task_run(results: Results, task: Task, samples: Samples, row: Row) -> RunFacts:
    builder, metrics = RunBuilder(), _metrics(results, row)
    first = samples.filters[task.filters[0]]
    builder.add_attempts(first.doc_ids, recorded_hashes=bytes(first.doc_hashes))
    case_rows = {doc_id: row for row, doc_id in enumerate(first.doc_ids)}
    for place, metric in enumerate(metrics):
        name, filter = metric.name.split(",", 1)
        values = samples.filters[filter].values.get(name)
        if values and values.aggregation and values.aggregation.scores_one_line:
            rows = [case_rows[samples.filters[filter].doc_ids[row]] for row in values.rows]
            numbers = list(map(values.aggregation.total, zip(values.firsts), zip(values.seconds)))
            scored = builder.values(metric.name, rows, numbers, decides_passing=place == 0)
            metrics[place] = metric._replace(values=scored)
    return builder.finish(metrics, **_identity(results, row))


def _metrics(results: Results, row: Row, like_tasks: Sequence[str] = ()) -> list[MetricFacts]:
    """lm-eval may record no direction for a group, which then has its tasks'."""
    directions = [results.higher_is_better.get(name) for name in (row.name, *like_tasks)]
    return [
        metric._replace(
            is_quality="_stderr," not in metric.name,
            direction="lower"
            if any(
                type(each) is dict and each.get(metric.name.partition(",")[0]) is False for each in directions
            )
            else "higher",
        )
        for metric in row.metrics
    ]


def _identity(results: Results, row: Row) -> dict[str, Any]:
    config = results.tasks[row.name].config if row.name in results.tasks else {}
    dataset = (config.get(key) for key in ("dataset_path", "dataset_name"))
    return {
        **dict.fromkeys(("name", "task", "job"), row.name),
        "created_at": results.created_at,
        "candidate": results.model,
        "grader": None,
        "dataset": "/".join(part for part in dataset if type(part) is str) or None,
    }
