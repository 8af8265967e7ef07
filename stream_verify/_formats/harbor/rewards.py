"""The rules on one trial's rewards. Here, *work* is a trial's result or one of its steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from stream_verify._formats.harbor.job import Job
from stream_verify._formats.harbor.logs import Logs, Rewards
from stream_verify._formats.harbor.settings import Settings
from stream_verify._formats.metrics import agrees
from stream_verify._scan.record import Record

Works = Sequence[tuple[Record, Logs]]  # the trial's result and then each step, with their logs

_REWARDS = ("verifier_result", "rewards")


def rewards_of(work: Mapping[str, Any]) -> Rewards | None:
    return work["verifier_result"]["rewards"] if work["verifier_result"] else None


def score_of(rewards: Rewards | None) -> float:
    """The reward that is named `reward`, or else the first by name. 0 if there is none."""
    return rewards.get("reward", rewards[min(rewards)]) if rewards else 0


def check_rewards(job: Job, file: str, works: Works, verifier: Settings) -> None:
    """`verifier` has the settings on which the result and the trial's config agree."""
    _check_validity(job, file, works)
    _check_reward_files(job, file, works, dict(verifier))
    _check_steps_and_logs(job, file, works)


def _check_validity(job: Job, file: str, works: Works) -> None:
    """H10: A reward counts unless the policy of an exception voids it."""
    result, error = works[0][0], job.findings.error
    if job.is_new:
        policies = [work["exception_info"]["policy"] for work, _ in works if work["exception_info"]]
        is_valid = bool(rewards_of(result)) and all(policy["has_valid_reward"] for policy in policies)
        if (recorded := result["reward_valid"]) is not is_valid:
            message = "does not follow from the trial's rewards and exceptions"
            error(
                "CLAIM_MISMATCH", ("reward_valid",), message, file=file, recorded=recorded, expected=is_valid
            )
    elif result["reward_valid"] is not None:
        message = "is from release 0.26.0 or later, but the job's summary has lost its `schema_version`"
        error("CLAIM_MISMATCH", ("reward_valid",), message, file=file)


def _check_reward_files(job: Job, file: str, works: Works, verifier: Mapping[str, object]) -> None:
    """H11: The rewards of the trial, and of each step, are those in one of its reward files."""
    is_custom, findings = "verifier.import_path" in verifier, job.findings
    may_be_ungraded = "verifier.disable" in verifier or any(work["exception_info"] for work, _ in works)
    for work, logs in works:
        own, path = rewards_of(work), (*work.path, *_REWARDS)
        if own is not None and logs.rewards and not any(_are_equal(own, each) for each in logs.rewards):
            message = "is not what the reward file holds"
            if is_custom:
                job.warn("REWARD_MISMATCH", file, f"{message}; a custom verifier may compute its own", path)
            else:
                expected = logs.rewards[0]
                findings.error("REWARD_MISMATCH", path, message, file=file, recorded=own, expected=expected)

    # Harbor's own verifier takes each reward from a file. A trial with steps has those files in its steps.
    for work, logs in () if is_custom else works[1:] or works:
        own, in_file = rewards_of(work), next(filter(None, logs.rewards), None)
        if score_of(own) > 0 and not logs.rewards:
            job.warn("REWARD_FILE_MISSING", file, "has a reward above 0, and no reward file that shows it")
        elif own is None and in_file and not may_be_ungraded:
            message = "is missing, though the reward file has one and no exception is recorded"
            findings.unproven(
                "REWARD_MISMATCH", (*work.path, *_REWARDS), message, file=file, expected=in_file
            )


def _check_steps_and_logs(job: Job, file: str, works: Works) -> None:
    (result, own_logs), *steps = works
    rewards, error = rewards_of(result), job.findings.error

    # H12: A trial with steps has the rewards of the last one, or their means.
    if steps and rewards is not None:
        graded = [rewards_of(step) or {} for step, _ in steps if step["verifier_result"]]
        totals: dict[str, float] = {}
        for name, value in (item for each in graded for item in each.items()):
            totals[name] = totals.get(name, 0.0) + value
        means = {name: total / len(graded) for name, total in totals.items()}
        if not _are_equal(rewards, means) and not _are_equal(rewards, rewards_of(steps[-1][0])):
            message = "is neither the last step's nor the mean of the steps"
            error("REWARD_MISMATCH", _REWARDS, message, file=file, recorded=rewards, expected=means)

    # H21: A full reward goes with no failed test.
    if any(logs.failed_tests and score_of(rewards_of(work)) == 1 for work, logs in works):
        job.warn("REWARDED_WITH_FAILED_TESTS", file, "has the reward 1, and a failed test in its ctrf.json")

    # H22: A rewarded trial has a trajectory, or each of its steps has.
    has_trajectory = own_logs.has_trajectory or (steps and all(logs.has_trajectory for _, logs in steps))
    if score_of(rewards) > 0 and not has_trajectory:
        job.warn("TRAJECTORY_MISSING", file, "has a reward above 0, and no agent/trajectory.json with steps")


def is_in_reward_files(works: Works) -> bool:
    """Whether files bear out the rewards of a trial, or those of all its graded steps."""
    rewarded = [(own, logs) for work, logs in works[1:] or works if (own := rewards_of(work)) is not None]
    return bool(rewarded) and all(
        any(_are_equal(own, each) for each in logs.rewards) for own, logs in rewarded
    )


def _are_equal(rewards: Rewards, others: Rewards | None) -> bool:
    if others is None or rewards.keys() != others.keys():
        return False
    return all(agrees(value, others[name]) for name, value in rewards.items())
