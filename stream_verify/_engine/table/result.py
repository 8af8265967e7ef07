"""What `table` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stream_verify._core.findings import one_line
from stream_verify._core.records import to_json
from stream_verify._core.result import BaseResult
from stream_verify._core.runs import Scalar
from stream_verify._core.version import VERSION
from stream_verify._engine.table.records import Cell, Cells, TableClaim, TableModel, TableSource, TableTask

SCHEMA_VERSION = "stream-verify.table.v1"
SCOPE = (
    "Verifies each handoff, and recomputes every figure from its records. Does not show that a run came from "
    "the model that it names, or that no other run was held back. "
    "Of a published file, only the tables are checked."
)


@dataclass(frozen=True)
class TableResult(BaseResult):
    """Models by tasks. It is `verified` if all the evidence is, and `ok` if every claim holds too.

    Its `path` is the first root.
    """

    models: tuple[TableModel, ...] = field(default=(), repr=False)  # the best first
    tasks: tuple[TableTask, ...] = field(default=(), repr=False)
    sources: tuple[TableSource, ...] = field(default=(), repr=False)
    claims: tuple[TableClaim, ...] | None = field(default=None, repr=False)  # None without a file of them
    findings_omitted: int = field(default=0, repr=False)
    # Those that all runs share
    settings: Mapping[str, Scalar] = field(default_factory=dict, repr=False, hash=False)
    _cells: Cells = field(default_factory=dict, repr=False, hash=False)

    @property
    def cells(self) -> tuple[Cell, ...]:
        """One for each model and task, also where there is no run."""
        return tuple(self.cell(model.name, task.name) for model in self.models for task in self.tasks)

    def cell(self, model: str, task: str) -> Cell:
        return self._cells[model, task]

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema_version": SCHEMA_VERSION,
            "verified": self.verified,
            **({"error": one_line(self.findings[0])} if self.exit_code else {}),
            "exit_code": self.exit_code,
            **{
                name: to_json(getattr(self, name))
                for name in ("models", "tasks", "cells", "sources", "claims")
            },
            "settings": dict(self.settings),
            "findings": [finding.to_dict() for finding in self.findings],
            "findings_omitted": self.findings_omitted,
            "verifier": VERSION,
            "scope": SCOPE,
        }
