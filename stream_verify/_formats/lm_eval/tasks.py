"""What a results file says about one task: how it is scored, and which figures it claims."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from stream_verify._core.findings import refuse_past
from stream_verify._core.runs import Direction
from stream_verify._core.types import OBJECT
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.releases import Release
from stream_verify._scan.record import STRING, Record, abridged, array_of, optional, record, shaped
from stream_verify._scan.shape import DROP, clip, members

# The members of a task's config that say how the model was asked
PROMPT_SETTINGS = (
    *("num_fewshot", "repeats", "description", "gen_prefix", "doc_to_text"),
    *("target_delimiter", "fewshot_delimiter", "test_split", "validation_split", "fewshot_split"),
)
_VALUE = optional(abridged(2048))
_OPTIONS = abridged(8192, OBJECT)
CONFIG = record(
    dict.fromkeys((*PROMPT_SETTINGS, "output_type", "doc_to_choice", "doc_to_target"), _VALUE),
    dataset_path=_VALUE,
    dataset_name=_VALUE,
    process_results=optional(abridged(128)),
    unsafe_code=_VALUE,
    fewshot_config=optional(shaped(members({"fewshot_indices": clip(8)}, others=DROP))),
    metadata=optional(record(dict.fromkeys(("version", "num_fewshot", "config_source"), _VALUE)), {}),
    generation_kwargs=optional(_OPTIONS, {}),
    metric_list=optional(array_of(_OPTIONS), []),
    filter_list=optional(array_of(record(name=STRING, filter=optional(array_of(_OPTIONS), []))), []),
)

RULER_MEAN = "ruler.aggregate_metrics()"
_DEFAULT_AGGREGATIONS = {
    **{name: name for name in ("perplexity", "bits_per_byte", "f1", "brier_score", "bypass")},
    **{name: name for name in ("bleu", "chrf", "chrf++", "ter")},
    **dict.fromkeys(("word_perplexity", "byte_perplexity"), "weighted_perplexity"),
    "mcc": "matthews_corrcoef",
}


class Claim(NamedTuple):
    """A figure in a row of `results`, and its standard error if the row has one."""

    metric: str
    filter: str
    value: Any
    stderr: Any = None

    @property
    def key(self) -> str:
        return f"{self.metric},{self.filter}"

    @property
    def stderr_key(self) -> str:
        return f"{self.metric}_stderr,{self.filter}"


class Task(NamedTuple):
    """One task's config, counts and figures, from the several members of the results file that have them."""

    name: str
    config: Record
    entries: Mapping[str, Mapping[str, Any]]  # of `metric_list`, by the metric's name
    filters: Mapping[str, list[dict[str, Any]]]  # each one's steps
    claims: tuple[Claim, ...]  # in the order of the config's filters and metrics
    higher_is_better: Mapping[str, Any]  # by metric
    release: Release
    function_entry: Mapping[str, Any]  # for the keys of an object that a metric's function returns
    original: int  # documents in the evaluated split
    effective: int
    sample_len: int | None
    may_use_chat_template: bool

    @property
    def has_builtin_scoring(self) -> bool:
        """Otherwise a function or a class of the task's own computes each line's values."""
        is_class = self.config["doc_to_text"] is None and self.config["doc_to_target"] is None
        return self.config["process_results"] is None and not is_class

    @property
    def target_delimiter(self) -> str:
        """What lm-eval puts between a prompt and a choice."""
        delimiter = self.config["target_delimiter"]
        return delimiter if type(delimiter) is str else " "

    @property
    def absent_figures(self) -> list[tuple[str, str]]:
        """The metric and filter of each figure that the config declares and the results lack."""
        # A function's figures can be named after the keys of what it returns.
        metrics = [name for name, entry in self.entries.items() if not function_name(entry.get("metric"))]
        claimed = {(claim.metric, claim.filter) for claim in self.claims}
        declared = ((metric, filter) for filter in self.filters for metric in metrics)
        return [figure for figure in declared if figure not in claimed]

    def is_scored_by_lm_eval(self, metric: str) -> bool:
        return self.has_builtin_scoring and not function_name(self.entry(metric).get("metric"))

    def entry(self, metric: str) -> Mapping[str, Any]:
        """The entry of `metric_list` that gave this metric. It is empty if there is none."""
        return self.entries.get(metric, self.function_entry)

    def declares(self, metric: str) -> bool:
        """Whether the config says how the metric is aggregated. With no list, lm-eval's defaults apply."""
        return bool(self.entry(metric)) or (not self.entries and self.has_builtin_scoring)

    def aggregation(self, metric: str) -> str:
        """The name of one of lm-eval's own, or else a function's name followed by `()`."""
        declared = self.entry(metric).get("aggregation")
        if function := function_name(declared):
            # Other tasks have a function of that name too.
            is_rulers = function == "aggregate_metrics" and "!= -1" in str(declared)
            return RULER_MEAN if is_rulers else f"{function}()"
        return str(declared or _DEFAULT_AGGREGATIONS.get(metric, "mean"))

    def direction(self, metric: str) -> Direction | None:
        for is_higher in (self.higher_is_better.get(metric), self.entry(metric).get("higher_is_better")):
            if type(is_higher) is bool:
                return "higher" if is_higher else "lower"
        return "lower" if re.search("perplexity|bits_per_byte|brier_score|^ter$", metric) else "higher"


