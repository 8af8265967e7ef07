"""Find the samples file of each task, also where it was compressed or renamed."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from stream_verify._core.findings import Findings, UsageError
from stream_verify._core.text import name_some, quote
from stream_verify._formats.interface import Handoff, Listing
from stream_verify._formats.lm_eval import SAMPLES_NAME, limits
from stream_verify._formats.lm_eval.detect import ListedSamples, list_samples
from stream_verify._formats.lm_eval.names import SAMPLES_SUFFIXES, date_of_results
from stream_verify._formats.lm_eval.reading import SamplesReader
from stream_verify._formats.lm_eval.results import ResultsFile
from stream_verify._io.folder import Folder
from stream_verify._io.handoff_files import HandoffFiles
from stream_verify._io.interface import File, Source, Unlisted
from stream_verify._io.reader import HashingReader

OF_NO_TASK = "belongs to no task in the results, and was not read"
_NOT_LOGGED = (
    "the run was saved without its samples; run lm-eval again with `--log_samples --output_path FOLDER`"
)
_NOT_HERE = "its samples file is not beside the results; ask for the run's samples_*.jsonl files"
_SETTLE = "`--samples TASK=FILE` says which to read"
_SUFFIXES_FETCHED = SAMPLES_SUFFIXES[:3]  # Each costs a request where files cannot be listed.


class SamplesFiles(NamedTuple):
    files: dict[str, File]  # by task
    why_absent: dict[str, str]  # for each task that has no samples


def find_samples(
    handoff: Handoff, results: ResultsFile, files: HandoffFiles, findings: Findings
) -> SamplesFiles:
    """L2: each task has a samples file, and each samples file of the run's date has a task."""
    source, date = files.source, date_of_results(handoff.report)
    names = _named_by_receiver(handoff, results)
    tasks = [task for task in results.tasks if task not in results.head["samples"]]
    for task in tasks if date else ():
        if name := names.get(task) or next(_dated_names(source, f"samples_{task}_{date}"), None):
            names[task] = name
    listed = list_samples(Listing(source))
    if listed is None:
        unseen = "renamed samples files, and those of no task, were not looked for"
        findings.note("SAMPLES_UNCLAIMED", handoff.report, f"its folder cannot be listed, so {unseen}")
        listed = ListedSamples({}, [], [])

    own_names = {f"samples_{task}_{date}{suffix}" for task in results.tasks for suffix in SAMPLES_SUFFIXES}
    spare = sorted({*listed.of_run(date)} - {*names.values(), *own_names, handoff.report})
    were_logged = bool(results.head["task_hashes"])
    why_absent = {task: _NOT_HERE if were_logged else _NOT_LOGGED for task in tasks if task not in names}
    for task, (name, reason) in _match_renamed(source, results, list(why_absent), spare).items():
        if name:
            names[task] = name
            del why_absent[task]
            message = f"was read as the samples of {quote(task)}, whose hash it has"
            findings.note("SAMPLES_RENAMED", name, message)
        else:
            why_absent[task] = reason

    for task in why_absent if were_logged else ():
        message = f"is missing, so its task is not checked: {why_absent[task]}"
        findings.warn("SAMPLES_NOT_SHARED", (), message, file=f"samples_{task}_{date or '<date>'}.jsonl")
    for name in sorted({*listed.by_date.get(date or "", ())} - {*names.values(), *own_names}):
        findings.warn("SAMPLES_UNCLAIMED", (), OF_NO_TASK, file=name)
    found = {task: files.file(name, findings) for task, name in names.items()}
    return SamplesFiles({task: file for task, file in found.items() if file}, why_absent)


def _named_by_receiver(handoff: Handoff, results: ResultsFile) -> dict[str, str]:
    source, names = handoff.reader.source, {}
    own_folder = os.path.realpath(source.location) if isinstance(source, Folder) else None
    for task, path in handoff.samples.items():
        if task not in results.tasks or task in results.head["samples"]:
            which = "which is no task of this run that needs a samples file"
            raise UsageError(f"--samples names {quote(task)}, {which}")
        folder, names[task] = os.path.split(path)
        if folder and os.path.realpath(folder) != own_folder:
            wanted = "the name of a file beside the results"
            raise UsageError(f"--samples takes {wanted}, and {path} is not there")
        if not re.fullmatch(SAMPLES_NAME, names[task]):
            raise UsageError(f"--samples takes a file named *.jsonl or samples_*.json, so rename {path}")
        if isinstance(source, Unlisted):
            source.fetch(names[task])
    return names


def _dated_names(source: Source, stem: str) -> Iterator[str]:
    """The names are built, never searched for: one task's name can begin with another's."""
    if {"/", "\\", "\0"}.isdisjoint(stem):  # A task's name must not lead out of the folder.
        for suffix in _SUFFIXES_FETCHED if isinstance(source, Unlisted) else SAMPLES_SUFFIXES:
            if isinstance(source, Unlisted):
                source.fetch(stem + suffix)
            if source.entry(stem + suffix):
                yield stem + suffix


def _match_renamed(
    source: Source, results: ResultsFile, tasks: list[str], names: list[str]
) -> dict[str, tuple[str | None, str]]:
    """For each task that has candidates among `names`: the one that fits, or else None and the reason.

    Runs of different models have the same task hash, so it can rule a file out but cannot choose one.
    """
    recorded = results.head["task_hashes"]
    hashes = {task: recorded[task] for task in tasks if task in recorded}
    named_for = {name: _task_in_name(name, results) for name in names if hashes}
    candidates = [name for name, task in named_for.items() if task is None or task in hashes]
    if len(candidates) > len(hashes) + limits.SPARE_SAMPLES_FILES:
        return dict.fromkeys(hashes, (None, f"its samples may be in {name_some(candidates)}; {_SETTLE}"))
    by_task, by_hash = defaultdict(list), defaultdict(list)
    # A reader of their own keeps these files out of the fingerprint.
    reader, listing = SamplesReader(HashingReader(source)), Listing(source)
    for name in candidates:
        by_task[named_for[name]].append(name)
        with suppress(OSError):
            file = listing.file(name)
            by_hash[named_for[name], file and reader.task_hash(file)].append(name)

    sharing = Counter(hashes.values())
    matches: dict[str, tuple[str | None, str]] = {}
    for task, digest in hashes.items():
        named, unnamed = by_hash[task, digest], by_hash[None, digest]
        if len(named) + len(unnamed) == 1 and (named or sharing[digest] == 1):
            matches[task] = (named or unnamed)[0], ""
        elif named or unnamed:
            matches[task] = None, f"its samples may be in {name_some(named + unnamed[:10])}; {_SETTLE}"
        elif others := by_task[task] or by_task[None]:
            matches[task] = None, f"its hash is not that of {name_some(others[:10])}; {_SETTLE}"
    return matches


def _task_in_name(name: str, results: ResultsFile) -> str | None:
    """The longest name of a task that follows `samples_`."""
    rest = name.removeprefix("samples_")
    starts = (rest[:end] for end in reversed(range(len(rest))) if rest[end] in "_-.")
    return next((start for start in starts if start in results.tasks), None)
