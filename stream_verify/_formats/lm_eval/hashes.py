"""The three hashes on each line of a task's samples, and the task's hash of them all."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from itertools import chain
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._formats.lm_eval.line_findings import LineFindings
from stream_verify._formats.lm_eval.lines import HASHES, Lines
from stream_verify._scan.table import hash_indented

_OF_NOTHING = sha256().hexdigest()


def check_hashes(lines: Lines, findings: LineFindings) -> None:
    documents = list(map(bytes.hex, hash_indented(lines.text("doc"), sha256)))
    prompts = [sha256(each).hexdigest() if type(each) is bytes else _of_chat(each) for each in lines.prompts]
    targets = lines.targets.codes.pick([_of_text(target) for target in lines.targets.values])
    are_all_there = _OF_NOTHING not in documents and None not in prompts and None not in targets
    if are_all_there and [documents, prompts, targets] == list(map(lines.member, HASHES)):
        return
    # A missing member fails the comparison above, so types are checked only now (L3).
    lines.check_types()

    # L10: only a warning, because a task's scoring code may edit the document before it is written.
    for row, details in _differing(lines, "doc_hash", documents):
        message = "is not the hash of the document: it was edited, or its keys were put in another order"
        findings.count(findings.file.warn, "DOCUMENT_CHANGED", lines, row, "doc_hash", message, **details)

    # L11: the first request's prompt.
    for row, details in _differing(lines, "prompt_hash", prompts):
        if prompts[row] is None:
            message = "was not checked, because the prompt is not text"
            findings.count(findings.file.warn, "PROMPT_NOT_CHECKED", lines, row, "prompt_hash", message)
        else:
            message = f"is not the hash of the prompt of doc_id {lines.member('doc_id')[row]}"
            findings.error("HASH_MISMATCH", lines.numbers[row], ("prompt_hash",), message, **details)

    # L12: the target.
    for row, details in _differing(lines, "target_hash", targets):
        message = f"is not the hash of the target of doc_id {lines.member('doc_id')[row]}"
        findings.error("HASH_MISMATCH", lines.numbers[row], ("target_hash",), message, **details)


def joined_hashes(lines: Lines) -> bytes:
    """What the lines add to their task's hash."""
    return "".join(chain.from_iterable(zip(*map(lines.member, HASHES), strict=True))).encode()


def _differing(lines: Lines, name: str, computed: list[Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    for row, (recorded, expected) in enumerate(zip(lines.member(name), computed, strict=True)):
        if recorded != expected:
            yield row, {"recorded": recorded, "expected": expected}


def _of_text(text: Any) -> str | None:
    return None if text is MISSING else sha256(text.encode()).hexdigest()


def _of_chat(prompt: Any) -> str | None:
    """For a chat API, the prompt is a list that holds one string."""
    return _of_text(prompt[0]) if type(prompt) is list and list(map(type, prompt)) == [str] else None
