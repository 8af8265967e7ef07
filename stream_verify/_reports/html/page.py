"""Fill a template. Jinja2 escapes every value, so text from evidence stays text."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.records import FailedCase
from stream_verify._core.result import BaseResult
from stream_verify._core.text import printable, shorten
from stream_verify._core.version import VERSION
from stream_verify._reports import wording
from stream_verify._reports.codes import CODES

MOST_CASES = 1_000  # on one page


class ShownCase(NamedTuple):
    name: str
    status: str
    values: str
    texts: list[tuple[str, str]]  # each with its label


class CaseGroup(NamedTuple):
    name: str
    note: str
    cases: list[ShownCase]


def shows_pass(start: str) -> bool:
    """Whether a file that starts so is a page of ours with a pass."""
    return start.startswith(f'<!doctype html>\n<html lang="en" data-stream-verify="{wording.status_of(0)}">')


def render(
    template: str, verdict: BaseResult, title: str, summary: Sequence[str], scope: str, **values: Any
) -> Iterator[str]:
    """The page, in pieces. Nothing is done until the first is taken."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("stream_verify._reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
    )
    environment.globals.update(
        codes=CODES,
        place_of=place_of,
        values_of=values_of,
        gate_name=wording.gate_name,
        gate_line=wording.gate_line,
    )
    yield from environment.get_template(template).generate(
        verdict=verdict,
        status=wording.status_of(verdict.exit_code),
        title=title,
        summary=[line[0].upper() + line[1:] + "." for line in summary if line],
        scope=scope,
        now=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        version=VERSION,
        **values,
    )


def _visible(value: object) -> object:
    """Escaping leaves the characters that reorder text, or that UTF-8 cannot hold. Markup is a subclass."""
    return printable(value) if type(value) is str else value


def labelled(**texts: str | None) -> list[tuple[str, str]]:
    return [(label.replace("_", " ").capitalize(), text) for label, text in texts.items() if text is not None]


def failed_case(case: FailedCase) -> ShownCase:
    values = [f"{shorten(name)} {value:.4g}" for name, value in case.metrics.items()]
    checks = shorten(", ".join(case.failed_checks)) if not values else ""
    texts = labelled(question=case.question, target=case.target, answer=case.answer, error=case.error)
    return ShownCase(wording.case_name(case), case.status, "; ".join(values) or checks, texts)


def first_cases(groups: Sequence[CaseGroup], lead: str) -> dict[str, Any]:
    """What the template of a list of cases takes."""
    shown, room = [], MOST_CASES
    for group in groups:
        if group.cases and room > 0:
            shown.append(group._replace(cases=group.cases[:room]))
        room -= len(group.cases)
    more = f" {-room:,} more are left out here; --json has them." if room < 0 else ""
    return {"cases": shown, "cases_lead": lead + more}
