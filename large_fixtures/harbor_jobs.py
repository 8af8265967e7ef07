"""Seeded, valid jobs of Harbor, of any size. A trial's files are handed on as they are made."""

import hashlib
import json
import math
import random
import string
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
Files = Iterator[tuple[str, Any]]  # each path, with its JSON value or its bytes
Rewards = Mapping[str, float]

USAGE = ("n_input_tokens", "n_cache_tokens", "n_output_tokens", "cost_usd")
VOIDING = ("ApiRateLimitError", "CancelledError")  # From 0.26.0, a reward does not count after these.
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "mean": lambda values: sum(values) / len(values),
    "sum": sum,
    "min": min,
    "max": max,
}
_START = datetime(2026, 1, 2, 3, 4, 5)
_WORDS = (
    'the file test error: import return self.path = "name" /usr/lib/python3 def for in if not None 0x7f3a '
    "-rw-r--r-- root make[1]: gcc -O2 PASSED café → ✓ {} [] \\d+ $HOME && | grep build install warning"
)


class Trial(NamedTuple):
    """What is to happen in one trial."""

    task: str
    rewards: Rewards | None
    exception: str | None = None
    model: str | None = "acme/model-a"
    dataset: str = "toy"
    steps: Sequence[Rewards] = ()


def scored_trials(**rewards: Sequence[float]) -> list[Trial]:
    """From each task's name, with the reward of each attempt."""
    return [Trial(task, {"reward": reward}) for task, values in rewards.items() for reward in values]


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _nulls(names: str) -> Json:
    return dict.fromkeys(names.split())


def _merged(defaults: Json, changes: Json) -> Json:
    both = [name for name in changes if isinstance(defaults.get(name), dict)]
    return defaults | changes | {name: defaults[name] | changes[name] for name in both}


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}


def _settings(model: str | None, changes: Json) -> Json:
    """What the configs of a job and of its trials have in common, with every default written out."""
    defaults = {
        "install_only": False,
        "timeout_multiplier": 1.0,
        **_nulls("agent_timeout_multiplier verifier_timeout_multiplier agent_setup_timeout_multiplier"),
        **_nulls("environment_build_timeout_multiplier user_agent"),
        "agent": {
            "name": "solver",
            "model_name": model,
            **_nulls("import_path base_url model_api_key_name model_api_format n_concurrent"),
            **_nulls("concurrency_group override_timeout_sec override_setup_timeout_sec max_timeout_sec"),
            "skip_model_parsing": False,
            "resume_trajectory": False,
            "load_trajectory": None,
            "skills": [],
            "extra_allowed_hosts": [],
            "kwargs": {},
            "mcp_servers": [],
        },
        "environment": {
            "type": "docker",
            "force_build": False,
            "delete": True,
            "stream": False,
            "cpu_enforcement_policy": "auto",
            "memory_enforcement_policy": "auto",
            **_nulls("import_path override_cpus override_memory_mb override_storage_mb override_gpus"),
            **_nulls("override_tpu mounts"),
            "extra_docker_compose": [],
            "kwargs": {},
            "extra_allowed_hosts": [],
        },
        "verifier": {"override_timeout_sec": None, "max_timeout_sec": None, "disable": False},
        "override_error_policy": {},
        "artifacts": [],
        "extra_instruction_paths": [],
        "extra_instructions": [],
    }
    return _merged(defaults, changes)


