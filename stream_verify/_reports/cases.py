"""The three forms of `cases`. Each takes the cases page by page, and a page is of one run."""

from __future__ import annotations

import json
import marshal
from collections.abc import Iterable, Iterator
from itertools import islice

from stream_verify._core.result import Result
from stream_verify._core.text import printable
from stream_verify._engine.cases import Case
from stream_verify._io.output import writing
from stream_verify._reports import csv, text, wording

_OWN = Case._fields[: Case._fields.index("path")]
_OF_RUN = ("path", "model", "task")
_TEXTS = ("question", "target", "answer")


class CaseList:
    """As aligned text, with a header for each handoff."""

    def __init__(self, *, with_text: bool) -> None:
        self._texts = _TEXTS if with_text else ()
        self._heading: list[str] | None = None
        self._has_metrics = False

    def start(self, result: Result) -> None:
        """The next pages are of this handoff."""
        models = wording.names(dict.fromkeys(run.candidate for run in result.runs))
        self._heading = [f"In {printable(result.path)}, of {models}:"] if result.is_in_batch else []
        counts = (sum(metric.measures == "quality" for metric in run.metrics) for run in result.runs)
        self._has_metrics = max(counts, default=0) > 1

    def add(self, page: list[Case]) -> Iterable[str]:
        """The lines to print now."""
        heading, self._heading = self._heading, None
        columns = (*_OWN, *["metrics"] * self._has_metrics, *self._texts)
        lines = text.aligned([columns, *map(self._cells, page)])
        return islice(lines, 1, None) if heading is None else [*heading, *lines]

    def finish(self) -> Iterator[list[str]]:
        """The pages of lines that had to wait."""
        return iter(())

    def close(self) -> None:
        pass

    def _cells(self, case: Case) -> list[str]:
        counts = (
            "" if count is None else str(count) for count in (case.seed, case.attempts, case.attempts_failed)
        )
        cells = [wording.name(case.run), wording.name(case.case_id), *counts]
        cells += wording.number(case.score), wording.names(case.failed_checks)
        if self._has_metrics:
            values = (f"{wording.name(name)}={wording.number(value)}" for name, value in case.metrics.items())
            cells.append(" ".join(values))
        return cells + [wording.case_text(getattr(case, name)) for name in self._texts]


class JsonCases(CaseList):
    def add(self, page: list[Case]) -> Iterable[str]:
        names = (*_OWN, *_OF_RUN, "metrics", *self._texts)
        return (json.dumps(dict(zip(names, case, strict=False))) for case in page)


class CsvCases(CaseList):
    """The header names every metric of every run, so the rows wait in a temporary file until the end."""

    def __init__(self, *, with_text: bool) -> None:
        import tempfile

        super().__init__(with_text=with_text)
        self._metrics: dict[str, None] = {}
        self._page_count = 0
        with writing("the temporary file"):
            self._pages = tempfile.TemporaryFile()  # noqa: SIM115

    def add(self, page: list[Case]) -> Iterable[str]:
        self._metrics.update((name, None) for case in page for name in case.metrics)
        of_run = csv.line(getattr(page[0], name) for name in _OF_RUN)
        lines = [f"{csv.line(case[: len(_OWN)])},{of_run}" for case in page]
        if self._texts or self._metrics:
            lines = [
                f"{line},{csv.line(self._last_cells(case))}" for line, case in zip(lines, page, strict=True)
            ]
        with writing("the temporary file"):
            marshal.dump((len(self._metrics), lines), self._pages)
        self._page_count += 1
        return ()

    def finish(self) -> Iterator[list[str]]:
        if self._heading is None:  # No handoff was verified.
            return
        metrics = [csv.line([f"metric:{name}"]) for name in self._metrics]
        yield [",".join((*_OWN, *_OF_RUN, *self._texts, *metrics))]
        with writing("the temporary file"):
            self._pages.seek(0)
        for _ in range(self._page_count):
            metric_count, lines = marshal.load(self._pages)
            padding = "," * (len(metrics) - metric_count)
            yield [line + padding for line in lines]

    def close(self) -> None:
        self._pages.close()

    def _last_cells(self, case: Case) -> list[object]:
        return [*(getattr(case, name) for name in self._texts), *map(case.metrics.get, self._metrics)]
