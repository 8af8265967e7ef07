"""Random runs, and the valid handoffs that sum them up."""

from large_fixtures.cases import BRIEF, SMALL
from large_fixtures.documents import comparison_files, make_evaluation, repetition_files
from large_fixtures.suites import Job, suite_files


def random_runs(rng, kind):
    """A list of jobs. The other kinds are made from the attempts of one job."""
    counts = {"evaluation": 1, "comparison": 2}
    return [
        _random_job(rng, f"job-{number}", counts.get(kind) or rng.randint(1, 3), kind != "comparison")
        for number in range(rng.randint(1, 3) if kind == "suite" else 1)
    ]


def _random_job(rng, name, attempt_count, may_be_invalid):
    style, seeds = rng.choice([BRIEF, SMALL]), rng.sample([17, 9, 10, -3, 0, 2**70], rng.randint(1, 2))
    statuses = ["passed"] * 12 + rng.choice([[], ["failed"] * 4 + ["agent_error"]])
    statuses += ["environment_error"] * (may_be_invalid and rng.random() < 0.2)
    options = {"seeds": seeds, "cases_per_seed": 5 if style is SMALL else 2, "candidate": name}
    attempts = [
        make_evaluation(rng, style, status_of=lambda _: rng.choice(statuses), **options)
        for _ in range(attempt_count)
    ]
    if rng.random() < 0.3:
        for attempt in attempts:
            attempt["runtime"].update(backend="docker", image="python:3.12", image_id="sha256:00")
    gate = {
        "min_mean_score": rng.choice([0, 0.9, 1, 1.0, attempts[0]["score"] or 0.0]),
        "min_resolution_rate": rng.choice([0.0, 0.5, 1]),
        "required_dimensions": rng.sample(list(style.weights), rng.randint(0, 3)),
    }
    gate = {key: value for key, value in gate.items() if rng.random() < 0.7}
    return Job(name, attempts, gate, attempt_count + (rng.random() < 0.1))


def summed_up(kind, jobs):
    attempts = jobs[0].attempts
    if kind == "evaluation":
        return {"evaluation.json": attempts[0]}
    if kind == "comparison":
        return comparison_files(*attempts)
    return suite_files("Mutants", jobs) if kind == "suite" else repetition_files(attempts, jobs[0].requested)
