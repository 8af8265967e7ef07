"""All that the receiver asks of a handoff: flags, policy and receipt. All of them must hold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._core.result import Gate
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import quote
from stream_verify._policy.conditions import CONDITIONS, Subject
from stream_verify._policy.policy import Section

if TYPE_CHECKING:
    from stream_verify._policy.receipt import Receipt


class Demands(NamedTuple):
    values: dict[str, Any]
    sections: tuple[Section, ...] | None = None  # None without a policy
    receipt: Receipt | None = None

    def judge(self, subject: Subject, report: str, findings: Findings) -> list[Gate]:
        """An unmet expectation is an error. The other conditions become gates."""
        own_findings = findings.about(report)
        facts = subject.facts
        gates = list(_judge(self.values, subject, facts.runs, own_findings))
        for section in self._covering(facts, own_findings):
            runs = tuple(run for run in facts.runs if section.job in (None, run.job))
            if runs:
                gates += _judge(section.values, subject, runs, own_findings)
            else:
                gates.append(Gate("job_present", section.job, True, False, False))
        return gates

    def _covering(self, facts: Facts, findings: Findings) -> list[Section]:
        sections = [
            section
            for section in self.sections or ()
            if section.kind == facts.kind and section.suite_name in (None, facts.name)
        ]
        if self.sections is not None and not sections:
            named = f" or [suites.{quote(facts.name)}]" if facts.name else ""
            findings.error("POLICY_UNCOVERED", (), f"the policy has no section [{facts.kind}]{named}")
        return sections


def _judge(
    values: dict[str, Any], subject: Subject, runs: tuple[RunFacts, ...], findings: Findings
) -> Iterator[Gate]:
    kind = subject.facts.kind
    for name, value in values.items():
        condition = CONDITIONS[name]
        if kind not in condition.kinds:
            needed = " or ".join(condition.kinds)
            message = f"{condition.flag} needs a {needed}, and the kind of this handoff is {kind}"
            findings.error("CONDITION_MISFIT", (), message)
        elif not condition.is_expectation:
            yield from condition.judge(name, value, subject, runs)
        else:
            for gate in condition.judge(name, value, subject, runs):
                if not gate.met:
                    message = f"{condition.flag} is not met" + (f" by job {gate.job}" if gate.job else "")
                    findings.error(
                        "NOT_EXPECTED", (), message, recorded=gate.observed, expected=gate.required
                    )