def function_name(value: Any) -> str | None:
    """lm-eval records a function as its source text, or as Python prints it."""
    match = type(value) is str and re.search(r"(?m)(?:^ {0,16}def|^class|<function) ([\w.]+)", value)
    return match[1] if match else None


def task_of(name: str, head: Record, release: Release) -> Task:
    config, row, sizes = head["configs"][name], head["results"].get(name, {}), head["n-samples"][name]
    refuse_past(limits.FILTERS, len(config["filter_list"]), "filters", path=config.path)
    refuse_past(limits.METRICS, len(config["metric_list"]), "metrics", path=config.path)
    filters = {entry["name"]: entry["filter"] for entry in config["filter_list"]}
    filters = filters or {"none": [{"function": "take_first"}]}
    metric_list = config["metric_list"]
    entries = {function_name(each.get("metric")) or str(each.get("metric")): each for each in metric_list}

    steps = [step for each in filters.values() for step in each]
    patterns = (entry.get("regexes_to_ignore") for entry in (*entries.values(), *steps))
    refuse_past(limits.STEPS, max(map(len, filters.values())), "steps in a filter", path=config.path)
    most_patterns = max((len(each) for each in patterns if isinstance(each, list | str | dict)), default=0)
    refuse_past(limits.STEPS, most_patterns, "patterns to ignore", path=config.path)
    functions = [entry for entry in entries.values() if function_name(entry.get("metric"))]
    function_entry = functions[0] if len({str(entry.get("aggregation")) for entry in functions}) == 1 else {}

    # The order of a JSON object's keys is easily lost, so it must not decide which metric is the score.
    filter_ranks, metric_ranks = ({name: n for n, name in enumerate(names)} for names in (filters, entries))
    claims = sorted(
        claims_of(row),
        key=lambda c: (filter_ranks.get(c.filter, 0), metric_ranks.get(c.metric, len(entries)), c.key),
    )
    counts = sizes["original"], sizes["effective"], row.get("sample_len")
    directions = head["higher_is_better"].get(name, {})
    # What `simple_evaluate` returns records neither the model's name nor its chat template.
    may_chat = head["chat_template"] is not None or head["model_name"] is None
    return Task(
        name, config, entries, filters, tuple(claims), directions, release, function_entry, *counts, may_chat
    )


def claims_of(row: Mapping[str, Any]) -> list[Claim]:
    """Keys without a comma are not figures, and "N/A" claims nothing."""
    values = {tuple(key.split(",", 1)): value for key, value in row.items() if "," in key and value != "N/A"}
    claims: dict[tuple[str, str], Claim] = {}
    for (metric, filter), value in sorted(values.items()):  # A metric sorts before its standard error.
        if (metric.removesuffix("_stderr"), filter) not in claims:
            claims[metric, filter] = Claim(metric, filter, value, values.get((f"{metric}_stderr", filter)))
    return list(claims.values())
