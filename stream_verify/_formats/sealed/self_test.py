"""Six built-in records, written to a temporary folder and put through the real checker."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stream_verify._formats.sealed.api import check_sealed

_TEXTS = {
    "style-guide": "Give the tide, then the wind, in one line.\n",
    "harbour-report": "High water 06:40; wind west, force 4.\n",
    "estuary-report": "Low water 13:05; wind north, force 2.\n",
    "draft": "High water 06:30; wind west, force 3.\n",
}


def _file(name: str) -> dict[str, str]:
    return {"path": f"{name}.txt", "sha256": hashlib.sha256(_TEXTS[name].encode()).hexdigest()}


def _event(event_type: str, minute: int, source_id: str | None = None) -> dict[str, str]:
    named = {"source_id": source_id} if source_id else {}
    return {"type": event_type, "at": f"2026-03-02T09:{minute:02}:00Z", **named}


def _events(freeze_minute: int = 10) -> list[dict[str, str]]:
    return [
        _event("source_access", 0, "style-guide"),
        _event("output_frozen", freeze_minute),
        _event("pre_reveal_review", 20),
        _event("source_revealed", 30, "harbour-report"),
        _event("source_access", 31, "harbour-report"),
    ]


_ZONES = {"style-guide": "learning", "harbour-report": "calibration", "estuary-report": "sealed"}
_GOOD = {
    "schema_version": 1,
    "evaluation_id": "tide-report",
    "sources": [{"id": name, "zone": zone, **_file(name)} for name, zone in _ZONES.items()],
    "authorized_input_ids": ["style-guide"],
    "calibration_target_id": "harbour-report",
    "generated_output": _file("draft"),
    "events": _events(),
    "retired_source_ids": ["harbour-report"],
    "contamination_detected": False,
}
# What each record changes in the good one, and the failures that this must give
_FIXTURES: dict[str, tuple[dict[str, Any], list[str]]] = {
    "good.json": ({}, []),
    "bad_sealed_access.json": (
        {"events": [*_events(), _event("source_access", 40, "estuary-report")]},
        ["SEALED_ACCESS"],
    ),
    "bad_freeze_order.json": ({"events": _events(freeze_minute=25)}, ["FREEZE_ORDER"]),
    "bad_output_hash.json": (
        {"generated_output": {**_file("draft"), "sha256": "0" * 64}},
        ["OUTPUT_DIGEST_MISMATCH"],
    ),
    "bad_unretired_gold.json": ({"retired_source_ids": []}, ["REVEALED_NOT_RETIRED"]),
    "bad_unauthorized_input.json": (
        {"authorized_input_ids": ["style-guide", "harbour-report"]},
        ["INPUT_ZONE"],
    ),
}


def run_fixtures() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each record's name, the failures that it must give, and those that it gave."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in _TEXTS.items():
            Path(folder, f"{name}.txt").write_bytes(text.encode())
        for name, (changes, expected) in _FIXTURES.items():
            Path(folder, name).write_text(json.dumps({**_GOOD, **changes}))
            (result,) = check_sealed(Path(folder, name))
            yield name, expected, [finding.code for finding in result.findings if finding.severity == "error"]
