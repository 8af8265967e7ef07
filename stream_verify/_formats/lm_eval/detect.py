"""Find lm-eval's runs, and the results of other tools that are easily taken for them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from stream_verify._core.findings import EvidenceError
from stream_verify._formats import FORMATS
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._formats.lm_eval.names import date_of_results, date_of_samples
from stream_verify._io.interface import EntryType, has, join
from stream_verify._io.names import MAC_FOLDER, is_litter

# With its keys in another order, `results` may be past the first bytes.
_OWN_KEYS = {"group_subtasks", "n-samples", "task_hashes", "chat_template_sha", "model_name_sanitized"}


def may_read(file: Preview) -> bool:
    return bool(date_of_results(file.name) or date_of_samples(file.name)) or _is_results(file)


def detect(listing: Listing) -> Iterator[Detected]:
    here = list(_detect_here(listing))
    if here or listing.taken or listing.chosen or listing.in_batch:
        return iter(here)
    return _detect_below(listing)


def unsupported(file: str, what: str) -> EvidenceError:
    verified = "; ".join(format.looks_like for format in FORMATS)
    return EvidenceError(
        "FORMAT_UNSUPPORTED", file, f"is {what}, which is not verified. These are: {verified}"
    )


def samples_by_date(listing: Listing) -> dict[str, list[str]] | None:
    """None where files are served but not listed, as on the web."""
    samples = defaultdict(list)
    try:
        names = listing.names
    except OSError:
        return None
    for name in names:
        if date := date_of_samples(name):
            samples[date].append(name)
    return samples


def _detect_here(listing: Listing) -> Iterator[Detected]:
    if listing.chosen and date_of_samples(listing.chosen):
        message = "holds the samples of one task: pass the results file that has the same date"
        yield Detected(listing.chosen, refusal=EvidenceError("NO_REPORT", listing.chosen, message))
        return
    names = [name for name in listing.candidates if listing.chosen or name.lower().endswith(".json")]
    dates = {name: date_of_results(name) for name in names if not is_litter(name)}
    listed = samples_by_date(listing) if not listing.chosen or any(dates.values()) else {}
    samples, found = listed or {}, set()
    for name, date in dates.items():
        file = listing.preview(name)
        # A damaged file shows no keys, so its name has to do.
        is_damaged = date and name.startswith("results_") and not any(file.json_keys())
        if tool := _other_tool(file):
            yield Detected(name, refusal=unsupported(name, f"a {tool} result"))
        elif date in samples or is_damaged or _is_results(file):
            found.add(date)
            yield Detected(name, tuple(samples.get(date or "", ())), may_own_more=listed is None)
    # Beside a whole run, `verify` has what it was asked for. In a batch a lost run must not go unseen.
    for date, files in samples.items() if listing.in_batch or not (found or listing.chosen) else ():
        if date not in found and not listing.taken.issuperset(files) and date not in _excluded(listing):
            message = "is missing, so the samples files of that date cannot be verified"
            report = f"results_{date}.json"
            yield Detected(report, tuple(files), refusal=EvidenceError("FILE_MISSING", report, message))


def _excluded(listing: Listing) -> set[str | None]:
    return set(map(date_of_results, listing.taken))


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
    return not _OWN_KEYS.isdisjoint(keys)


def _other_tool(file: Preview) -> str | None:
    keys = set(file.json_keys())
    is_promptfoo = "evalId" in keys or re.search(r'"version"\s*:\s*\d+,\s*"timestamp"', file.text)
    if "results" in keys and is_promptfoo:
        return "promptfoo"
    return "lighteval" if "config_general" in keys else None
