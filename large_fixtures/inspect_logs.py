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
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MODEL = "mockllm/model"
_START = datetime(2026, 1, 1, tzinfo=timezone.utc)
_SCORERS = {"grade": "accuracy", "judge": "accuracy", "overlap": "mean"}  # each with its metric
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0}
_MIB = 2**20
_PADDING = "@padding"

Json = dict[str, Any]


def _text(value: object, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, separators=(",", ": " if indent else ":"))


class _Sample(NamedTuple):
    """What the header and the summaries repeat of a sample."""

    id: str
    question: str
    target: str
    values: tuple[str, str, float]  # of each scorer
    usage: Json
    seconds: float


class _Run:
    """A task with three scorers, of which one gives floats.

    IDs, questions, answers, floats and durations differ in every sample. A sample has about 14 KB, or
    23 KB once it is indented.
    """

    def __init__(self, sample_count: int, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(3000)]
        self.samples = [self._draw_sample() for _ in range(sample_count)]

    def _draw_sample(self) -> _Sample:
        rng = self._rng
        read, written = rng.randint(100, 4000), rng.randint(1, 900)
        return _Sample(
            f"{rng.choice(self._words)}-{rng.randbytes(6).hex()}",
            self._prose(rng.randint(20, 70)),
            " ".join(rng.choices(self._words, k=2)),
            (rng.choice("CCI"), rng.choice("CCPI"), rng.random()),
            {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
            round(rng.lognormvariate(1, 1), 3),
        )

    def _prose(self, words: int) -> str:
        return " ".join(self._rng.choices(self._words, k=words)) + ".\n"

    def _uuid(self) -> str:
        return self._rng.randbytes(11).hex()

    def _time(self) -> str:
        return (_START + timedelta(seconds=3600 * self._rng.random())).isoformat()

    def _event(self, kind: str, **members: object) -> Json:
        times = {"timestamp": self._time(), "working_start": self._rng.random()}
        return {"uuid": self._uuid(), **times, "event": kind, **members}

    def _span(self, name: str, *events: Json) -> list[Json]:
        span = {"id": self._uuid()}
        return [
            self._event("span_begin", **span, type=name, name=name),
            *events,
            self._event("span_end", **span),
        ]

    def summary(self, sample: _Sample) -> Json:
        scores = zip(_SCORERS, sample.values, strict=True)
        return {
            "id": sample.id,
            "epoch": 1,
            "input": sample.question,
            "target": sample.target,
            "metadata": {"topic": f"topic {len(sample.question) % 57}"},
            "scores": {
                name: {"value": value, "answer": sample.target, "history": []} for name, value in scores
            },
            "model_usage": {_MODEL: sample.usage},
            "started_at": self._time(),
            "completed_at": self._time(),
            "total_time": sample.seconds,
        }

    def whole(self, sample: _Sample) -> Json:
        summary, reply = self.summary(sample), self._prose(self._rng.randint(5, 35))
        question = {"id": self._uuid(), "content": sample.question, "source": "input", "role": "user"}
        answer = {"id": self._uuid(), "content": reply, "source": "generate", "role": "assistant"}
        output = {
            "model": _MODEL,
            "choices": [{"message": answer, "stop_reason": "stop"}],
            "completion": reply,
            "usage": sample.usage,
        }
        call = {"model": _MODEL, "input": [question], "tools": [], "tool_choice": "none", "config": {}}
        changes: list[Json] = [{"op": "add", "path": "/messages/1", "value": answer}]
        changes += [{"op": "add", "path": f"/output/{key}", "value": value} for key, value in output.items()]
        given = {"input": sample.question, "target": sample.target, "id": sample.id}
        score_events = (
            self._event("score", score=score, target=sample.target, intermediate=False, scorer=name)
            for name, score in summary["scores"].items()
        )
        events = [
            *self._span("init", self._event("sample_init", sample=given, state={"messages": [question]})),
            *self._span("solvers", *self._span("solver", self._event("model", **call, output=output))),
            *(
                event
                for _ in range(4)
                for event in self._span("state", self._event("state", changes=changes))
            ),
            *self._span("scorers", *(event for each in score_events for event in self._span("scorer", each))),
        ]
        return summary | {"messages": [question, answer], "output": output, "store": {}, "events": events}

    def start(self) -> Json:
        scorers = [
            {
                "name": name,
                "options": {},
                "metrics": [{"name": f"inspect_ai/{each}", "options": {}} for each in (metric, "stderr")],
                "metadata": {},
            }
            for name, metric in _SCORERS.items()
        ]
        spec = {
            "run_id": "run",
            "created": _START.isoformat(),
            "task": "large",
            "task_id": "task",
            "dataset": {"samples": len(self.samples), "sample_ids": [sample.id for sample in self.samples]},
            "model": _MODEL,
            "config": {"epochs": 1},
            "packages": {"inspect_ai": "0.3.298"},
            "scorers": scorers,
        }
        return {"version": 2, "eval": spec, "plan": {"name": "plan", "steps": [], "config": {}}}

    def _numbers(self, scorer: str) -> list[float]:
        place = list(_SCORERS).index(scorer)
        values = (sample.values[place] for sample in self.samples)
        return [_GRADES[value] if isinstance(value, str) else value for value in values]

    def _row(self, scorer: str) -> Json:
        count, numbers = len(self.samples), self._numbers(scorer)
        deviation = statistics.stdev(numbers) if count > 1 else 0.0
        values = {_SCORERS[scorer]: statistics.mean(numbers), "stderr": deviation / count**0.5}
        metrics = {name: {"name": name, "value": value, "params": {}} for name, value in values.items()}
        return {
            "name": scorer,
            "scorer": scorer,
            "scored_samples": count,
            "unscored_samples": 0,
            "metrics": metrics,
        }

    def header(self) -> Json:
        count, rows = len(self.samples), list(map(self._row, _SCORERS))
        usage = {
            field: sum(sample.usage[field] for sample in self.samples) for field in self.samples[0].usage
        }
        times = {"started_at": _START.isoformat(), "completed_at": self._time()}
        return (
            {"version": 2, "status": "success"}
            | self.start()
            | {
                "results": {"total_samples": count, "completed_samples": count, "scores": rows},
                "stats": times | {"model_usage": {_MODEL: usage}},
            }
        )

    def reductions(self) -> list[Json]:
        return [
            {
                "scorer": scorer,
                "samples": [
                    {"value": number, "answer": sample.target, "history": [], "sample_id": sample.id}
                    for sample, number in zip(self.samples, self._numbers(scorer), strict=True)
                ],
            }
            for scorer in _SCORERS
        ]

    def sample_text(self, drawn: _Sample, padding_mib: int, indent: int | None = None) -> Iterator[bytes]:
        """With padding, its transcript has that many more MiB of events."""
        sample = self.whole(drawn)
        if not padding_mib:
            yield _text(sample, indent).encode()
            return
        steps = (event for _ in range(200) for event in self.whole(drawn)["events"])
        events = _text([event for event in steps if event["event"] != "score"])[1:-1].encode()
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
            for number, sample in enumerate(run.samples):
                file.write(b",\n    " if number else b"\n    ")
                file.writelines(
                    part.replace(b"\n", b"\n    ") for part in run.sample_text(sample, padding_mib, 2)
                )
            file.write(b'\n  ],\n  "reductions": %b\n}' % _text(run.reductions(), 2).encode())
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", _text(run.start()))
        for sample in run.samples:
            with archive.open(
                f"samples/{sample.id}_epoch_1.json", "w", force_zip64=bool(padding_mib)
            ) as member:
                member.writelines(run.sample_text(sample, padding_mib))
        summaries = _text(list(map(run.summary, run.samples)))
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
