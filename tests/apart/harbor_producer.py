"""Have real Harbor write seeded random jobs: python harbor_producer.py FOLDER COUNT

With `example` in place of the count, it writes the job that is kept as examples/harbor.

Harbor plans, runs, retries, grades and counts. The agent and the sandbox are stand-ins that run no command,
so no container, model or network is needed.
"""

import asyncio
import json
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

os.environ |= {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.job import Job
from harbor.models.job.config import JobConfig

SECRET = "made-up-credential"
EXCEPTIONS = ["ApiRateLimitError", "NonZeroAgentExitCodeError", "ValueError"]
# For each kind of dataset, the reward files that its tests may leave
REWARD_FILES = {
    "binary": [{"reward.txt": text} for text in ("0", "1", "1\n", "1.0", " 0.0\r\n")],
    "partial": [{"reward.txt": text} for text in ("0.25", "-1.5", "1e-3", "3", "1", "0.1", "nan", "inf")],
    "named": [{"reward.json": json.dumps({"accuracy": value})} for value in (0, 1, 1.0, True, "1")],
    "several": [
        {"reward.json": json.dumps(rewards), "reward.txt": "0"}
        for rewards in ({"reward": 1, "style": 0.5}, {"reward": 0.0}, {"speed": 7, "reward": 1}, {})
    ],
}
NO_REWARD = [{}, {"reward.txt": ""}, {"reward.txt": "none"}, {"reward.json": "{"}]

tries = Counter()


class Sandbox(BaseEnvironment):
    """A folder. In place of running the tests, it leaves the files that the agent chose."""

    capabilities = EnvironmentCapabilities()
    reward_files = None

    @staticmethod
    def type():
        return "folder"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        self.folder = tempfile.TemporaryDirectory()

    async def stop(self, delete):
        self.folder.cleanup()

    def local(self, path):
        return Path(self.folder.name, str(path).lstrip("/"))

    async def upload_file(self, source_path, target_path):
        pass

    async def upload_dir(self, source_dir, target_dir):
        pass

    async def download_file(self, source_path, target_path):
        shutil.copy(self.local(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        if self.local(source_dir).is_dir():
            shutil.copytree(self.local(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, *_, **__):
        if "test-stdout.txt" in command:
            logs = self.local("/logs/verifier")
            shutil.rmtree(logs, ignore_errors=True)
            logs.mkdir(parents=True)
            for name, text in (self.reward_files or {}).items():
                (logs / name).write_text(text)
        return ExecResult(stdout="", stderr="", return_code=0)


class Guesser(BaseAgent):
    def __init__(self, *arguments, api_key=None, trouble=0, **options):
        super().__init__(*arguments, **options)
        self.trouble = trouble

    @staticmethod
    def name():
        return "guesser"

    def version(self):
        return "1.0"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        key = f"{self.model_name} {instruction}"
        tries[key] += 1
        rng = random.Random(f"{key} {tries[key]}")
        kind = next(kind for kind in REWARD_FILES if kind in instruction)
        files = rng.choice(NO_REWARD if rng.random() < self.trouble / 2 else REWARD_FILES[kind])
        status = "failed" if kind == "binary" and "1" not in files.get("reward.txt", "") else "passed"
        report = {"results": {"tests": [{"name": "test_answer", "status": status}]}}
        environment.reward_files = files | {"ctrf.json": json.dumps(report)}
        if self.model_name:
            context.n_input_tokens, context.n_output_tokens = rng.randrange(9999), rng.randrange(999)
            context.cost_usd = rng.choice([None, round(rng.random(), 4)])
        steps = [{"step_id": 1, "source": "user", "message": instruction}]
        agent = {"name": self.name(), "version": self.version()}
        trajectory = {"schema_version": "ATIF-v1.5", "session_id": "1", "agent": agent, "steps": steps}
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory))
        if rng.random() < self.trouble:
            raise type(rng.choice(EXCEPTIONS), (RuntimeError,), {})(f"the key {SECRET} was refused")


def write_task(folder, instruction, steps=(), strategy="mean"):
    manifest = f'multi_step_reward_strategy = "{strategy}"\n' if steps else ""
    files = {
        "task.toml": manifest + "".join(f'[[steps]]\nname = "{step}"\n' for step in steps),
        "environment/Dockerfile": "FROM scratch\n",
        "tests/test.sh": "#!/bin/sh\n",
        **(
            {f"steps/{step}/instruction.md": instruction for step in steps} or {"instruction.md": instruction}
        ),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def agent(model, **kwargs):
    return {"import_path": "__main__:Guesser", "model_name": model, "kwargs": kwargs}


def run_job(name, datasets, **settings):
    async def run(config):
        await (await Job.create(config)).run()

    fixed = {"job_name": name, "jobs_dir": "jobs", "n_concurrent_trials": 1, "quiet": True}
    sandbox = {"import_path": "__main__:Sandbox"}
    asyncio.run(run(JobConfig(**fixed, environment=sandbox, datasets=datasets, **settings)))


def random_job(seed):
    rng = random.Random(seed)
    kinds = {list(REWARD_FILES)[seed % len(REWARD_FILES)], rng.choice(["binary", "several"])}
    datasets = [Path(f"tasks-{seed}", kind) for kind in sorted(kinds)]
    for dataset in datasets:
        for number in range(rng.randint(1, 3)):
            steps = ["one", "two", "three"][: rng.choice([0, 0, 0, 2, 3])]
            instruction = f"Task {number} of job {seed} is {dataset.name}.\n"
            write_task(
                dataset / f"{dataset.name}-{number}", instruction, steps, rng.choice(["mean", "final"])
            )
    models = rng.sample(["acme/model-a", "router/acme/model-b", None], rng.randint(1, 2))
    run_job(
        f"job-{seed}",
        [{"path": dataset} for dataset in datasets],
        agents=[agent(model, api_key=SECRET, trouble=rng.choice([0, 0.2, 0.5])) for model in models],
        n_attempts=rng.choice([1, 2, 3, 5]),
        metrics=[{"type": kind} for kind in rng.sample(["mean", "sum", "min", "max"], rng.choice([0, 0, 3]))],
        retry={"max_retries": rng.choice([0, 0, 1]), "min_wait_sec": 0},
        timeout_multiplier=rng.choice([1, 1, 1, 2]),
    )


def example_job():
    for task in ("fix-build", "parse-logs", "rotate-keys"):
        write_task(Path("chores", task), f"Do this, for a binary reward: {task}.\n")
    run_job("example", [{"path": "chores"}], agents=[agent("acme/model-a")], n_attempts=2)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    if sys.argv[2] == "example":
        example_job()
    else:
        for seed in range(int(sys.argv[2])):
            random_job(seed)
