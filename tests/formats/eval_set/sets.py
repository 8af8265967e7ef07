"""What happens to an eval set."""

import json

from large_fixtures.eval_sets import rewrite_header, write_attempt, zipfile


def log_of(folder, run):
    """Its first attempt."""
    return min(folder.glob(f"*_{run.task_id}.eval"))


def retry(folder, run, status="success", second=9):
    """The first attempt fails, and there is one more. Returns both."""
    return write_attempt(folder, run, status="error"), write_attempt(
        folder, run, status=status, second=second
    )


def inflate(log):
    accuracy = {"accuracy": {"name": "accuracy", "value": 0.99, "params": {}}}
    scores = [{"name": "grade", "scorer": "grade", "metrics": accuracy}]
    rewrite_header(log, {}, {"results": {"total_samples": 99, "completed_samples": 99, "scores": scores}})


def invalidate(log):
    """Mark its first sample as one that is not to be trusted."""
    with zipfile.ZipFile(log) as archive:
        members = {name: json.loads(archive.read(name)) for name in archive.namelist()}
    members[min(name for name in members if name.startswith("samples/"))]["invalidation"] = {
        "author": "someone",
        "reason": "a leak",
    }
    members["header.json"]["invalidated"] = True
    with zipfile.ZipFile(log, "w") as archive:
        for name, document in members.items():
            archive.writestr(name, json.dumps(document))
