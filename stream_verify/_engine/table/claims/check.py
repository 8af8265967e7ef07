"""Compare each published number with its figure, to the digits shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from stream_verify._core.text import count_of, quote
from stream_verify._engine.table.claims.figures import (
    Expected,
    NoFigure,
    averages_of,
    expected_of,
    neighbours,
)
from stream_verify._engine.table.claims.layout import ValueCell
from stream_verify._engine.table.claims.log import ClaimLog, describe
from stream_verify._engine.table.claims.names import Meaning, metric_parts
from stream_verify._engine.table.claims.numbers import (
    Number,
    Reading,
    UnreadableCell,
    decimal_mark,
    read_cell,
)
from stream_verify._engine.table.claims.subjects import Subject
from stream_verify._engine.table.records import Cells
from stream_verify._runs.statistics import mean

_PERCENT = 100
# These can lie below 1 on a scale that goes on.
_NO_SHARES = frozenset({"bleu", "chrf", "ter", "bitsperbyte"})
_ONLY_RECORDED = "was not checked: the evidence records it, but it could not be recomputed"
_HINTS = 3  # for one number
_NUMBERS_WITH_HINTS = 1_000


class Evidence(NamedTuple):
    models: Sequence[str]
    tasks: Sequence[str]
    averaged_tasks: Sequence[str]
    cells: Cells


class _ParsedClaim(NamedTuple):
    place: ValueCell
    meaning: Meaning
    reading: Reading
    allowed: list[Expected]  # It is right if it is one of these.
    parts: Sequence[_ParsedClaim] = ()  # the published numbers that it is the average of

    @property
    def may_be_share(self) -> bool:
        """Any other figure is published as it is, and never times 100."""
        figure = self.allowed[0].figure
        return abs(figure.value) <= 1 and _NO_SHARES.isdisjoint(metric_parts(figure.metric))

    def figures(self) -> list[float]:
        if self.meaning.is_margin:
            return [margin for expected in self.allowed for margin in expected.margins]
        return [expected.figure.value for expected in self.allowed]

    def fits(self, scale: int) -> bool:
        return any(_shows(self.reading.number, figure, scale) for figure in self.figures())


# What an average may be over: by its model, its task, and its row or column (an axis and a position on it).
# Each holds the published numbers by their model, task and metric.
_Parts = defaultdict[
    tuple[str | None, str | None, tuple[int, int] | None],
    dict[tuple[str | None, str | None, str], _ParsedClaim],
]


def check_table(subjects: Sequence[Subject], evidence: Evidence, log: ClaimLog) -> None:
    mark = decimal_mark(subject.place.text for subject in subjects)
    claims: list[_ParsedClaim] = []
    parts: _Parts = defaultdict(dict)
    for place, meaning in sorted(subjects, key=lambda subject: _is_average(subject.meaning)):
        try:
            reading = read_cell(place.text, mark)
            meaning = meaning if reading.shots is None else meaning._replace(shots=reading.shots)
            if _is_average(meaning):
                claims.append(_average(place, meaning, reading, parts, evidence, log))
                continue
            claims.append(_ParsedClaim(place, meaning, reading, [expected_of(meaning, evidence.cells)]))
            if not meaning.is_margin:
                _add_part(claims[-1], parts)
        except UnreadableCell as error:
            log.refuse_number(place, "unclear", str(error))
        except NoFigure as error:
            log.refuse_number(place, error.status, str(error))
    table_scale = _scale_of_table(claims)
    tasks = {claim.meaning.task for claim in parts[None, None, None].values()}
    for claim in claims:
        if _judge(claim, _scale_of(claim, table_scale), evidence, log):
            _qualify(claim, len(tasks), log)


def _is_average(meaning: Meaning) -> bool:
    return not (meaning.model and meaning.task)


def _add_part(claim: _ParsedClaim, parts: _Parts) -> None:
    model, task = claim.meaning[:2]
    for subject in ((model, None), (None, task), (None, None)):
        for line in (None, *enumerate(claim.place.position)):
            parts[subject[0], subject[1], line][model, task, claim.allowed[0].figure.metric] = claim


def _average(
    place: ValueCell,
    meaning: Meaning,
    reading: Reading,
    published: _Parts,
    evidence: Evidence,
    log: ClaimLog,
) -> _ParsedClaim:
    """An average is over the numbers beside it. Where the table shows none, it is over every task."""
    assert meaning.average
    axes = [axis for axis, side in enumerate((place.column, place.row)) if side.meaning.average]
    if any(log.is_open_beside(place, axis) for axis in axes):
        raise NoFigure("no_evidence", "is an average over a number that could not be checked")
    lines = [*((axis, place.position[axis]) for axis in axes), None]
    nearest = next(filter(None, (published[meaning.model, meaning.task, line] for line in lines)), {})
    beside = [part for (*_, metric), part in nearest.items() if meaning.metric <= metric_parts(metric)]
    parts = [part.allowed[0] for part in beside]
    if not parts and meaning.model:
        parts = [expected_of(meaning._replace(task=task), evidence.cells) for task in evidence.averaged_tasks]
    if not parts:
        raise NoFigure("unclear", "is an average, but of no model or task that the table names")
    allowed = averages_of(parts, meaning.average, "task" if meaning.model else "number")
    if not allowed:
        raise NoFigure("no_evidence", "is a weighted average, but a task in it has no number of cases")
    return _ParsedClaim(place, meaning, reading, allowed, beside)


def _scale_of_table(claims: Sequence[_ParsedClaim]) -> int:
    """Whether numbers without a percent sign are shares or percentages. A reader takes them all alike."""
    bare = [claim for claim in claims if not (claim.reading.has_percent_sign or claim.meaning.is_percent)]
    shares = [claim for claim in bare if claim.may_be_share]
    above_one = [claim for claim in shares if abs(claim.reading.number.value) > 1]
    is_percent = any(claim.fits(_PERCENT) for claim in above_one) or 2 * len(above_one) > len(shares)
    return _PERCENT if is_percent else 1


def _scale_of(claim: _ParsedClaim, table_scale: int) -> int:
    if not claim.may_be_share:
        return 1
    is_percent = claim.reading.has_percent_sign or claim.meaning.is_percent
    return _PERCENT if is_percent or abs(claim.reading.number.value) > 1 else table_scale


def _shows(number: Number, figure: float, scale: int) -> bool:
    """A share of 0 or 1 is taken as exact to a whole percent, since a spreadsheet drops its zeros."""
    if scale == 1 and abs(figure) <= 1 and number.decimals <= 0:
        number = number._replace(decimals=2)
    return number.is_rounded_from(figure * scale)


def _judge(claim: _ParsedClaim, scale: int, evidence: Evidence, log: ClaimLog) -> bool:
    place, number = claim.place, claim.reading.number

    def text(figure: float) -> str:
        return f"{figure * scale:.{min(max(number.decimals, 0) + 2, 15)}f}"

    if claim.meaning.is_margin:
        if _is_unchecked_spread(number, claim.allowed[0], scale):
            log.pass_over([place], place.row.line, f"{describe(place)} {_ONLY_RECORDED}")
        elif fault := _margin_fault(number, claim.allowed[0], scale):
            log.refuse_number(place, "wrong" if claim.figures() else "no_evidence", fault)
        else:
            log.agree(place, scale * next(each for each in claim.figures() if _shows(number, each, scale)))
        return False
    expected = next((one for one in claim.allowed if _shows(number, one.figure.value, scale)), None)
    first = claim.allowed[0]
    if expected:
        reading = claim.reading
        if reading.margin and _is_unchecked_spread(reading.margin, expected, scale):
            message = f"{describe(place)} has a margin that {_ONLY_RECORDED}"
            log.warn("CLAIM_NOT_CHECKED", place.row.line, message)
            reading = reading._replace(margin=None)
        if fault := _fault_beside(reading, expected, scale):
            log.refuse_number(place, "wrong", fault, expected.figure.value * scale)
            return False
        log.agree(place, expected.figure.value * scale)
        return True
    if any(_shows(number, run.value, scale) for run in first.runs):
        values = ", ".join(text(run.value) for run in first.runs[:10])
        advice = "publish their mean, or leave the other runs out with --exclude"
        log.refuse_number(place, "unclear", f"is only one of {len(first.runs)} runs ({values}); {advice}")
        return False
    names = {text(one.figure.value): one.name for one in reversed(claim.allowed)}
    truths = " and ".join(f"{name} is {figure}" for figure, name in reversed(names.items()))
    found = _hints(claim, scale, evidence) if log.wrong_count < _NUMBERS_WITH_HINTS else ()
    hints = " or ".join(islice(dict.fromkeys(found), _HINTS))
    message = f"is wrong: {truths}" + (f". It fits {hints}" if hints else "")
    log.refuse_number(place, "wrong", message, first.figure.value * scale)
    return False


def _is_unchecked_spread(margin: Number, expected: Expected, scale: int) -> bool:
    """A bootstrap standard error depends on chance, so an honest copy of it fits no recomputed margin."""
    is_recorded = any(_shows(margin, each, scale) for each in expected.figure.unchecked_spreads)
    return is_recorded and _margin_fault(margin, expected, scale) is not None


def _margin_fault(margin: Number, expected: Expected, scale: int) -> str | None:
    if not expected.margins:
        return "has a margin, but the evidence gives no standard error to check it with"
    if any(_shows(margin, each, scale) for each in expected.margins):
        return None
    is_half_interval = expected.figure.standard_error is None and expected.figure.interval
    what = "half of the 95% interval" if is_half_interval else "the standard error"
    return f"has a wrong margin: {what} is {expected.margins[0] * scale:.4g}"


def _fault_beside(reading: Reading, expected: Expected, scale: int) -> str | None:
    """In the margin, the interval or the number of cases that stands beside a right number."""
    if reading.margin and (fault := _margin_fault(reading.margin, expected, scale)):
        return fault
    if (ends := reading.interval) and not any(
        _shows(ends[0], low, scale) and _shows(ends[1], high, scale) for low, high in expected.intervals
    ):
        known = (
            f"the 95% interval is {low * scale:.4g} to {high * scale:.4g}" for low, high in expected.intervals
        )
        return f"has a wrong interval: {next(known, 'the evidence gives none')}"
    if reading.cases not in (None, expected.figure.cases):
        return f"has a wrong number of cases: there are {expected.figure.cases:,}"
    return None


def _hints(claim: _ParsedClaim, scale: int, evidence: Evidence) -> Iterator[str]:
    number = claim.reading.number
    if any(number.is_cut_from(figure * scale) for figure in claim.figures()):
        yield "that figure with its digits cut off instead of rounded"
    if scale == 1 and claim.fits(_PERCENT):
        yield "that figure as a percentage, but nothing says that it is one; add a % sign"
    if scale == _PERCENT and claim.fits(1):
        yield "that figure as a share, but it stands among percentages; use one scale, or add % signs"
    others: Iterable[tuple[str, float]]
    if _is_average(claim.meaning):
        others = _other_averages(claim, scale, evidence)
    else:
        others = neighbours(claim.meaning, evidence.models, evidence.tasks, evidence.cells)
    yield from (name for name, figure in others if _shows(number, figure, scale))


def _other_averages(claim: _ParsedClaim, scale: int, evidence: Evidence) -> Iterator[tuple[str, float]]:
    meaning = claim.meaning
    if claim.parts:
        for other in averages_of([part.allowed[0] for part in claim.parts], "either", "task"):
            yield other.name, other.figure.value
        published = [part.reading.number.value / _scale_of(part, scale) for part in claim.parts]
        yield "the average of the numbers as they are published", mean(published)
    if meaning.model:
        with suppress(NoFigure):
            parts = [
                expected_of(meaning._replace(task=task), evidence.cells) for task in evidence.averaged_tasks
            ]
            for other in averages_of(parts, "either", "task") if parts else ():
                yield f"{other.name} in the evidence", other.figure.value
    for model in evidence.models if meaning.model and claim.parts else ():
        with suppress(NoFigure):
            parts = [expected_of(part.meaning._replace(model=model), evidence.cells) for part in claim.parts]
            for other in averages_of(parts, "either", "task") if model != meaning.model else ():
                yield f"the average of {quote(model)}", other.figure.value


def _qualify(claim: _ParsedClaim, task_count: int, log: ClaimLog) -> None:
    """Say what a right number leaves out."""
    figure, line, start = claim.allowed[0].figure, claim.place.row.line, describe(claim.place)
    if figure.unscored and not claim.parts:
        worst = "" if figure.worst is None else f"; with those at their worst it is {figure.worst:.4g}"
        log.warn(
            "CLAIM_QUALIFIED",
            line,
            f"{start} leaves out {count_of(figure.unscored, 'unscored attempt')}{worst}",
        )
    if claim.meaning.model and 0 < (count := len({part.meaning.task for part in claim.parts})) < task_count:
        log.warn(
            "CLAIM_QUALIFIED",
            line,
            f"{start} is an average of only {count} of the table's {task_count} tasks",
        )
    if claim.reading.remark:
        log.warn(
            "CLAIM_NOT_CHECKED",
            claim.place.column.line,
            "ranks and differences beside the numbers were not checked",
        )
