"""Find lm-eval's runs, and the results of other tools that are easily taken for them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._formats import FORMATS
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._formats.lm_eval.names import (
    date_of_results,
    date_of_samples,
    is_named_as_samples,
    starts_as_samples,
)
from stream_verify._io.interface import EntryType, has, join
from stream_verify._io.names import MAC_FOLDER, is_litter

# With its keys in another order, `results` may be past the first bytes.
_OWN_KEYS = {
    *("group_subtasks", "n-samples", "n-shot", "task_hashes", "higher_is_better", "lm_eval_version"),
    *("chat_template_sha", "model_name_sanitized", "fewshot_as_multiturn", "pretty_env_info"),
}
_OWN_NESTED_KEYS = r'"(doc_to_target|bootstrap_iters|fewshot_seed|filtered_resps)"\s*:'


class ListedSamples(NamedTuple):
    """The files in a folder that may hold samples."""

    by_date: dict[str, list[str]]
    undated: list[str]
    without_results: list[str]  # those with a date that no results file there has

    def of_run(self, date: str | None) -> list[str]:
        """Those that may belong to a results file whose name has this date, or has none."""
        return (self.by_date.get(date, []) if date else self.without_results) + self.undated


def may_read(file: Preview) -> bool:
    is_named_as_ours = date_of_results(file.name) or is_named_as_samples(file.name)
    return bool(is_named_as_ours) or starts_as_samples(file) or _is_results(file)


def detect(listing: Listing) -> Iterator[Detected]:
    here = list(_detect_here(listing))
    if here or listing.taken or listing.chosen or listing.in_batch:
        return iter(here)
    return _detect_below(listing)


def unsupported(file: str, what: str, advice: str = "") -> EvidenceError:
    readable = "; ".join(format.looks_like for format in FORMATS)
    message = f"is {what}, which stream-verify cannot check{advice}. It can check: {readable}"
    return EvidenceError("FORMAT_UNSUPPORTED", file, message)


def list_samples(listing: Listing) -> ListedSamples | None:
    """None where files are served but not listed, as on the web."""
    by_date, undated = defaultdict(list), []
    try:
        names = listing.names
    except OSError:
        return None
    for name in names:
        if date := date_of_samples(name):
            by_date[date].append(name)
        elif is_named_as_samples(name) or (
            name.lower().endswith(".jsonl") and starts_as_samples(listing.preview(name))
        ):
            undated.append(name)
    lost = by_date.keys() - map(date_of_results, names)
    return ListedSamples(dict(by_date), undated, [name for date in sorted(lost) for name in by_date[date]])


def _detect_here(listing: Listing) -> Iterator[Detected]:
    if listing.chosen and date_of_samples(listing.chosen):
        message = "holds the samples of one task: pass the results file that has the same date"
        yield Detected(listing.chosen, refusal=EvidenceError("NO_REPORT", listing.chosen, message))
        return
    names = (name for name in listing.candidates if listing.chosen or name.lower().endswith(".json"))
    dates = {name: date_of_results(name) for name in names if not (is_litter(name) or date_of_samples(name))}
    samples = cache(lambda: list_samples(listing))  # Most files that are asked about need no listing.
    found = set()
    for name, date in dates.items():
        file = listing.preview(name)
        # A damaged file shows no keys, so its name has to do.
        is_damaged = date and name.startswith("results_") and not any(file.json_keys())
        if tool := _other_tool(file):
            yield Detected(name, refusal=unsupported(name, f"a result of {tool}"))
        elif is_damaged or _is_results(file) or (date and (listed := samples()) and date in listed.by_date):
            found.add(date)
            listed = samples()
            owns = (each for each in listed.of_run(date) if each != name) if listed else ()
            yield Detected(name, tuple(owns), may_own_more=listed is None)
    # Beside a whole run, `verify` has what it was asked for. In a batch a lost run must not go unseen.
    # A results file without a date may be the one that these samples belong to.
    if (listing.in_batch or not (found or listing.chosen)) and None not in found and (listed := samples()):
        found.update(map(date_of_results, listing.taken))
        for date, files in listed.by_date.items():
            if date not in found and not listing.taken.issuperset(files):
                message = "is missing, so the samples files of that date cannot be verified"
                report = f"results_{date}.json"
                yield Detected(report, tuple(files), refusal=EvidenceError("FILE_MISSING", report, message))


def _detect_below(listing: Listing) -> Iterator[Detected]:
    """lm-eval writes into a folder named after the model. Any second folder could hold other evidence."""
    visible = (name for name in listing.names if name != MAC_FOLDER and not name.startswith("."))
    folders = list(islice((name for name in visible if has(listing.source, name, EntryType.FOLDER)), 2))
    if len(folders) == 1 and len(listing.names) > 1:  # A folder that is alone is entered for every format.
        for run in _detect_here(Listing(listing.source.below(folders[0]))):
            if not run.refusal:
                yield run._replace(report=join(folders[0], run.report))


def _is_results(file: Preview) -> bool:
    keys = list(file.json_keys())
    if "results" in keys and re.search(r'_stderr(,[^"]*)?"\s*:', file.text):
        return True
    if not {"config", "configs", "samples"}.isdisjoint(keys) and re.search(_OWN_NESTED_KEYS, file.text):
        return True
    return not _OWN_KEYS.isdisjoint(keys)


def _other_tool(file: Preview) -> str | None:
    keys = set(file.json_keys())
    is_promptfoo = "evalId" in keys or re.search(r'"version"\s*:\s*\d+,\s*"timestamp"', file.text)
    if "results" in keys and is_promptfoo:
        return "promptfoo"
    return "lighteval" if "config_general" in keys else None
