"""Seeded, valid Inspect eval sets: a plan, and a log for each task and model.

python -m large_fixtures.eval_sets FOLDER --tasks 50 --models 10
"""

from __future__ import annotations

import argparse
import json
import random
import string
import sys
from pathlib import Path
from typing import Any, NamedTuple

from large_fixtures.inspect_logs import write_log

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

SET_ID = "Wk3vQ8rT5nYc2LmHx7BdPa"


class Planned(NamedTuple):
    name: str
    task_id: str
    model: str


def write_attempt(
    folder: Path, run: Planned, *, status: str = "success", second: int = 0, samples: int = 4, seed: int = 0
) -> Path:
    """One log of a planned run, under the name that Inspect would give it."""
    created = f"2026-01-01T00:00:{second:02}+00:00"
    path = folder / f"{created.replace(':', '-').replace('+', '-')}_{run.name}_{run.task_id}.eval"
    identity = {"eval_set_id": SET_ID, "task": run.name, "task_id": run.task_id, "model": run.model}
    header: dict[str, Any] = {"status": status} | ({} if status == "success" else {"results": None})
    rewrite_header(write_log(path, samples, seed=seed), identity | {"created": created}, header)
    return path


def rewrite_header(path: Path, in_eval: dict[str, Any], in_header: dict[str, Any]) -> None:
    """Set members of a log's `eval`, and of its header. A log without results has no reductions."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, changes in (("_journal/start.json", {}), ("header.json", in_header)):
        document = json.loads(members[name]) | changes
        document["eval"] |= in_eval
        members[name] = json.dumps(document).encode()
    if document.get("results") is None:
        members.pop("reductions.json", None)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write_plan(folder: Path, runs: list[Planned]) -> None:
    tasks = [
        run._asdict() | {"task_args": {}, "model_args": {}, "sequence": index}
        for index, run in enumerate(runs)
    ]
    (folder / "eval-set.json").write_text(json.dumps({"eval_set_id": SET_ID, "tasks": tasks}, indent=2))
    (folder / ".eval-set-id").write_text(SET_ID)


def write_set(folder: Path, tasks: int, models: int, samples: int = 4, seed: int = 0) -> list[Planned]:
    rng = random.Random(seed)
    runs = [
        Planned(f"task-{task}", "".join(rng.choices(string.ascii_letters, k=22)), f"mockllm/model-{model}")
        for model in range(models)
        for task in range(tasks)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for index, run in enumerate(runs):
        write_attempt(folder, run, samples=samples, seed=index)
    write_plan(folder, runs)
    return runs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m large_fixtures.eval_sets")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=int, default=50)
    parser.add_argument("--models", type=int, default=10)
    parser.add_argument("--samples", type=int, default=100)
    options = parser.parse_args()
    write_set(options.folder, options.tasks, options.models, options.samples)
