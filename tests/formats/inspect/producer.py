"""Real Inspect, with its mock model, runs a seeded random task; and saves its log again with one change."""

import itertools
import math
import os
import random
import shutil
import tempfile
from contextlib import suppress

import inspect_ai
from inspect_ai import log as logs
from inspect_ai import scorer as scoring
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import solver

os.environ["INSPECT_DISPLAY"] = "none"

GRADES = ["C", "C", "I", "P", "N", "yes", "False", True, 0, 1.0, 0.25]
ANYTHING = [*GRADES, 3, -2.5, "1e1", " 2 ", "-1", "maybe", "nan", "a long answer " * 200]
ODD_IDS = ["a/b", "x_epoch_2", "é 3", "007", "../up", "6", "a\\b", 'q"8', "😀"]


@scoring.metric
def custom_count():
    def count(scores: list[scoring.SampleScore]):
        return {"custom_n": len(scores)}

    return count


@scoring.score_reducer(name="custom_last")
def custom_last():
    return lambda scores: scores[-1]


def some(rng, options, most):
    return rng.sample(options, rng.randint(1, min(most, len(options))))


def single_valued(rng):
    return rng.choice([scoring.accuracy, scoring.mean, scoring.var, scoring.std, scoring.stderr])()


def random_metrics(rng, *, is_share=False, is_scalar=True):
    cluster = rng.choice([{}, {"cluster": "document"}])
    level = rng.choice([{}, {"level": rng.uniform(0.5, 0.999)}])
    grouping = rng.choice([{}, {"all": False}, {"all": "groups", "all_label": "macro"}])
    grouping |= rng.choice([{}, {"name_template": "in_{group_name}"}])
    options = [
        single_valued(rng),
        scoring.stderr(cluster="document"),
        scoring.ci(**level, **cluster),
        scoring.grouped(single_valued(rng), rng.choice(["topic", "hard"]), **grouping),
        rng.choice([custom_count(), scoring.bootstrap_stderr(seed=rng.randrange(999))]),
    ]
    if is_share:
        options.append(scoring.ci_wilson(**level, **cluster))
    if is_scalar:
        options.append(scoring.frequency(rng.choice([None, ["C", "other"]]), normalize=rng.random() < 0.5))
    first = [rng.choice([scoring.accuracy, scoring.mean])(), single_valued(rng)]
    return [*rng.sample(first, 2), *some(rng, options, 4)]


def random_scorer(rng, seed, name, kind):
    holes = rng.choice([[], [], [math.nan]])
    is_share = rng.random() < 0.5
    pool = GRADES if is_share else ANYTHING
    is_continuous = rng.random() < 0.2

    def scalar(rng):
        return rng.random() if is_continuous else rng.choice(pool + holes * 3)

    if kind == "dict":
        by_key = {"a": random_metrics(rng, is_share=is_share), rng.choice(["b*", "*"]): random_metrics(rng)}
        whole = scoring.aggregate("b2", single_valued(rng), on_missing=rng.choice(["skip", "zero"]))
        metrics = rng.choice([by_key, [by_key], [whole, by_key]])
    elif kind == "perplexity":
        metrics = [scoring.perplexity_per_token(), scoring.perplexity_per_seq()]
    else:
        metrics = random_metrics(rng, is_share=is_share, is_scalar=kind == "scalar")

    @scoring.scorer(metrics=metrics, name=name)
    def make():
        async def score(state, target):
            rng = random.Random(f"{seed} {name} {state.sample_id} {state.epoch}")
            if holes and rng.random() < 0.15:
                return rng.choice([None, scoring.Score(value=math.nan)])
            if kind == "dict":
                return scoring.Score(value={"a": scalar(rng), "b2": rng.choice([scalar(rng), None]), name: 1})
            if kind == "list":
                return scoring.Score(value=[scalar(rng), scalar(rng)])
            count = rng.randint(0, 9)
            tokens = {"num_tokens": count, "sum_log_probs": -count * rng.random()}
            return scoring.Score(value=scalar(rng), metadata=tokens if kind == "perplexity" else None)

        return score

    return make()


