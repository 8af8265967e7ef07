"""The costliest Inspect logs for their size: some valid, and some that must be refused."""

from __future__ import annotations

import json
import random
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from large_fixtures.inspect_logs import Json

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_MEAN = {"name": "inspect_ai/mean", "options": {}}
_INNER_MEAN = {"type": "metric", "name": "mean", "params": {}}


def _sample(sample_id: object, scores: Json, epoch: int = 1, **more: object) -> Json:
    events = [{"event": "score", "scorer": name, "score": {"value": value}} for name, value in scores.items()]
    given = {name: {"value": value} for name, value in scores.items()}
    return {"id": sample_id, "epoch": epoch, "input": "?", "scores": given, "events": events} | more


def _result(scorer: str, figures: dict[str, float], key: str = "", **figure: object) -> Json:
    metrics = {name: {"name": name, "value": value} | figure for name, value in figures.items()}
    return {"scorer": scorer, "name": key or scorer, "metrics": metrics}


def _log(samples: list[Json], results: list[Json], metrics: object = (_MEAN,), epochs: int = 1) -> Json:
    ids = list(dict.fromkeys(sample["id"] for sample in samples))
    spec = {
        "task": "costly",
        "task_id": "task",
        "model": "mockllm/model",
        "packages": {"inspect_ai": "0.3.298"},
        "dataset": {"samples": len(ids), "sample_ids": ids},
        "config": {"epochs": epochs},
        "metrics": metrics,
    }
    return {
        "version": 2,
        "status": "success",
        "eval": spec,
        "results": {"scores": results},
        "samples": samples,
    }


def _all_ones(samples: list[Json], epochs: int = 1) -> Json:
    return _log(samples, [_result("s", {"mean": 1})], epochs=epochs)


def sparse_scorers(scorers: int = 2_000, samples: int = 20_000) -> Json:
    """Each sample has a score from one scorer only."""
    results = [_result(f"s{number}", {"mean": 1}) for number in range(scorers)]
    return _log([_sample(number, {f"s{number % scorers}": 1}) for number in range(samples)], results)


def sparse_keys(keys: int = 2_000, samples: int = 20_000) -> Json:
    results = [_result("s", {"mean": 1}, f"k{number}") for number in range(keys)]
    scored = [_sample(number, {"s": {f"k{number % keys}": 1}}) for number in range(samples)]
    return _log(scored, results, {"*": [_MEAN]})


def _a_value_each(metric: str, params: Json, value_of: Callable[[int], float], count: int = 15_000) -> Json:
    """A metric that has a figure for each sample."""
    samples = [_sample(number, {"s": number}, metadata={"group": number}) for number in range(count)]
    result = _result(
        "s", {str(number): value_of(number) for number in range(count)}, group=metric, params=params
    )
    return _log(samples, [result], [{"name": f"inspect_ai/{metric}", "options": params}])


def _distinct_objects(count: int = 100_000) -> Json:
    rng = random.Random(0)
    values = [{key: rng.random() for key in "abc"} for _ in range(count)]
    results = [_result("s", {"mean": statistics.fmean(each[key] for each in values)}, key) for key in "abc"]
    return _log(
        [_sample(number, {"s": value}) for number, value in enumerate(values)], results, {"*": [_MEAN]}
    )


def _long_ids(length: int, count: int) -> Json:
    return _all_ones([_sample(f"{number:0{length}}", {"s": 1}) for number in range(count)])


def _images(count: int, *, are_attached: bool) -> Json:
    """One question with 100 MB of images."""
    rng = random.Random(0)
    images = {
        f"{n:032x}": f"data:image/png;base64,{rng.randbytes(50_000_000 // count).hex()}" for n in range(count)
    }
    content = [
        {"type": "image", "image": f"attachment://{key}" if are_attached else images[key]} for key in images
    ]
    given = {"input": [{"role": "user", "content": content}], "attachments": images if are_attached else {}}
    return _all_ones([_sample(1, {"s": 1}) | given])


def _wrong_in_every_release() -> Json:
    log = _log(
        [_sample(number, {"s": number / 7}) for number in range(100_000)], [_result("s", {"mean": -1})]
    )
    log["eval"]["packages"]["inspect_ai"] = "0.3.1"
    return log


def _vast_plan() -> Json:
    return _all_ones([_sample(number, {"s": 1}) for number in range(1_000)], epochs=10**18)


# Each has the code of its first error, or "" if it is valid. The name's suffix chooses the container.
EXTREMES: dict[str, tuple[str, Callable[[], Json]]] = {
    "smallest-samples.json": (
        "",
        lambda: _all_ones([_sample(number, {"s": 1}) for number in range(300_000)]),
    ),
    "smallest-samples.eval": (
        "",
        lambda: _all_ones([_sample(number, {"s": 1}) for number in range(100_000)]),
    ),
    "most-epochs.json": (
        "",
        lambda: _all_ones([_sample(1, {"s": 1}, n + 1) for n in range(200_000)], 200_000),
    ),
    "sparse-scorers.json": ("", sparse_scorers),
    "sparse-scorers.eval": ("", sparse_scorers),
    "sparse-keys.json": ("", sparse_keys),
    "a-group-each.json": (
        "",
        lambda: _a_value_each("grouped", {"metric": _INNER_MEAN, "group_key": "group", "all": False}, float),
    ),
    "a-category-each.json": ("", lambda: _a_value_each("frequency", {"normalize": False}, lambda _: 1)),
    "distinct-objects.json": ("", _distinct_objects),
    "distinct-errors.json": (
        "",
        lambda: _all_ones([_sample(n, {"s": 1}, error={"message": f"{n:0900}"}) for n in range(50_000)]),
    ),
    "long-ids.json": ("", lambda: _long_ids(1_000, 40_000)),
    "long-ids.eval": ("", lambda: _long_ids(1_000, 40_000)),
    "longest-ids.eval": ("", lambda: _long_ids(65_000, 630)),
    "one-large-image.json": ("", lambda: _images(1, are_attached=False)),
    "many-images.eval": ("", lambda: _images(4_000, are_attached=True)),
    "wrong-in-every-release.json": ("METRIC_MISMATCH", _wrong_in_every_release),
    "vast-plan.json": ("SAMPLES_MISSING", _vast_plan),
    "too-many-scorers.json": ("LIMIT_EXCEEDED", lambda: sparse_scorers(20_000)),
    "too-long-an-id.json": ("LIMIT_EXCEEDED", lambda: _long_ids(8_000_000, 4)),
    "too-many-long-ids.json": ("LIMIT_EXCEEDED", lambda: _long_ids(60_000, 1_500)),
    "too-many-long-ids.eval": ("LIMIT_EXCEEDED", lambda: _long_ids(60_000, 1_500)),
}


def _text(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def write_extreme(log: Json, path: Path) -> Path:
    if path.suffix == ".json":
        path.write_text(_text(log))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", _text(sample))
        summaries = [{name: sample[name] for name in ("id", "epoch", "scores")} for sample in log["samples"]]
        archive.writestr("summaries.json", _text(summaries))
        archive.writestr("header.json", _text({name: log[name] for name in log if name != "samples"}))
    return path
