"""A handoff whose parts are handoffs too, such as an eval set and its logs.

Workers read the parts, each once. From what they found come a line for each part, and one for the whole.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Finding, crash_finding
from stream_verify._core.result import result_from_json
from stream_verify._core.runs import RunFacts
from stream_verify._core.urls import hide_secrets
from stream_verify._engine.batch.contents import digests_of
from stream_verify._engine.batch.stamp import stamp_of, stamp_of_part
from stream_verify._engine.batch.task import Summarise, Task, TaskResult, failure, outcome_of
from stream_verify._engine.handoff import Examined, Request, conclude_part, examine_handoff
from stream_verify._formats.interface import Part, is_fault
from stream_verify._policy.requirements import Requirements

IDENTITY_KEY = "identity"  # in the line of a part


class Whole:
    """`prepare` says what is to be done for a part. One that it passes over is read, and gets no line."""

    def __init__(
        self,
        task: Task,
        request: Request,
        prepare: Callable[[Task], Task | None],
        summarise: Summarise | None,
    ) -> None:
        assert task.handoff is not None
        self._task, self._summarise = task, summarise
        self._format, detected = task.handoff
        assert self._format.part_format is not None
        self._part_format = self._format.part_format
        self._lines = {part.place.name: prepare(part) for part in task.parts}
        self._parts: dict[str, Part] = {}
        self._digests: dict[str, str] = {}  # of the parts, where they are wanted
        self._stamp = None if task.earlier_stamp is None else stamp_of(task.place, request, detected.parts)
        self._own_stamps = {
            part.place.name: self._stamp and stamp_of_part(part.place, request) for part in task.parts
        }

        # Conditions judge the parts, as they would without the whole, unless the receiver names its kind.
        asked = request.requirements
        self._is_named = is_named = asked.addresses(self._format)
        judged = [self._format] if is_named else []
        judged += [self._part_format] if not is_named or asked.addresses(self._part_format) else []
        self._allows_unchecked = all(map(asked.allow_unchecked, judged))
        unjudged = Requirements({"allow_unchecked": self._allows_unchecked}, None, asked.policy_sha256)
        self._unjudged = request._replace(requirements=unjudged)
        # The whole can have warnings that none of its parts has.
        strict = {"strict": True} if asked.turns_on("strict", self._part_format) else {}
        of_warnings = request._replace(
            requirements=unjudged._replace(values=unjudged.values | strict), max_cases=0
        )
        self._of_whole = request if is_named else of_warnings
        self._of_parts = request if self._part_format in judged else self._unjudged

    def reused(self) -> list[TaskResult]:
        """Every line, if the earlier ones all hold."""
        tasks = [*filter(None, self._lines.values()), self._task]
        holds = self._stamp and all(
            task.earlier_stamp == self._stamp or self._is_unchanged(task) for task in tasks
        )
        return [TaskResult(task.label, None) for task in tasks] if holds else []

    def reuse_parts(self) -> Iterator[TaskResult]:
        """The earlier lines that hold, and say all that the whole needs. To be judged, it needs the cases."""
        for name, task in self._lines.items():
            if task and task.earlier_line and not self._is_named and self._is_unchanged(task):
                line = task.earlier_line()
                result = result_from_json(line)
                if result.evidence and IDENTITY_KEY in line and not result.findings_omitted:
                    kind, valid, resolved, files, *_ = result.evidence
                    run = RunFacts(name, None, None, None, None, None, valid=valid, resolved=resolved)
                    facts = Facts(kind, (run,))
                    self._parts[name] = Part(facts, result.findings, line[IDENTITY_KEY], hashes=files[name])
                    self._digests[name] = files[name].sha256
                    yield TaskResult(task.label, None)

    def tasks(self) -> list[Task]:
        """For the parts that are still to be read."""
        return [
            part._replace(
                allows_unchecked=self._allows_unchecked,
                wants_digests=self._task.wants_digests,
                stays_here=part.stays_here or self._unjudged.with_text,  # Text is in a temporary file.
            )
            for part in self._task.parts
            if part.place.name not in self._parts
        ]

    def _is_unchanged(self, part: Task) -> bool:
        return bool(part.earlier_stamp) and part.earlier_stamp == self._own_stamps.get(part.place.name)

    @property
    def is_read(self) -> bool:
        return len(self._parts) == len(self._lines)

    def add(self, name: str, outcome: TaskResult) -> Iterator[TaskResult]:
        """Take what came of reading a part. Its line comes at once, unless another part may supersede it."""
        self._parts[name] = part = outcome.part or Part(
            None, outcome.result.findings if outcome.result is not None else ()
        )
        self._digests |= outcome.digests or {}
        if not part.may_be_superseded:
            yield from self._line_of(name, None)

    def finish(self) -> Iterator[TaskResult]:
        """The lines that are left, once every part is read."""
        task, parts = self._task, {name: self._parts[name] for name in self._lines}
        superseded = self._format.superseded(parts)
        for name, part in parts.items():
            if part.may_be_superseded:
                yield from self._line_of(name, superseded.get(name))
        examined = _without_runs(examine_handoff(task.label, lambda _: task.place, self._of_whole, parts))
        outcome = outcome_of(examined, self._stamp, None)
        if task.wants_digests and not examined.result.verified:
            assert task.handoff is not None
            others = task.handoff[1]._replace(owns=())
            own = digests_of(task.place, (self._format, others), examined.hashes)
            outcome = outcome._replace(digests=own and own | self._digests)
        if task.place.shared_file:
            task.place.shared_file.close()
        yield outcome

    def _line_of(self, name: str, supersession: Finding | None) -> Iterator[TaskResult]:
        if (task := self._lines[name]) is None:
            return
        part, request = self._parts[name], self._of_parts
        if supersession and part.facts:
            part = part._replace(findings=(*filter(is_fault, part.findings), supersession))
            request = self._unjudged
        # What is said of a part that may be superseded depends on the others too.
        stamp = self._stamp if part.may_be_superseded else self._own_stamps[name]
        try:
            examined = conclude_part(task.label, task.place, self._part_format, part, request)
            outcome = outcome_of(
                _without_runs(examined) if supersession else examined, stamp, self._summarise
            )
        except Exception as error:
            outcome = failure(task.label, crash_finding(error))
        if stamp and hide_secrets(text := json.dumps(part.identity)) == text:
            outcome = outcome._replace(identity=part.identity)
        is_wanted = name in self._digests and outcome.result is not None and not outcome.result.verified
        yield outcome._replace(digests={name: self._digests[name]} if is_wanted else None)


def _without_runs(examined: Examined) -> Examined:
    """For a line whose runs are counted on other lines, or not at all."""
    return Examined(replace(examined.result, runs=(), unchecked_runs=()), hashes=examined.hashes)
