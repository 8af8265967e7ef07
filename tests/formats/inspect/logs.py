"""Write a small log, change one thing, and see what the format finds."""

import io
import json
import sys
import warnings
from contextlib import closing
from typing import NamedTuple

from stream_verify._core.findings import Finding, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._formats.inspect import FORMAT
from stream_verify._formats.interface import Handoff
from stream_verify._io.folder import Folder
from stream_verify._io.reader import HashingReader

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

__all__ = ["zipfile", "zstd"]  # with zstd members on every Python

NAN = float("nan")
ROW = "/results/scores/0"


def entry(name, value, group=None, **params):
    return {"name": name, "value": value, "params": params} | ({"group": group} if group else {})


def inner(name, **params):
    return {"type": "metric", "name": name, "params": params}


def make_log(cases, entries, *, reduced=None, reducer=None, version="0.3.298"):
    """A successful run in its `.json` form. `cases` has, for each case, its score in each epoch.

    Nothing is computed here but counts: each test states the reductions and metrics that it expects.
    """
    ids, epochs = range(1, len(cases) + 1), len(cases[0])
    samples = [
        {
            "id": number,
            "epoch": epoch,
            "input": f"Question {number}?",
            "target": "yes",
            "scores": {"grade": {"value": value}},
            "metadata": {"topic": "art" if number <= 2 else "law", "document": (number + 1) // 2},
            "model_usage": {"mock": {"input_tokens": 10}},
        }
        for number, values in zip(ids, cases, strict=True)
        for epoch, value in enumerate(values, 1)
    ]
    calls = dict.fromkeys(json.dumps([each.get("group", each["name"]), each["params"]]) for each in entries)
    declared = [{"name": f"inspect_ai/{name}", "options": params} for name, params in map(json.loads, calls)]
    unscored = sum(value != value for value in reduced or [values[0] for values in cases])
    row = {"scorer": "grade", "name": "grade", "reducer": reducer}
    row |= {"scored_samples": len(cases) - unscored, "unscored_samples": unscored}
    row["metrics"] = {each["name"]: dict(each) for each in entries}
    log = {
        "version": 2,
        "status": "success",
        "eval": {
            "run_id": "first",
            "created": "2026-01-01T00:00:00+00:00",
            "task": "demo",
            "model": "mock",
            "dataset": {"name": "questions", "samples": len(cases), "sample_ids": list(ids)},
            "config": {"epochs": epochs} | ({"epochs_reducer": [reducer]} if reducer else {}),
            "packages": {"inspect_ai": version},
            "scorers": [{"name": "grade", "metrics": declared}],
        },
        "results": {"total_samples": len(samples), "completed_samples": len(samples), "scores": [row]},
        "stats": {"model_usage": {"mock": {"input_tokens": 10 * len(samples)}}},
        "samples": samples,
    }
    if reduced:
        values = [{"sample_id": number, "value": value} for number, value in zip(ids, reduced, strict=True)]
        log["reductions"] = [{"scorer": "grade", "reducer": reducer, "samples": values}]
    return log


def plain_log(**options):
    """Four cases, of which the second fails."""
    entries = [entry("accuracy", 0.75), entry("stderr", 0.25)]
    return make_log([["C"], ["I"], ["C"], ["C"]], entries, reduced=[1, 0, 1, 1], **options)


def score_event(scorer, value, **more):
    return {"event": "score", "score": {"value": value}, "scorer": scorer} | more


def with_events(log):
    """Give each sample that has no transcript the events that fit its scores."""

    def events_of(scores):
        pairs = scores.items() if type(scores) is dict else ()
        return [score_event(name, (score.get("history") or [score])[0].get("value")) for name, score in pairs]

    samples = [{"events": events_of(sample.get("scores"))} | sample for sample in log.get("samples", ())]
    return log | {"samples": samples} if samples else log


def members_of(log):
    """The `.eval` form, as documents by name. No two share a value."""
    log = with_events(log)
    header = {key: value for key, value in log.items() if key not in ("samples", "reductions")}
    members = {"_journal/start.json": {"version": 2, "eval": log["eval"]}}
    members |= {f"samples/{sample['id']}_epoch_{sample['epoch']}.json": sample for sample in log["samples"]}
    members["summaries.json"] = [
        {key: sample.get(key) for key in ("id", "epoch", "scores")}
        | {"error": sample.get("error") and "broke"}
        for sample in log["samples"]
    ]
    members |= {"reductions.json": log["reductions"]} if "reductions" in log else {}
    return json.loads(json.dumps(members | {"header.json": header}))


def packed(members, method=zipfile.ZIP_ZSTANDARD, **json_style):
    """`members` is a dict, or pairs. Each is bytes or a document."""
    output = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(output, "w", method) as archive:
        warnings.simplefilter("ignore")  # of a name that is there twice
        for name, content in members.items() if isinstance(members, dict) else members:
            info = name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name)
            text = content if isinstance(content, bytes) else json.dumps(content, **json_style)
            archive.writestr(info, text, method)
    return output.getvalue()


def as_eval(log):
    return packed(members_of(log))


def as_json(log):
    return json.dumps(with_events(log), indent=2).encode()


def header_of(path):
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("header.json"))


class Checked(NamedTuple):
    run: RunFacts | None
    findings: tuple[Finding, ...]

    def _codes(self, severity):
        return [finding.code for finding in self.findings if finding.severity == severity]

    errors = property(lambda self: self._codes("error"))
    warnings = property(lambda self: self._codes("warning"))
    notes = property(lambda self: self._codes("note"))

    def finding(self, code):
        return next(finding for finding in self.findings if finding.code == code)

    @property
    def recomputed(self):
        assert self.run, self.findings
        return {metric.name: metric.recomputed for metric in self.run.metrics}

    def metric(self, name):
        assert self.run, self.findings
        return next(metric for metric in self.run.metrics if metric.name == name)


def check_file(path, *, allow_unchecked=False, **options):
    """The format's own `verify`, which shows the run as well as the findings."""
    findings = Findings()
    findings.allows_unchecked = allow_unchecked
    with closing(HashingReader(Folder(str(path.parent)))) as reader:
        facts = FORMAT.verify(Handoff(reader, path.name, **options), findings)
        assert (facts is None) == any(error.code != "NOTHING_CHECKED" for error in findings.errors)
        assert facts is None or list(reader.hashes) == [path.name]
    return Checked(facts and facts.runs[0], findings.shown()[0])