def random_epochs(rng, kinds):
    count = rng.choice([1, 1, 2, 3, 4])
    reducers = ["mean", "median", "mode", "majority", "max", "min"]
    reducers += [f"{name}_{rng.randint(1, count)}" for name in ("at_least", "pass_at", "pass_k")]
    reducers += ["collect"] if set(kinds) <= {"scalar", "perplexity"} else []
    chosen = some(rng, reducers, 3)
    return rng.choice(
        [count, *(inspect_ai.Epochs(count, r) for r in (chosen, chosen, [*chosen, custom_last()], []))]
    )


def mock_model(rng):
    def outputs():
        while True:
            output = ModelOutput.from_content("mockllm/model", "An answer")
            read, written = rng.randint(1, 99), rng.randint(1, 99)
            output.usage = ModelUsage(input_tokens=read, output_tokens=written, total_tokens=read + written)
            yield output

    return get_model("mockllm/model", custom_outputs=outputs())


def random_input(rng):
    text = f"Question {rng.random()}. " * rng.choice([1, 30])
    image = ContentImage(image=f"data:image/png;base64,{rng.randbytes(300).hex()}")
    return rng.choice([text, [ChatMessageUser(content=[ContentText(text=text), image])]])


def run_task(seed, folder, log_format):
    rng = random.Random(seed)
    count = rng.randint(1, 6)
    ids = rng.sample(ODD_IDS, count) if rng.random() < 0.3 else range(1, count + 1)
    dataset = [
        Sample(
            id=sample_id,
            input=random_input(rng),
            target=rng.choice(["A", ["A", "B"]]),
            choices=rng.choice([None, ["red", "green", "blue"]]),
            metadata={
                "topic": rng.choice(["art", "law", 1.0, None]),
                "hard": rng.random() < 0.5,
                "document": n // 2,
            },
        )
        for n, sample_id in enumerate(ids)
    ]
    error_rate, retries, tried = rng.choice([0, 0, 0, 0.2]), rng.choice([None, None, None, 1]), set()

    @solver
    def answer():
        async def solve(state, generate):
            if random.Random(f"{seed} {state.sample_id} {state.epoch}").random() < error_rate:
                raise RuntimeError("the solver broke")
            state = await generate(state)
            if (sample := (state.sample_id, state.epoch)) not in tried and retries:
                tried.add(sample)
                raise RuntimeError("the solver broke once")
            return state

        return solve

    kinds = rng.choices(["scalar", "dict", "list", "perplexity"], [6, 3, 1, 1], k=rng.choice([1, 1, 2]))
    scorers = [random_scorer(rng, seed, rng.choice(["grade", "pack/judge"]), kind) for kind in kinds]
    task = inspect_ai.Task(
        dataset, solver=answer(), scorer=scorers, epochs=random_epochs(rng, kinds), name="demo"
    )
    (log,) = inspect_ai.eval(
        task,
        model=mock_model(rng),
        log_dir=folder,
        log_format=log_format,
        limit=rng.choice([None, None, None, 3, (0, 4)]),
        fail_on_error=False,
        retry_on_error=retries,
        token_limit=rng.choice([None, None, None, 100]),
        score_on_error=rng.random() < 0.5,
        log_realtime=False,
        log_level="critical",
    )
    return logs.read_eval_log(log.location)


def checkable_entries(log):
    return [
        entry
        for row in log.results.scores
        if row.reducer != "custom_last"
        for entry in row.metrics.values()
        if math.isfinite(entry.value)
        and entry.name not in ("custom_n", "bootstrap_stderr")
        and row.scored_samples
    ]


