"""Build a job, change one thing, and see what is found."""

import json
import random

from large_fixtures.harbor_jobs import Job, Trial, scored_trials
from tests.evidence import GONE

KEY = "solver__acme/model-a__toy"
ENTRY = ("stats", "evals", KEY)
REWARDS = ("verifier_result", "rewards")
THREE_TASKS = scored_trials(add=[1.0, 1.0], greet=[1.0, 0.0], sort=[0.0, 0.0])
# One of each way to end. Its mean is 2 / 4 from release 0.26.0, and 3 / 6 before.
TROUBLED = [
    *scored_trials(right=[1.0], wrong=[0.0]),
    Trial("late", {"reward": 1.0}, "AgentTimeoutError"),
    Trial("raised", {"reward": 0.0}, "ValueError"),
    Trial("limited", {"reward": 1.0}, "ApiRateLimitError"),
    Trial("ungraded", None, "RewardFileNotFoundError"),
]
STAGED = [
    Trial("averaged", {"reward": 0.5}, steps=[{"reward": 1.0}, {"reward": 0.0}]),
    Trial("last", {"reward": 1.0}, steps=[{"reward": 0.0}, {"reward": 1.0}]),
]


class Files(dict):
    """A job's documents by path. In the paths given to its methods, `add/` is the first trial of `add`."""

    def path(self, short):
        task, slash, rest = short.partition("/")
        if not slash:
            return short
        return next(path for path in self if path.startswith(f"{task}__")).partition("/")[0] + slash + rest

    def name(self, task):
        return self.path(f"{task}/").rstrip("/")

    def set(self, short, *path_and_value):
        """Set the member that the path leads to, or the whole file. GONE deletes it."""
        *parents, last, value = self.path(short), *path_and_value
        parent = self
        for step in parents:
            parent = parent[step]
        if value is GONE:
            del parent[last]
        else:
            parent[last] = value
        return self

    def without(self, short):
        start = self.path(short)
        return Files({path: content for path, content in self.items() if not path.startswith(start)})

    def renamed(self, task, folder):
        start = self.name(task)
        return Files({folder + p[len(start) :] if p.startswith(start) else p: self[p] for p in self})


def job(trials=THREE_TASKS, *, pending=(), seed=0, **options):
    """No two of its documents share a value."""
    files = Job(random.Random(seed), **options).files(trials, pending)
    return Files(
        {path: value if type(value) is bytes else json.loads(json.dumps(value)) for path, value in files}
    )


def codes(result, severity):
    return sorted({finding.code for finding in result.findings if finding.severity == severity})
