"""The policy file: conditions that can be reviewed in git."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from stream_verify._core import kinds, limits
from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._core.text import brief_json, nearest_hint, quote
from stream_verify._policy.conditions import CONDITIONS, checked_values
from stream_verify._policy.own_files import read_own_file

FORMAT_VERSION = 1


class Section(NamedTuple):
    kind: str
    suite_name: str | None
    job: str | None
    values: dict[str, Any]


class Policy:
    """The receiver's conditions, by kind, suite and job. A bad policy raises `ValueError`."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        """`document` has the layout of a policy file."""
        _refuse_unknown_keys(document, ("version", *kinds.KINDS, "suites"))
        if type(document.get("version")) is not int or document["version"] != FORMAT_VERSION:
            found = brief_json(document["version"]) if "version" in document else "none"
            raise UsageError(f"a policy must say `version = {FORMAT_VERSION}`; this one has {found}")
        sections = [_section(document[kind], kind, kind) for kind in kinds.KINDS if kind in document]
        for name, suite in _table(document.get("suites", {}), "suites").items():
            heading = f"suites.{quote(name)}"
            conditions = dict(_table(suite, heading))
            _refuse_unknown_keys(conditions, (*CONDITIONS, "jobs"), f"[{heading}] ")
            jobs = _table(conditions.pop("jobs", {}), f"{heading}.jobs")
            sections.append(_section(conditions, heading, kinds.SUITE, name))
            sections += (_section(jobs[job], f"{heading}.jobs.{job}", kinds.SUITE, name, job) for job in jobs)
        self._sections = tuple(sections)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Read a policy file."""
        from stream_verify._scan.toml_file import parse_toml

        content = read_own_file(path, limits.POLICY_BYTES)
        try:
            return cls(parse_toml(content.decode(json.detect_encoding(content)), ""))
        except (EvidenceError, UsageError, UnicodeDecodeError) as error:
            cause = error.finding.message if isinstance(error, EvidenceError) else error
            raise UsageError(f"{os.fspath(path)}: {cause}") from None


def sections_of(policy: Policy) -> tuple[Section, ...]:
    return policy._sections


def _table(value: Any, heading: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise UsageError(f"[{heading}] must be a table")
    return value


def _refuse_unknown_keys(table: Mapping[str, Any], known: Iterable[str], where: str = "") -> None:
    for key in table:
        if key not in known:
            advice = (
                "; put it in a section, such as [suite]" if key in CONDITIONS else nearest_hint(key, known)
            )
            raise UsageError(f"{where}{quote(key)} is not a known key{advice}")


def _section(
    table: Any, heading: str, kind: str, suite_name: str | None = None, job: str | None = None
) -> Section:
    values = checked_values(_table(table, heading), f"[{heading}] ")
    for name in values:
        if kind not in CONDITIONS[name].kinds or (job is not None and not CONDITIONS[name].fits_a_job):
            raise UsageError(
                f"[{heading}] {name} does not apply to {'the kind ' + kind if job is None else 'one job'}"
            )
    return Section(kind, suite_name, job, values)
