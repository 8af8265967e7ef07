"""`stream-verify batch`"""

from __future__ import annotations

import gc
import json
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import IO

from stream_verify._cli import flags
from stream_verify._cli.report_files import checked_report_files
from stream_verify._cli.terminal import ProgressBar, is_terminal, say, show_result, wants_colour
from stream_verify._core.findings import UsageError, crash_finding
from stream_verify._core.result import Result, result_from_json, with_path
from stream_verify._engine.batch.api import outcomes_of
from stream_verify._engine.batch.audit import DIGESTS_KEY, Audit
from stream_verify._engine.batch.journal import Journal, Line, key_of
from stream_verify._engine.batch.search import Search, label_of
from stream_verify._engine.batch.task import Task, TaskResult
from stream_verify._engine.batch.whole import IDENTITY_KEY
from stream_verify._engine.batch.workers import Workers, dask_workers
from stream_verify._engine.handoff import result_of_error
from stream_verify._io.output import writing
from stream_verify._io.threads import usable_cpus
from stream_verify._reports import csv, github, junit, text
from stream_verify._reports.totals import Totals


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("roots", metavar="ROOT", nargs="+", help="a folder, archive or URL to search")
    flags.add_conditions(parser).add_argument(
        "--against", metavar="EARLIER", action=flags.Once, help="the handoffs of an earlier --output file"
    )
    output = flags.add_output(parser, "print each result as a line of JSON")
    output.add_argument(
        "--output", metavar="FILE", action=flags.Once, help="write each result as a line of JSON"
    )
    output.add_argument("--resume", action="store_true", help="continue --output; reuse what is unchanged")
    output.add_argument("--csv", metavar="FILE", action=flags.Once, help="write a row for each run")
    reading = flags.add_reading(parser, flags.PROCESSES)
    flags.add_exclude(reading)
    reading.add_argument("--scheduler", metavar="ADDRESS", action=flags.Once, help="run on this Dask cluster")


def run(options: Namespace) -> int:
    gc.freeze()  # Forked workers then share what is loaded so far.
    gc.enable()
    report_files = None
    try:
        report_files = checked_report_files(options, options.roots)
        batch = _Batch(options)
        with ExitStack() as resources:
            batch.run(resources)
            report_files.write_batch(batch.totals, batch.cases, batch.csv_file())
    except BrokenPipeError:
        raise
    except Exception as error:
        result = with_path(result_of_error("", crash_finding(error)))
        if report_files:
            report_files.write_failure(result)
        show_result(result, as_json=options.json, annotate=options.github)
        return 2
    if not options.json:
        say(text.batch_lines(batch.totals, wants_colour(sys.stdout)), sys.stdout)
    else:
        for note in batch.totals.notes_on_the_search():  # No line of the JSON says these.
            batch.tell(note)
    return batch.totals.exit_code


class _Batch:
    def __init__(self, options: Namespace) -> None:
        if options.resume and not options.output:
            raise UsageError("--resume needs --output FILE, the file to continue")
        if options.resume and options.against:
            raise UsageError("--against reads everything again, so it cannot go with --resume")
        self.totals = Totals()
        self.cases: list[junit.JunitCase] = []
        self._options = options
        self._request = flags.request_of(options, None, 1)
        self._audit = Audit(options.against) if options.against else None
        self.totals.is_audit = self._audit is not None
        self._csv_rows: IO[bytes] | None = None
        self._search = Search(
            options.exclude, options.follow_links, self._audit.had_folder if self._audit else lambda _: False
        )
        self._annotations = github.Annotations()
        self._journal: Journal | None = None
        self._task_count = 0
        self._bar = ProgressBar("handoffs")

    def run(self, resources: ExitStack) -> None:
        options = self._options
        workers = self._workers(resources)
        if options.output:
            self._journal = resources.enter_context(closing(Journal(options.output, options.resume)))
        if options.csv:  # The rows wait on disk, so that the file can be written whole.
            with writing(options.csv):
                self._csv_rows = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        resources.callback(self._bar.clear)
        expected = self._search.count(options.roots) if is_terminal(sys.stderr) else 0
        outcomes = outcomes_of(options.roots, self._search, self._request, workers, prepare=self._prepare)
        for done, outcome in enumerate(resources.enter_context(closing(outcomes)), 1):
            self._take(outcome)
            self._bar.show(done, max(expected, self._task_count))
        for result in self._audit.missing(set(map(key_of, self._search.skipped))) if self._audit else ():
            self._record(result, self._line_of(result))
        self._annotate(self._annotations.finish())
        self.totals.passed_over, self.totals.skipped = self._search.passed_over, self._search.skipped
        if self._journal:
            self._journal.finish(map(label_of, options.roots))

    def csv_file(self) -> dict[str, Iterable[bytes]]:
        if self._csv_rows is None:
            return {}
        with writing(self._options.csv):
            self._csv_rows.seek(0)
        return {self._options.csv: chain([f"{csv.BATCH_HEADER}\n".encode()], self._csv_rows)}

    def _workers(self, resources: ExitStack) -> Workers | None:
        if self._options.scheduler is not None:
            return resources.enter_context(
                dask_workers(self._options.scheduler, self._options.jobs, self.tell)
            )
        count = self._options.jobs or usable_cpus()
        return resources.enter_context(Workers(count)) if count > 1 else None

    def tell(self, news: str) -> None:
        self._bar.clear()
        say([f"stream-verify: {news}"], sys.stderr)

    def _prepare(self, task: Task) -> Task:
        self._task_count += 1
        return task._replace(
            earlier_stamp=self._journal.earlier_stamp(task.label) if self._journal else None,
            earlier_line=partial(self._journal.reuse, task.label) if self._journal and task.whole else None,
            wants_digests=bool(self._journal or self._audit or self._options.json),
        )

    def _take(self, outcome: TaskResult) -> None:
        result, stamp, digests = outcome.result, outcome.stamp, outcome.digests
        if result is None:
            assert self._journal is not None
            line = self._journal.reuse(outcome.label)
            self._record(result_from_json(line), line)
            return
        if self._audit:  # What an audit says depends on the earlier results too, so it is never reused.
            result, stamp = self._audit.compare(result, digests), None
        line = self._line_of(result, stamp, digests)
        self._record(result, line | {IDENTITY_KEY: outcome.identity} if stamp and outcome.identity else line)

    def _line_of(
        self, result: Result, stamp: str | None = None, digests: dict[str, str] | None = None
    ) -> Line:
        """A result's line of JSON. It is empty where no line is written."""
        if not (self._journal or self._options.json):
            return {}
        line = result.to_dict() | ({} if digests is None else {DIGESTS_KEY: digests})
        if self._journal:
            line |= {"reused": False, "stamp": stamp, "location": self._journal.location_of(result.path)}
        return line

    def _record(self, result: Result, line: Line) -> None:
        options = self._options
        self.totals.add(result, is_reused=line.get("reused", False))
        if options.junit:
            self.cases.append(junit.batch_case(result))
        if self._journal:
            self._journal.add(line)
        if self._csv_rows:
            with writing(options.csv):
                self._csv_rows.writelines(f"{row}\n".encode() for row in csv.batch_lines(result))
        if options.json:
            self._bar.clear()
            say([json.dumps(line)], sys.stdout)
        if options.github:
            self._annotate(self._annotations.of_batch_result(result))

    def _annotate(self, lines: Iterable[str]) -> None:
        say(lines, sys.stderr if self._options.json else sys.stdout)