def change_a_score(rng, log):
    """Some changes, such as of an epoch that `max` drops, leave a log consistent. Inspect says which."""
    places = [(index, name) for index, sample in enumerate(log.samples) for name in sample.scores or ()]
    rng.shuffle(places)
    before = [round(entry.value, 6) for entry in checkable_entries(log)]
    for (index, name), new in itertools.product(places[:4], (1, 0)):
        score = log.samples[index].scores[name]
        old = score.value
        score.value = (
            dict.fromkeys(old, new) if type(old) is dict else [new] * 2 if type(old) is list else new
        )
        recomputed = log.model_copy()
        try:
            logs.recompute_metrics(recomputed)
        except (ValueError, TypeError):  # The new value is of the wrong type.
            recomputed = log
        if [round(entry.value, 6) for entry in checkable_entries(recomputed)] != before:
            return True
        score.value = old
    return False


def change_a_count(rng, log):
    places = [(log.results, "total_samples"), (log.results, "completed_samples")]
    places += [(row, name) for row in log.results.scores for name in ("scored_samples", "unscored_samples")]
    owner, name = rng.choice(places)
    setattr(owner, name, getattr(owner, name) + 1)
    return True


def change_a_metric(rng, log):
    entry = rng.choice(checkable_entries(log))
    entry.value += rng.choice([-1, 1]) * max(1, abs(entry.value)) * 10 ** -rng.randint(0, 7)
    return True


def change_scores_and_recompute(rng, log):
    """Inspect's own functions then make the header and the summaries fit. Only the events do not."""
    if not change_a_score(rng, log):
        return False
    logs.recompute_metrics(log)
    return True


def change_the_samples(rng, log):
    """One sample is replaced by a copy of another, so that their number stays."""
    if len(log.samples) < 2:
        return False
    log.samples[0] = log.samples[1].model_copy(update={"epoch": 9})
    logs.recompute_metrics(log)
    return True


def change_a_metric_and_its_declaration(rng, log):
    log.eval.scorers = None
    return change_a_metric(rng, log)


def change_an_option(rng, log):
    log.eval.scorers[0].options = {"lenient": True}
    return any(row.scorer == log.eval.scorers[0].name.rpartition("/")[2] for row in log.results.scores)


def change_a_bootstrap(rng, log):
    entries = [entry for row in log.results.scores for entry in row.metrics.values()]
    bootstraps = [entry for entry in entries if entry.name == "bootstrap_stderr" and entry.value > 1e-6]
    for entry in bootstraps:
        entry.value *= 0.7
    return bool(bootstraps)


CHANGES = [function for name, function in globals().items() if name.startswith("change_")]


def has_quality_metric(log):
    names = ("accuracy", "mean", "perplexity_per_token")
    return any(entry.name in names and not entry.group for entry in checkable_entries(log))


def write_logs(number, folder):
    """As Inspect wrote it, `7.json`; in the other container, `7+.eval`; and changed, `7-a_count.json`."""
    rng, change = random.Random(number), CHANGES[number // 2 % len(CHANGES)]
    log_format, other_format = ("eval", "json")[:: -1 if number % 2 else 1]
    for attempt in itertools.count():  # Inspect refuses some tasks, such as a single cluster for `ci_wilson`.
        with tempfile.TemporaryDirectory() as scratch:
            log = run_task(f"{number}.{attempt}", scratch, log_format)
            is_changed = False
            with suppress(ValueError, TypeError):  # It can refuse to recompute a changed log too.
                is_changed = (
                    log.status == "success" and log.results and has_quality_metric(log) and change(rng, log)
                )
            if is_changed:
                shutil.copy(log.location, folder / f"{number}.{log_format}")
                inline = logs.read_eval_log(log.location, resolve_attachments=True)
                logs.write_eval_log(inline, folder / f"{number}+.{other_format}")
                logs.write_eval_log(
                    log, folder / f"{number}-{change.__name__.removeprefix('change_')}.{log_format}"
                )
                return
