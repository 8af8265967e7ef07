"""Find Harbor's jobs. Many tools use the names of a job's files, so their content decides."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.harbor import CONFIG, LOCK, RESULT
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._io.interface import EntryType, Source, has, join

_TRIAL_NAME = re.compile(r"(?s)[^.].*__[A-Za-z0-9]{7}")
# With its keys in another order, only the start of `stats` may be in the first bytes.
_STATS = r'"stats"\s*:\s*\{(?=.*"evals")(?=.*"(reward_stats|exception_stats|n_errors|n_errored_trials)")'


def may_read(file: Preview) -> bool:
    return file.name in (RESULT, CONFIG, LOCK, "trajectory.json", "reward.json", "reward.txt", "ctrf.json")


def detect(listing: Listing) -> Iterator[Detected]:
    names = listing.candidates
    report = (
        names[0] if len(names) == 1 and _is_summary(listing.preview(names[0])) else listing.chosen or RESULT
    )
    file = listing.preview(report) if report in names else Preview(report, b"")
    if _is_summary(file) or (report == RESULT and report not in listing.taken and _has_parts(listing)):
        owned, is_listed = [CONFIG, LOCK, "job.log"], False
        with suppress(OSError):  # A web server lists nothing.
            # Harbor keeps the jobs that it grades again in a hidden folder.
            owned += (n for n in listing.names if n.startswith(".") or is_trial_folder(listing.source, n))
            is_listed = True
        yield Detected(report, tuple(owned), is_whole_folder=not listing.chosen, may_own_more=not is_listed)
    elif _is_of_trial(file) and not listing.in_batch:
        message = "is the result of one Harbor trial: pass the job's folder, which holds the trials' folders"
        yield Detected(report, refusal=EvidenceError("NO_REPORT", report, message))


def is_trial_folder(source: Source, name: str) -> bool:
    """For a name in a job's folder. A link or a file that is named as a trial is one, and a faulty one."""
    if _TRIAL_NAME.fullmatch(name):
        return True
    is_folder = not name.startswith(".") and has(source, name, EntryType.FOLDER)
    return is_folder and any(source.entry(join(name, file)) for file in (RESULT, "trial.log"))


def _is_summary(file: Preview) -> bool:
    keys = set(file.json_keys())
    return "n_total_trials" in keys or ("stats" in keys and bool(re.search(_STATS, file.text, re.DOTALL)))


def _is_of_trial(file: Preview) -> bool:
    keys = set(file.json_keys())
    return len(keys & {"trial_name", "trials_dir", "task_checksum", "agent_info", "job_id"}) > 1


def _has_parts(listing: Listing) -> bool:
    """Whether the folder holds a job's lock or trials, so that its summary is lost or damaged."""
    try:
        names = listing.names
    except OSError:
        return False
    if LOCK in names and {"harbor", "n_concurrent_trials"} <= set(listing.preview(LOCK).json_keys()):
        return True
    folders = (name for name in names if _TRIAL_NAME.fullmatch(name) and name not in listing.taken)
    trials = (Listing(listing.source.below(n)) for n in folders if has(listing.source, n, EntryType.FOLDER))
    files = (trial.preview(name) for trial in trials for name in (RESULT, CONFIG))
    # A trial that was started alone belongs to no job.
    return any(_is_of_trial(file) and not re.search(r'"job_id"\s*:\s*null', file.text) for file in files)
