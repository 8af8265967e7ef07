"""The question, target and answer of each sample: their digests, and their text if that is to be shown."""

from __future__ import annotations

import json
import re
from string import ascii_uppercase
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._formats.inspect.records import ANSWER_TEXT_BYTES, CONTENT_MEMBERS, QUESTION_TEXT_BYTES
from stream_verify._formats.inspect.values import listed
from stream_verify._runs.builder import question_digest, text_digest
from stream_verify._scan.shape import DIGEST_BYTES
from stream_verify._scan.values import decode

REMOVED_IMAGE = b'"<base64-data-removed>"'  # what `--no-log-images` leaves of an image, sound or video
_ATTACHMENT = "attachment://"


def digest_question(given: Any, choices: Any, target: Any, attachments: bytes) -> bytes:
    """Leaves out what differs between runs and containers: message IDs, the order of the choices, and
    whether an image is inline. `attachments` is the JSON text of that member."""
    if type(given) is str and not given.startswith(_ATTACHMENT):
        parts = ["role", "user", "text", given]
    else:
        parts = _message_parts(given, attachments)
    for choice in sorted(map(_as_text, listed(choices))) if choices is not MISSING else ():
        parts += "choice", choice
    for text in _targets(target, choices):
        parts += "target", text
    return question_digest(b"\xff".join(map(str.encode, parts)))  # No UTF-8 has that byte.


def _as_text(value: Any) -> str:
    return value if type(value) is str else json.dumps(value, sort_keys=True)


def _message_parts(given: Any, attachments: bytes) -> list[str]:
    """The kind and the content of each part of each message, end to end."""
    parts: list[str] = []
    for each in listed(given):
        message = each if type(each) is dict else {"role": "user", "content": each}
        parts += "role", _as_text(message.get("role"))
        for part in listed(message.get("content")):
            members = part if type(part) is dict else {"text": part}
            for kind in CONTENT_MEMBERS:
                if members.get(kind) is not None:
                    parts += kind, _as_text(members[kind])
        for call in listed(message.get("tool_calls")):
            parts += "tool_call", _as_text(call)
    references = [index for index, part in enumerate(parts) if part.startswith(_ATTACHMENT)]
    contents = decode(attachments) if references and attachments.startswith(b"{") else {}
    for index in references:
        parts[index] = _as_text(contents.get(parts[index].removeprefix(_ATTACHMENT), parts[index]))
    return parts


def _targets(target: Any, choices: Any) -> list[str]:
    """The targets, sorted. One that is the label of a choice, or several labels, becomes their text."""
    texts = [target] if type(target) is str else sorted(map(_as_text, listed(target)))
    if type(choices) is not list or not choices:
        return texts
    labels = [*ascii_uppercase, *map(str, range(1, len(choices)))]
    by_label = dict(zip(labels, map(_as_text, choices), strict=False))
    named: list[str | None] = []
    known = set(by_label.values())
    for text in texts:
        chosen = [by_label.get(label) for label in re.findall(r"\d+|[^,\s]", text.upper())]
        is_labels = chosen and None not in chosen and (len(text) == 1 or text not in known)
        named += chosen if is_labels else [text]
    return sorted(map(str, named))


def response_of(output: Any) -> str:
    """The model's last reply. Early releases have no `completion`."""
    if type(output) is not dict:
        return ""
    if output.get("completion"):
        return _as_text(output["completion"])
    choice = next(iter(listed(output.get("choices"))), None)
    message = choice.get("message") if type(choice) is dict else None
    parts = listed(message.get("content")) if type(message) is dict else []
    texts = (part.get("text") if type(part) is dict else part for part in parts)
    return "\n".join(text for text in texts if type(text) is str)


def digest_answer(scores: dict[str, Any], response: str) -> bytes:
    """Of what the scorers took from the response, or else of the response."""
    given = (score.get("answer") for score in scores.values() if type(score) is dict)
    answers = sorted(set(map(_as_text, filter(None, given))))
    return text_digest(b"\xff".join(map(str.encode, answers or [response])))


def shown_texts(given: Any, choices: Any, target: Any, response: str) -> tuple[str, str, str]:
    """The question, target and answer, for people. The question is the last message from the user."""
    parts, role = _message_parts(given, b""), ""
    question: list[str] = []
    for kind, content in zip(parts[::2], parts[1::2], strict=True):
        if kind == "role":
            role, question = content, [] if content == "user" else question
        elif role == "user":
            question.append(_without_digest(content) if kind == "text" else f"({kind})")
    targets = ", ".join(map(_without_digest, _targets(target, choices)))
    return "\n".join(question), targets, _without_digest(response, ANSWER_TEXT_BYTES)


def _without_digest(text: str, limit: int = QUESTION_TEXT_BYTES) -> str:
    """The scanner ends a string that is past the limit with its digest."""
    return text if len(text.encode()) <= limit else text[: -2 * DIGEST_BYTES]
