"""The three hashes on each line of a samples file, and the task's hash of them all."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from stream_verify._core.findings import MISSING, Findings


class Hashes:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings  # of the samples file
        self._task_hash = sha256()

    def check_line(
        self, line: dict[str, Any], number: int, prompt_digest: str | None, doc_digest: str
    ) -> None:
        recorded = line["doc_hash"], line["prompt_hash"], line["target_hash"]
        self._task_hash.update("".join(recorded).encode())

        # L10: only a warning, because a task's scoring code may edit the document before it is written.
        if (digest := doc_digest) != recorded[0]:
            message = f"is not the hash of the document with doc_id {line['doc_id']}"
            details: dict[str, Any] = {"recorded": recorded[0], "expected": digest, "line": number}
            self._findings.warn("DOCUMENT_CHANGED", ("doc_hash",), message, **details)

        # L11: the first request's prompt.
        if prompt_digest is None:
            message = "was not checked, because the prompt is not text"
            self._findings.warn("PROMPT_NOT_CHECKED", ("prompt_hash",), message, line=number)
        elif prompt_digest != recorded[1]:
            self._mismatch("prompt", line, number, prompt_digest)

        # L12: the target as Python's `str` gives it. In 0.4.3 it is written before that conversion.
        if (digest := _digest(str(line["target"]))) != recorded[2]:
            self._mismatch("target", line, number, digest)

    def agree_with(self, recorded: object) -> bool:
        return self._task_hash.hexdigest() == recorded

    def check_task(self, task: str, recorded: object, findings: Findings) -> None:
        """L13: the recorded hashes of every line, joined in the order of the file."""
        if not self.agree_with(recorded):
            state = (
                "is missing" if recorded is MISSING else "shows that lines were lost, added, moved or edited"
            )
            message = f"{state}, in {self._findings.file}"
            expected = self._task_hash.hexdigest()
            findings.error(
                "HASH_MISMATCH", ("task_hashes", task), message, recorded=recorded, expected=expected
            )

    def _mismatch(self, what: str, line: dict[str, Any], number: int, digest: str) -> None:
        key, message = f"{what}_hash", f"is not the hash of the {what} of doc_id {line['doc_id']}"
        self._findings.error(
            "HASH_MISMATCH", (key,), message, recorded=line[key], expected=digest, line=number
        )


def digest_of_prompt(prompt: object) -> str | None:
    """None unless it is text: UTF-8 bytes or, for a chat API, a list that holds one string."""
    if type(prompt) is list and len(prompt) == 1 and type(prompt[0]) is str:
        return _digest(prompt[0])
    return sha256(prompt).hexdigest() if type(prompt) is bytes else None


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
