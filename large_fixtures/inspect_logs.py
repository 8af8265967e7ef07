"""Seeded, valid Inspect logs of any size, written one sample at a time. Inspect itself can read them.

python -m large_fixtures.inspect_logs run.eval --samples 10000
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import string
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MODEL = "mockllm/model"
_TIME = "2026-01-01T00:00:00.000000+00:00"
_MIB = 2**20
_PADDING = "@padding"

Json = dict[str, Any]


def _text(value: object, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, separators=(",", ": " if indent else ":"))


class _Run:
    """A task with one scorer, and samples of about 11 KB; or of 18 KB, once they are indented."""

    def __init__(self, sample_count: int, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(3000)]
        self.grades = {number: rng.choice("CCI") for number in range(1, sample_count + 1)}
        self.usage = {
            number: self._usage(rng.randint(100, 900), rng.randint(1, 400)) for number in self.grades
        }

    @staticmethod
    def _usage(read: int, written: int) -> Json:
        return {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}

    def _prose(self, words: int) -> str:
        return " ".join(self._rng.choices(self._words, k=words)) + ".\n"

    def _uuid(self) -> str:
        return self._rng.randbytes(11).hex()

    def _event(self, kind: str, **members: object) -> Json:
        times = {"timestamp": _TIME, "working_start": self._rng.random()}
        return {"uuid": self._uuid(), **times, "event": kind, **members}

    def _span(self, name: str, *events: Json) -> list[Json]:
        span = {"id": self._uuid()}
        return [
            self._event("span_begin", **span, type=name, name=name),
            *events,
            self._event("span_end", **span),
        ]

    def summary(self, number: int) -> Json:
        return {
            "id": number,
            "epoch": 1,
            "input": f"Question {number}?",
            "target": "yes",
            "metadata": {"topic": f"topic {number % 7}"},
            "scores": {"grade": {"value": self.grades[number], "history": []}},
            "model_usage": {_MODEL: self.usage[number]},
            "started_at": _TIME,
            "completed_at": _TIME,
            "total_time": 1.5,
        }

    def sample(self, number: int) -> Json:
        summary = self.summary(number)
        question = {"id": self._uuid(), "content": self._prose(45), "source": "input", "role": "user"}
        answer = {"id": self._uuid(), "content": self._prose(20), "source": "generate", "role": "assistant"}
        output = {
            "model": _MODEL,
            "choices": [{"message": answer, "stop_reason": "stop"}],
            "completion": answer["content"],
            "usage": self.usage[number],
        }
        call = {"model": _MODEL, "input": [question], "tools": [], "tool_choice": "none", "config": {}}
        changes: list[Json] = [{"op": "add", "path": "/messages/1", "value": answer}]
        changes += [{"op": "add", "path": f"/output/{key}", "value": value} for key, value in output.items()]
        given = {"input": question["content"], "target": "yes", "id": number}
        events = [
            *self._span("init", self._event("sample_init", sample=given, state={"messages": [question]})),
            *self._span("solvers", *self._span("solver", self._event("model", **call, output=output))),
            *(
                event
                for _ in range(4)
                for event in self._span("state", self._event("state", changes=changes))
            ),
            *self._span(
                "scorers", *self._span("scorer", self._event("score", score=summary["scores"]["grade"]))
            ),
        ]
        return summary | {"messages": [question, answer], "output": output, "store": {}, "events": events}

    def start(self) -> Json:
        metrics = [{"name": f"inspect_ai/{name}", "options": {}} for name in ("accuracy", "stderr")]
        spec = {
            "run_id": "run",
            "created": _TIME,
            "task": "large",
            "task_id": "task",
            "dataset": {"samples": len(self.grades), "sample_ids": list(self.grades)},
            "model": _MODEL,
            "config": {"epochs": 1},
            "packages": {"inspect_ai": "0.3.298"},
            "scorers": [{"name": "grade", "options": {}, "metrics": metrics, "metadata": {}}],
        }
        return {"version": 2, "eval": spec, "plan": {"name": "plan", "steps": [], "config": {}}}

    def header(self) -> Json:
        count, scores = len(self.grades), [float(grade == "C") for grade in self.grades.values()]
        deviation = statistics.stdev(scores) if count > 1 else 0.0
        values = {"accuracy": statistics.mean(scores), "stderr": deviation / count**0.5}
        row = {"name": "grade", "scorer": "grade", "scored_samples": count, "unscored_samples": 0}
        row["metrics"] = {
            name: {"name": name, "value": value, "params": {}} for name, value in values.items()
        }
        usage = {field: sum(each[field] for each in self.usage.values()) for field in self.usage[1]}
        return (
            {"version": 2, "status": "success"}
            | self.start()
            | {
                "results": {"total_samples": count, "completed_samples": count, "scores": [row]},
                "stats": {"started_at": _TIME, "completed_at": _TIME, "model_usage": {_MODEL: usage}},
            }
        )

    def reductions(self) -> list[Json]:
        values = [
            {"value": float(grade == "C"), "sample_id": number} for number, grade in self.grades.items()
        ]
        return [{"scorer": "grade", "samples": values}]

    def sample_text(self, number: int, padding_mib: int, indent: int | None = None) -> Iterator[bytes]:
        """With padding, its transcript has that many more MiB of events."""
        sample = self.sample(number)
        if not padding_mib:
            yield _text(sample, indent).encode()
            return
        events = _text([event for _ in range(200) for event in self.sample(number)["events"]])[1:-1].encode()
        before, after = _text(sample | {"events": [_PADDING, *sample["events"]]}).split(f'"{_PADDING}",')
        yield before.encode()
        for _ in range(-(-padding_mib * _MIB // len(events))):
            yield events + b","
        yield after.encode()


def write_log(path: Path, sample_count: int, *, padding_mib: int = 0, seed: int = 0) -> Path:
    """The suffix of `path` chooses the container."""
    run = _Run(sample_count, seed)
    if path.suffix == ".json":
        with open(path, "wb") as file:
            file.write(_text(run.header(), 2).removesuffix("\n}").encode() + b',\n  "samples": [')
            for number in run.grades:
                file.write(b",\n    " if number > 1 else b"\n    ")
                file.writelines(
                    part.replace(b"\n", b"\n    ") for part in run.sample_text(number, padding_mib, 2)
                )
            file.write(b'\n  ],\n  "reductions": %b\n}' % _text(run.reductions(), 2).encode())
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", _text(run.start()))
        for number in run.grades:
            with archive.open(f"samples/{number}_epoch_1.json", "w", force_zip64=bool(padding_mib)) as member:
                member.writelines(run.sample_text(number, padding_mib))
        summaries = _text(list(map(run.summary, run.grades)))
        archive.writestr("_journal/summaries/1.json", summaries)
        archive.writestr("summaries.json", summaries)
        archive.writestr("reductions.json", _text(run.reductions()))
        archive.writestr("header.json", _text(run.header()))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m large_fixtures.inspect_logs")
    parser.add_argument("path", type=Path, help="ending in .eval or .json")
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--padding-mib", type=int, default=0, help="add this much transcript to each sample")
    options = parser.parse_args()
    write_log(options.path, options.samples, padding_mib=options.padding_mib)
