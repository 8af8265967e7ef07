"""All that the receiver asks of a handoff: flags, policy and receipt. All of them must hold."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.result import Expectation, Gate
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import quote
from stream_verify._formats import all_kinds
from stream_verify._formats.interface import Format
from stream_verify._policy import directions
from stream_verify._policy.conditions import CONDITIONS
from stream_verify._policy.judges import Observed

if TYPE_CHECKING:
    from stream_verify._policy.policy import Section
    from stream_verify._policy.receipt import Receipt


class Requirements(NamedTuple):
    values: dict[str, Any]
    sections: tuple["Section", ...] | None = None  # None without a policy
    policy_sha256: str | None = None
    receipt: "Receipt | None" = None

    def allow_unchecked(self, format: Format) -> bool:
        """Whether `allow_unchecked` is on. A format needs this before the handoff's kind is known."""
        return self.turns_on("allow_unchecked", format)

    def turns_on(self, switch: str, format: Format) -> bool:
        """Whether a flag does, or a section of the policy for one of the format's kinds."""
        kinds = [kind.name for kind in format.kinds]
        tables = [section.values for section in self.sections or () if section.kind in kinds]
        return any(values.get(switch) for values in (self.values, *tables))

    def addresses(self, format: Format) -> bool:
        """Whether the receiver names a kind of this format, in a policy's section or as expected."""
        named = {self.values.get("expect_kind"), *(section.kind for section in self.sections or ())}
        return any(kind.name in named for kind in format.kinds)

    def judge(
        self, facts: Facts, fingerprint: str, max_cases: int, findings: Findings
    ) -> tuple[Facts, tuple[Gate, ...], tuple[Expectation, ...]]:
        """The facts with the directions that the receiver set, the gates, and the expectations that held.

        An unmet expectation is an error.
        """
        sections = self._matching_sections(facts, findings)
        # The flags and the sections, by the name of the run that they are for; None for those of every run
        asked: defaultdict[str | None, list[dict[str, Any]]] = defaultdict(list, {None: [self.values]})
        for section in sections:
            asked[section.run].append(section.values)
        covering = {run.name: [*asked[None], *asked.get(run.name, ())] for run in facts.runs}

        facts = facts._replace(runs=tuple(directions.directed(run, covering[run.name]) for run in facts.runs))
        for values in asked[None]:
            directions.warn_of_unused(values, facts.runs, findings)
        max_unscored = {
            name: min((values["max_unscored"] for values in tables if "max_unscored" in values), default=0)
            for name, tables in covering.items()
        }
        handoff = Observed(facts, fingerprint, findings.warning_count, max_cases, max_unscored)

        gates, expectations = [], []
        for gate in self._each_gate(handoff, sections, findings):
            if gate.name not in CONDITIONS or not CONDITIONS[gate.name].is_expectation:
                gates.append(gate)
            elif gate.met:
                expectations.append(Expectation(gate.name, gate.job, gate.required))
            else:
                _report_unexpected(gate, findings)
        if self.receipt:
            expectations.append(Expectation("against", None, self.receipt.sha256))
        return facts, tuple(gates), tuple(expectations)

    def _each_gate(self, handoff: Observed, sections: list["Section"], findings: Findings) -> Iterator[Gate]:
        facts = handoff.facts
        yield from _judge(self.values, handoff, facts.judged_runs, findings)
        runs_by_name = {run.name: run for run in facts.runs}
        for _, _, name, values in sections:
            if name is None:
                yield from _judge(values, handoff, facts.judged_runs, findings)
            elif name in runs_by_name:
                gates = _judge(values, handoff, (runs_by_name[name],), findings)
                yield from (gate._replace(job=name) for gate in gates)
            else:
                yield Gate("job_present", name, True, False, False)

    def _matching_sections(self, facts: Facts, findings: Findings) -> list["Section"]:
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


def _report_unexpected(gate: Gate, findings: Findings) -> None:
    message = f"{CONDITIONS[gate.name].label} is not met" + (f" by {quote(gate.job)}" if gate.job else "")
    if gate.required is None:  # It is a table or a list, and the reason names what differs.
        message, gate = f"{message}: {gate.reason}", gate._replace(observed=MISSING, required=MISSING)
    findings.error("NOT_EXPECTED", (), message, recorded=gate.observed, expected=gate.required)


def _judge(
    values: dict[str, Any], handoff: Observed, runs: tuple[RunFacts, ...], findings: Findings
) -> Iterator[Gate]:
    kind = handoff.facts.kind
    for name, value in values.items():
        condition = CONDITIONS[name]
        if kind in condition.kinds:
            yield from condition.judge(name, value, handoff, runs)
        else:
            needed = " or ".join(condition.kinds)
            message = f"{condition.label} needs a {needed}, and the kind of this handoff is {kind}"
            findings.error("CONDITION_MISFIT", (), message)
