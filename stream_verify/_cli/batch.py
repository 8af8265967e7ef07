"""`stream-verify batch`"""

from __future__ import annotations

import gc
import json
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from typing import IO

from blake3 import blake3

from stream_verify._cli import flags
from stream_verify._cli.report_files import checked_report_files
from stream_verify._cli.terminal import ProgressBar, is_terminal, say, show_result, wants_colour
from stream_verify._core.findings import UsageError, crash_finding
from stream_verify._core.result import json_of, result_from_json, with_path
from stream_verify._core.urls import is_url
from stream_verify._engine.batch.audit import Audit
from stream_verify._engine.batch.dispatch import Dispatcher
from stream_verify._engine.batch.journal import Journal, Line, key_of
from stream_verify._engine.batch.search import Search, label_of
from stream_verify._engine.batch.task import Outcome, Task
from stream_verify._engine.batch.workers import Workers, dask_workers
from stream_verify._engine.handoff import result_of_error
from stream_verify._io.opening import is_stream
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
    elif note := batch.totals.passed_over_note():  # No line of the JSON says this.
        batch.tell(note)
    return batch.totals.exit_code


def _identity_of(root: str) -> str:
    """Two URLs that differ only in a query value have one label, but may be two files."""
    return root.rstrip("/") if is_url(root) else key_of(label_of(root))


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
        self._search = Search(options.exclude, options.follow_links)
        self._journal: Journal | None = None
        self._seen: set[str] = set()
        self._failures_seen: set[bytes] = set()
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
        roots = list({_identity_of(root): root for root in options.roots}.values())
        expected = self._count_ahead(roots)
        outcomes = Dispatcher(self._search, self._request, workers, self._prepare).run(roots)
        for done, outcome in enumerate(resources.enter_context(closing(outcomes)), 1):
            if not self._is_repeated(outcome):
                location = "" if outcome.result is None else outcome.result.location
                self._record(self._line_of(outcome), location or outcome.label)
            self._bar.show(done, max(expected, self._task_count))
        for line in self._audit.missing() if self._audit else ():
            self._record(self._with_stamp(line, None), line["path"])
        self.totals.passed_over = self._search.passed_over
        if self._journal:
            self._journal.finish(map(label_of, roots))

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

    def _count_ahead(self, roots: list[str]) -> int:
        """For the progress bar. Only local folders are cheap enough to search twice."""
        local = [root for root in roots if not is_stream(root) and not is_url(root)]
        search = Search(self._options.exclude, self._options.follow_links)  # Its counts are not kept.
        return sum(1 for _ in search.roots(local)) if is_terminal(sys.stderr) else 0

    def _prepare(self, task: Task) -> Task | None:
        if len(self._options.roots) > 1:  # They may overlap.
            if (key := key_of(task.label)) in self._seen:
                return None
            self._seen.add(key)
        self._task_count += 1
        return task._replace(earlier_stamp=self._journal.earlier_stamp(task.label)) if self._journal else task

    def _is_repeated(self, outcome: Outcome) -> bool:
        """A failure of the search is no task, so roots that overlap each report it."""
        if len(self._options.roots) == 1 or outcome.result is None or outcome.result.verified:
            return False
        digest = blake3(json_of(outcome.result).encode()).digest(16)
        is_repeated = digest in self._failures_seen
        self._failures_seen.add(digest)
        return is_repeated

    def _line_of(self, outcome: Outcome) -> Line:
        if outcome.result is None:
            assert self._journal is not None
            return self._journal.reuse(outcome.label)
        line = outcome.result.to_dict()
        if self._audit:  # What an audit says depends on the earlier results too, so it is never reused.
            return self._with_stamp(self._audit.compare(line), None)
        return self._with_stamp(line, outcome.stamp)

    def _with_stamp(self, line: Line, stamp: str | None) -> Line:
        if self._journal is None:
            return line
        return line | {"reused": False, "stamp": stamp, "location": self._journal.location_of(line["path"])}

    def _record(self, line: Line, location: str) -> None:
        options = self._options
        result = replace(result_from_json(line), location=location)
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
            say(github.batch_annotations(result), sys.stderr if options.json else sys.stdout)
