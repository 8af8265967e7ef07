"""All that the receiver asks of a handoff: flags, policy and receipt. All of them must hold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._core.result import Gate
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import quote
from stream_verify._formats import all_kinds
from stream_verify._policy.conditions import CONDITIONS, Observed

if TYPE_CHECKING:
    from stream_verify._policy.policy import Section
    from stream_verify._policy.receipt import Receipt


class Requirements(NamedTuple):
    values: dict[str, Any]
    sections: tuple[Section, ...] | None = None  # None without a policy
    receipt: Receipt | None = None

    def judge(self, handoff: Observed, findings: Findings) -> list[Gate]:
        """An unmet expectation is an error. The other conditions become gates."""
        facts = handoff.facts
        gates = list(_judge(self.values, handoff, facts.judged_runs, findings))
        for section in self._matching_sections(facts, findings):
            runs = tuple(run for run in facts.judged_runs if section.job in (None, run.job))
            if runs:
                gates += _judge(section.values, handoff, runs, findings)
            else:
                gates.append(Gate("job_present", section.job, True, False, False))
        return gates

    def _matching_sections(self, facts: Facts, findings: Findings) -> list[Section]:
        sections = [
            section
            for section in self.sections or ()
            if section.kind == facts.kind and section.name in (None, facts.name)
        ]
        if self.sections is not None and not sections:
            heading = all_kinds()[facts.kind].named_sections
            named = f" or [{heading}.{quote(facts.name)}]" if heading and facts.name else ""
            findings.error("POLICY_UNCOVERED", (), f"the policy has no section [{facts.kind}]{named}")
        return sections


def _judge(
    values: dict[str, Any], handoff: Observed, runs: tuple[RunFacts, ...], findings: Findings
) -> Iterator[Gate]:
    kind = handoff.facts.kind
    for name, value in values.items():
        condition = CONDITIONS[name]
        if kind not in condition.kinds:
            needed = " or ".join(condition.kinds)
            message = f"{condition.flag} needs a {needed}, and the kind of this handoff is {kind}"
            findings.error("CONDITION_MISFIT", (), message)
        elif not condition.is_expectation:
            yield from condition.judge(name, value, handoff, runs)
        else:
            for gate in condition.judge(name, value, handoff, runs):
                if not gate.met:
                    message = f"{condition.flag} is not met" + (f" by job {gate.job}" if gate.job else "")
                    findings.error(
                        "NOT_EXPECTED", (), message, recorded=gate.observed, expected=gate.required
                    )