class Job:
    """`is_new` chooses release 0.26.0 over 0.25.0. `settings` are merged into each trial's config."""

    def __init__(
        self,
        rng: random.Random,
        *,
        is_new: bool = True,
        settings: Json | None = None,
        metrics: Sequence[str] = (),
        trajectory_bytes: int = 0,
    ) -> None:
        self._rng = rng
        self._is_new = is_new
        self._changes = settings or {}
        self._metrics = metrics
        self._trajectory_bytes = trajectory_bytes
        self._version = {"schema_version": 1} if is_new else {}
        self._id = self._uuid()
        self._clock = _START
        words = [*_WORDS.split(), *"\n\n\n\n\t", *(f"{rng.getrandbits(24):x}" for _ in range(20))]
        self._text = " ".join(rng.choices(words, k=200 + 2 * trajectory_bytes))

    def files(self, trials: Sequence[Trial], pending: Sequence[Trial] = ()) -> Files:
        """With `pending` trials, which were planned and never ran, the job is unfinished."""
        letters = string.ascii_letters + string.digits
        named = {f"{t.task[:32]}__{''.join(self._rng.choices(letters, k=7))}": t for t in trials}
        usages: list[Json] = []
        for name, trial in named.items():
            yield from ((f"{name}/{path}", value) for path, value in self._trial(name, trial, usages))
        planned = [*trials, *pending]
        yield "result.json", self._summary(named, len(pending), usages)
        yield "config.json", self._config(planned)
        release = {"version": "0.26.0" if self._is_new else "0.25.0", "is_editable": False}
        lock = {"schema_version": 3, "harbor": release, "n_concurrent_trials": 4}
        yield "lock.json", lock | {"trials": list(map(self._lock, planned))}

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._rng.getrandbits(128), version=4))

    def _now(self) -> str:
        self._clock += timedelta(microseconds=self._rng.randrange(1, 9_000_000))
        return self._clock.isoformat(timespec="microseconds") + "Z"

    def _some_text(self, length: int) -> str:
        start = self._rng.randrange(len(self._text) - length)
        return self._text[start : start + length]

    def _trial(self, name: str, trial: Trial, usages: list[Json]) -> Files:
        task = {"path": f"{trial.dataset}/{trial.task}", **_nulls("git_url git_commit_id name ref")}
        config: Json = self._version | {"task": task | {"source": trial.dataset}, "trial_name": name}
        config |= _settings(trial.model, self._changes) | {"job_id": self._id, "source_trial": None}
        started_at, steps = self._now(), []
        for number, rewards in enumerate(trial.steps):
            steps.append({"step_name": f"step-{number}", **self._work(rewards, None)})
            yield from self._logs(f"steps/step-{number}/", rewards)
        work = self._work(trial.rewards, trial.exception)
        if steps:
            work["agent_result"] = None
        else:
            yield from self._logs("", trial.rewards)
        usages += [part["agent_result"] for part in steps or [work]]
        model = trial.model and {"name": trial.model, "provider": None}
        phases = ("environment_setup", "agent_setup", "agent_execution", "verifier")
        result = self._version | {
            "id": self._uuid(),
            "task_name": trial.task,
            "trial_name": name,
            "trial_uri": f"file:///home/user/jobs/job/{name}",
            "task_id": {"path": task["path"]},
            "source": trial.dataset,
            "task_checksum": _sha256(trial.task),
            "config": config,
            "agent_info": {"name": "solver", "version": "1.0", "model_info": model},
            **work,
            "started_at": started_at,
            **{phase: {"started_at": self._now(), "finished_at": self._now()} for phase in phases},
            "finished_at": self._now(),
            "step_results": steps or None,
        }
        yield "result.json", result | ({"reward_valid": self._is_scored(trial)} if self._is_new else {})
        yield "config.json", config
        yield "lock.json", self._lock(trial)

    def _work(self, rewards: Rewards | None, exception: str | None) -> Json:
        tokens = self._rng.randrange(10_000, 3_000_000)
        usage = (tokens, self._rng.randrange(tokens), self._rng.randrange(50_000), self._rng.random() * 4)
        policy = {"policy": {"has_valid_reward": exception not in VOIDING}} if self._is_new else {}
        raised = {"exception_type": exception, "exception_message": "it went wrong", **policy}
        return {
            "agent_result": dict(zip(USAGE, usage, strict=True)) | _nulls("rollout_details metadata"),
            "verifier_result": None if rewards is None else {"rewards": dict(rewards)},
            "exception_info": exception and raised | {"exception_traceback": self._some_text(600)},
        }

    def _logs(self, folder: str, rewards: Rewards | None) -> Files:
        yield f"{folder}agent/trajectory.json", self._trajectory()
        if rewards is None:
            return
        if list(rewards) == ["reward"]:
            yield f"{folder}verifier/reward.txt", f"{rewards['reward']}\n".encode()
        else:
            yield f"{folder}verifier/reward.json", dict(rewards)
        statuses = ["passed"] * self._rng.randint(1, 6) + ["failed"] * (rewards.get("reward") == 0)
        tests = [
            {"name": f"test_outputs.py::test_{number}", "status": status, "duration": self._rng.random()}
            for number, status in enumerate(statuses)
        ]
        yield f"{folder}verifier/ctrf.json", {"results": {"tool": {"name": "pytest"}, "tests": tests}}

    def _trajectory(self) -> Json:
        rng = self._rng
        steps: list[Json] = [{"step_id": 1, "source": "user", "message": self._some_text(100)}]
        room = self._trajectory_bytes * rng.uniform(0.3, 1.7)
        while room > 0:
            call, lengths = f"call_{rng.getrandbits(64):x}", [rng.randrange(20, n) for n in (900, 200, 4000)]
            message, command, output = map(self._some_text, lengths)
            steps.append(
                {
                    "step_id": len(steps) + 1,
                    "timestamp": self._now(),
                    "source": "agent",
                    "message": message,
                    "tool_calls": [
                        {"tool_call_id": call, "function_name": "bash", "arguments": {"command": command}}
                    ],
                    "observation": {"results": [{"source_call_id": call, "content": output}]},
                    "metrics": {"prompt_tokens": rng.randrange(99_999), "cost_usd": rng.random() / 20},
                }
            )
            room -= 1.08 * sum(lengths) + 800  # with escapes, keys and indentation
        return {"schema_version": "ATIF-v1.5", "session_id": self._uuid(), "steps": steps}

    def _lock(self, trial: Trial) -> Json:
        task = {"name": trial.task, "digest": f"sha256:{_sha256(trial.task * 2)}", "source": trial.dataset}
        return {"schema_version": 2, "task": task, **_without_nulls(_settings(trial.model, self._changes))}

    def _config(self, trials: Sequence[Trial]) -> Json:
        settings = _settings(None, self._changes)
        agent = settings.pop("agent")
        return self._version | {
            "job_name": "job",
            "n_attempts": max(1, len(trials) // max(1, len({(t.task, t.model, t.dataset) for t in trials}))),
            **settings,
            "retry": {"max_retries": 0},
            "metrics": [{"type": function, "kwargs": {}} for function in self._metrics],
            "agents": [agent | {"model_name": model} for model in dict.fromkeys(t.model for t in trials)],
            "datasets": [
                {"path": dataset, **_nulls("name version ref task_names exclude_task_names n_tasks")}
                for dataset in dict.fromkeys(trial.dataset for trial in trials)
            ],
            "source_jobs": [],
        }

    def _is_scored(self, trial: Trial) -> bool:
        if self._is_new:
            return bool(trial.rewards) and trial.exception not in VOIDING
        return trial.rewards is not None

    def _summary(self, trials: Mapping[str, Trial], pending: int, usages: list[Json]) -> Json:
        by_key: dict[str, dict[str, Trial]] = defaultdict(dict)
        for name, trial in trials.items():
            by_key["__".join(filter(None, ["solver", trial.model, trial.dataset]))][name] = trial
        exceptions = [trial.exception for trial in trials.values() if trial.exception]
        return self._version | {
            "id": self._id,
            "started_at": _START.isoformat(),
            "finished_at": None if pending else self._clock.isoformat(),
            "n_total_trials": len(trials) + pending,
            "stats": {
                "n_completed_trials": len(trials),
                "n_errored_trials": len(exceptions),
                "n_running_trials": 0,
                "n_pending_trials": pending,
                "n_cancelled_trials": exceptions.count("CancelledError"),
                "n_retries": 0,
                "evals": {key: self._entry(group) for key, group in by_key.items()},
                **{name: sum(usage[name] for usage in usages) if usages else None for name in USAGE},
            },
        }

    def _entry(self, trials: Mapping[str, Trial]) -> Json:
        rewards: Json = {}
        exceptions: Json = {}
        for name, trial in trials.items():
            for reward, value in (trial.rewards or {}).items() if self._is_scored(trial) else ():
                rewards.setdefault(reward, {}).setdefault(str(value), []).append(name)
            if trial.exception:
                exceptions.setdefault(trial.exception, []).append(name)
        counted = [trial for trial in trials.values() if self._is_scored(trial) or not self._is_new]
        columns = {
            name: [(trial.rewards or {}).get(name, 0) for trial in counted] for name in rewards or ["reward"]
        }
        return {
            "n_trials": sum(map(self._is_scored, trials.values())),
            "n_errors": sum(map(len, exceptions.values())),
            "metrics": [
                {name if len(columns) > 1 else kind: _FUNCTIONS[kind](columns[name]) for name in columns}
                for kind in (self._metrics or ["mean"] if counted else [])
            ],
            "pass_at_k": _pass_at_k(counted),
            "reward_stats": rewards,
            "exception_stats": exceptions,
        }


def _pass_at_k(trials: Sequence[Trial]) -> Json:
    tasks: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        values = [0] if trial.rewards is None else list(trial.rewards.values())
        if values not in ([0], [1]):
            return {}
        tasks[trial.task] += values
    return {
        str(k): sum(1 - math.comb(v.count(0), k) / math.comb(len(v), k) for v in tasks.values()) / len(tasks)
        for k in range(2, min(map(len, tasks.values()), default=0) + 1)
        if k % 5 == 0 or k.bit_count() == 1
    }


def write_job(files: Iterable[tuple[str, Any]], folder: Path) -> Path:
    for name, value in files:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(value if isinstance(value, bytes) else json.dumps(value, indent=4).encode())
    return folder


def leaderboard_job(folder: Path, rng: random.Random, trial_count: int) -> Path:
    """Five attempts at each task, with trajectories of 150 KB on average. Some trials end in an exception."""
    trials = []
    for number in range(trial_count // 5):
        task, chance = f"task-{rng.getrandbits(32):x}-{number}", rng.random()
        for _ in range(5):
            exception = rng.choices([None, "AgentTimeoutError", "ApiRateLimitError"], [90, 8, 2])[0]
            trials.append(Trial(task, {"reward": float(rng.random() < chance)}, exception))
    rng.shuffle(trials)
    return write_job(Job(rng, trajectory_bytes=150_000).files(trials), folder)
