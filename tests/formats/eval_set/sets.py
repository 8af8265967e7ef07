"""What happens to an eval set."""

from large_fixtures.eval_sets import rewrite_header, write_attempt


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
