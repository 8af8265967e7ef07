"""Build a run in memory, change one thing, and see what the format's own `verify` says."""

import json
import random
from contextlib import closing
from typing import NamedTuple

from large_fixtures.lm_eval_runs import (
    RESULTS,
    make_line,
    make_results,
    multiple_choice_lines,
    samples_name,
    word_problem_lines,
)
from stream_verify._core.findings import Findings
from stream_verify._formats.interface import Handoff
from stream_verify._formats.lm_eval import FORMAT
from stream_verify._io.folder import Folder
from stream_verify._io.reader import HashingReader
from tests.evidence import change


class Run:
    """The results are computed from the lines as they are given. Later changes to either stay apart."""

    def __init__(self, groups=None, config=None, **tasks):
        self.lines = tasks
        self.results = make_results(tasks, groups or {}, config or {})

    def claim(self, changes):
        for pointer, value in changes.items():
            change(self.results, pointer, value)
        return self

    def as_release(self, version):
        """Take out what releases before 0.4.12 do not write, and record this version, if any."""
        for row in (*self.results["results"].values(), *self.results["groups"].values()):
            for key in ("sample_len", "sample_count"):
                row.pop(key, None)
        return self.claim({"/lm_eval_version": version})

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for task, lines in self.lines.items():
            text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
            (folder / samples_name(task)).write_bytes(text.encode())
        (folder / RESULTS).write_text(json.dumps(self.results, indent=2))
        return folder / RESULTS


def choices(count=6, seed=1):
    return list(multiple_choice_lines(random.Random(seed), count))


def answers(values, metric="m", filter="none"):
    """Lines of a task that generates text, with these values."""
    return [
        make_line(n, {"q": n}, "yes", [(f"Question {n}", {"until": []})], ["yes"], {metric: value}, filter)
        for n, value in enumerate(values)
    ]


def word_problems(count=8, seed=1):
    return list(word_problem_lines(random.Random(seed), count, shots=1))


def grouped():
    """`top` holds the group `pair` (of `a` and `b`) and the task `c`."""
    return Run({"pair": ["a", "b"], "top": ["pair", "c"]}, a=choices(6, 1), b=choices(11, 2), c=choices(8, 3))


class Verdict(NamedTuple):
    runs: dict
    findings: tuple

    def codes(self, severity):
        return [finding.code for finding in self.findings if finding.severity == severity]

    @property
    def errors(self):
        return self.codes("error")

    @property
    def warnings(self):
        return self.codes("warning")

    def finding(self, code):
        return next(finding for finding in self.findings if finding.code == code)

    def metric(self, run, name):
        return next(metric for metric in self.runs[run].metrics if metric.name == name)


def verdict_on(report, allow_unchecked=False, **options):
    findings, facts = Findings(), None
    findings.allows_unchecked = allow_unchecked
    with closing(HashingReader(Folder(str(report.parent)))) as reader, findings.catching():
        facts = FORMAT.verify(Handoff(reader, report.name, **options), findings)
    verdict = Verdict({run.name: run for run in facts.runs} if facts else {}, findings.shown()[0])
    assert (facts is None) == bool(set(verdict.errors) - {"NOTHING_CHECKED"})
    return verdict
