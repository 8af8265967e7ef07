"""Read a file of claims, and check every table in it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.limits import MIB
from stream_verify._engine.table.claims.check import Evidence, check_table
from stream_verify._engine.table.claims.layout import layouts
from stream_verify._engine.table.claims.log import ClaimLog
from stream_verify._engine.table.claims.names import Meaning, Names
from stream_verify._engine.table.claims.sheets import CELLS, Sheet, read_csv
from stream_verify._engine.table.claims.subjects import subjects_of
from stream_verify._policy.receiver_files import read_receiver_file

_FILE_BYTES = MIB


class PublishedTables:
    """The file is read before the evidence is, so that a wrong name costs no time."""

    def __init__(self, path: str, aliases: Mapping[str, str], ignored: Sequence[str]) -> None:
        self.log = ClaimLog(path)
        self._aliases = aliases
        self._ignored = ignored
        self._sheets = _sheets(_text(path), self.log)
        widths = [[len(row.cells) for row in sheet.rows if any(row.cells)] for sheet in self._sheets]
        refuse_past(CELLS, sum(len(each) * max(each, default=0) for each in widths), "cells", path)

    def check(self, evidence: Evidence) -> None:
        metrics = {
            figure.metric for cell in evidence.cells.values() for run in cell.runs for figure in run.figures
        }
        names = Names(evidence.models, evidence.tasks, metrics, self._aliases, self._ignored)
        sole = Meaning(_only(evidence.models), _only(evidence.averaged_tasks) or _only(evidence.tasks))
        for sheet in self._sheets:
            for layout in layouts(sheet, names):
                self.log.start_table()
                check_table(list(subjects_of(layout, names, sole, self.log)), evidence, self.log)
        if all(claim.status == "not_checked" for claim in self.log.claims):
            self.log.add("CLAIM_UNBACKED", None, "has no table with a result that could be checked")


def _only(names: Sequence[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _text(path: str) -> str:
    content = read_receiver_file(path, _FILE_BYTES)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        advice = "is not UTF-8 text; save it as Markdown, or from a spreadsheet as CSV UTF-8"
        raise EvidenceError("CLAIM_UNREADABLE", path, advice, line=line) from None


def _sheets(text: str, log: ClaimLog) -> list[Sheet]:
    """A pipe has no suffix, so any file that is not named as CSV is tried as Markdown first."""
    suffix = os.path.splitext(log.file)[1].lower()
    if suffix not in (".csv", ".tsv"):
        from stream_verify._engine.table.claims.markdown import read_markdown

        sheets = read_markdown(text, log)
        if sheets or suffix in (".md", ".markdown", ".mdx", ".html"):
            return sheets
    return [read_csv(text, log.file)]
