"""A table of models by tasks as text, Markdown and CSV, and the words that every report of it shares."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile, zip_longest
from operator import eq

from stream_verify._core.findings import one_line
from stream_verify._core.text import count_of, name_some, shorten
from stream_verify._engine.table.records import Cell, Figure, Interval, Mark, TableModel, TableRun, TableTask
from stream_verify._engine.table.result import SCOPE, TableResult
from stream_verify._reports import csv, markdown, text, wording
from stream_verify._reports.codes import CODES

RANK_RULE = (
    "A rank is 1 plus the number of models that a paired test shows to be better, "
    "so models that cannot be told apart share one."
)
# Each mark's word, and what it means
MARKS: dict[Mark, tuple[str, str]] = {
    "missing": ("missing", "There is no verified run."),
    "unchecked": ("unchecked", "The figure could not be recomputed, so it is not ranked or averaged."),
    "not_valid": ("not valid", "The run did not finish, or its environment failed, so it has no rank."),
    "unscored": (
        "partly unscored",
        "The figure leaves some attempts out. The rank counts them at their worst.",
    ),
    "several_runs": ("several runs", "All are shown. The rank and the average take their mean."),
    "other_questions": ("other questions", "They are not those of the other runs, so there is no rank."),
    "other_grader": ("other grader", "The answers were judged in another way, so there is no rank."),
    "other_settings": ("other settings", "The answers were produced with other settings."),
    "copy": ("copy", "Another model has the very same responses."),
    "same_answer": ("same answer", "Every question got the same answer."),
}
CLAIM_VERDICTS = {
    "wrong": "wrong",
    "no_evidence": "without evidence",
    "unclear": "unclear",
    "not_checked": "not checked",
    "agrees": "right",
}
_LINE_WIDTH = 120
_MARKDOWN_CELLS = 3_000  # More would pass the 1 MiB that GitHub allows a summary.


def title(result: TableResult) -> str:
    if not result.models:
        return "no table"
    return f"{count_of(len(result.models), 'model')} on {count_of(len(result.tasks), 'task')}"


def headline(result: TableResult) -> str:
    """What failed comes first."""
    if not result.sources:
        return "nothing was checked"
    handoffs, failed = (
        count_of(len(result.sources), "handoff"),
        sum(not each.verified for each in result.sources),
    )
    evidence = f"{failed:,} of {handoffs} not verified" if failed else f"{handoffs} verified"
    if result.claims is None:
        return evidence if failed or result.ok else "no run was found"
    return f"{evidence}; {claims_summary(result)}" if failed else f"{claims_summary(result)}; {evidence}"


def claims_summary(result: TableResult) -> str:
    counts = Counter(claim.status for claim in result.claims or ())
    parts = [f"{counts[status]:,} {words}" for status, words in CLAIM_VERDICTS.items() if counts[status]]  # type: ignore[index]
    if any(finding.code == "CLAIM_UNREADABLE" for finding in result.findings):
        parts.insert(0, "a table that cannot be read")
    return f"published numbers: {', '.join(parts) or 'none found'}"


def number(value: float, decimals: int = 4) -> str:
    size = abs(value)
    return (
        f"{value:.{decimals if size < 10 else 2}f}" if size < 1e7 and not 0 < size < 1e-4 else f"{value:.3g}"
    )


def spread(interval: Interval | None, cases: int) -> str:
    ends = f"[{number(interval[0], 3)}, {number(interval[1], 3)}]" if interval else ""
    return " ".join(filter(None, (ends, f"n={cases:,}" if cases else "")))


def remarks(cell: Cell, run: TableRun, task: TableTask) -> Iterator[str]:
    if len(cell.runs) > 1:
        yield f"in {wording.name(_telling_part(run.path, [each.path for each in cell.runs]) or run.name)}"
    if (figure := run.figure) is None:
        return
    if figure.metric != task.metric:
        yield wording.name(figure.metric)
    if figure.unscored:
        yield f"{figure.unscored:,} unscored" + (
            "" if figure.worst is None else f", at worst {number(figure.worst)}"
        )


def _telling_part(path: str, paths: Sequence[str]) -> str:
    """The first steps of a path that the others do not share. Empty if they share all."""
    own, others = path.split("/"), [other.split("/") for other in paths if other != path]
    shared = [sum(1 for _ in takewhile(bool, map(eq, own, other))) for other in others]
    return "/".join(own[min(shared) : max(shared) + 1]) if shared and paths.count(path) == 1 else ""


def about_task(task: TableTask) -> str:
    direction = {True: "", False: "lower is better", None: "no known direction"}[task.higher_is_better]
    group = task.group and f"in {wording.name(task.group)}"
    return "; ".join(
        filter(None, (task.metric and wording.name(task.metric), task.metric and direction, group))
    )


def averaged(result: TableResult) -> str:
    """Empty where an average would only repeat the one task, or there is none."""
    groups = {task.group for task in result.tasks}
    nouns = Counter("group" if task.name in groups else "task" for task in result.tasks if task.in_average)
    return " and ".join(count_of(count, noun) for noun, count in nouns.items()) * (len(result.tasks) > 1)


def same_settings(result: TableResult) -> str:
    """Those that are numbers. A tool can ignore a flag without a word."""
    numbers = (
        f"{wording.name(name)} {value}"
        for name, value in result.settings.items()
        if type(value) in (int, float)
    )
    return f"The same in every run: {listed}." if (listed := shorten(", ".join(numbers))) else ""


def mark_words(marks: Iterable[Mark]) -> list[str]:
    return [MARKS[mark][0] for mark in marks]


def used_marks(result: TableResult) -> list[Mark]:
    used = {mark for cell in result.cells for mark in cell.marks}
    return [mark for mark in MARKS if mark in used]


def warned(result: TableResult) -> Iterator[tuple[str, str]]:
    """The warnings about single handoffs, which `verify` shows in full: where each is, and what it means."""
    paths: defaultdict[str, list[str]] = defaultdict(list)
    for source in result.sources:
        for code in source.warnings:
            paths[code].append(source.path)
    for code, some in paths.items():
        where = f"{code} in {count_of(len(some), 'handoff')}: {name_some(map(wording.name, some))}"
        meaning = CODES[code].meaning.removeprefix("A warning: ")
        yield where, meaning[:1].upper() + meaning[1:]


def _model_name(model: TableModel) -> str:
    """A model that is known only by a digest gets the start of it."""
    return model.name[:12] if re.fullmatch("[0-9a-f]{64}", model.name) else wording.name(model.name)


def _figure_text(figure: Figure | None) -> str:
    if figure is None or not figure.checked:
        return f"({number(figure.value)} recorded)" if figure else "no figure"
    return f"{number(figure.value)} {spread(figure.interval, figure.cases)}".rstrip()


def _average_text(model: TableModel) -> str:
    return (
        "none"
        if model.average is None
        else f"{number(model.average)} {spread(model.interval, model.cases)}".rstrip()
    )


def verdict_line(result: TableResult, colour: bool) -> str:
    return f"{text.marked(wording.status_of(result.exit_code), colour)} {headline(result)}; {title(result)}"


def text_lines(result: TableResult, colour: bool) -> Iterator[str]:
    yield verdict_line(result, colour)
    if over := averaged(result):
        rows = [
            (
                str(model.rank or "-"),
                _model_name(model),
                _average_text(model),
                ", ".join(mark_words(model.marks)),
            )
            for model in result.models
        ]
        yield from ("", *text.aligned([("rank", "model", f"average of {over}", ""), *rows]))
    for block in _blocks(result):
        yield from ("", *text.aligned(block))
    if result.models:
        yield from (
            "",
            "Each cell has its rank, the recomputed figure, its 95% interval and its number of cases.",
            RANK_RULE,
        )
        yield from (f"  {MARKS[mark][0]}: {MARKS[mark][1]}" for mark in used_marks(result))
        yield from filter(None, [same_settings(result)])
    yield from finding_lines(result, colour)


def finding_lines(result: TableResult, colour: bool) -> Iterator[str]:
    for code, findings in groupby(result.findings, lambda finding: finding.code):
        first, *others = findings
        yield from ("", f"{text.marked(first.severity, colour)} {code}")
        yield from (f"  - {one_line(finding)}" for finding in (first, *others))
        if first.severity == "error":
            yield f"  What to do: {CODES[code].advice}"
    for where, meaning in warned(result):
        yield from ("", f"{text.marked('warning', colour)} {where}", f"  - {meaning}")
    if result.findings_omitted:
        yield from (
            "",
            f"{count_of(result.findings_omitted, 'more finding')} not shown; raise --max-findings",
        )


def _cell_lines(cell: Cell, task: TableTask) -> list[str]:
    lines: list[str] = []
    for run in cell.runs:
        lines += [_figure_text(run.figure), *remarks(cell, run, task)]
    lines += [", ".join(mark_words(cell.marks))] if cell.marks else []
    rank = f"#{cell.rank}" if cell.rank else "-"
    return [f"{'' if index else rank:<3} {line}" for index, line in enumerate(lines)]


def _blocks(result: TableResult) -> Iterator[list[Sequence[str]]]:
    """The table, cut into blocks of as many tasks as fit on a line."""
    names = [["model"], *([_model_name(model)] for model in result.models)]
    blocks: list[list[list[list[str]]]] = []  # by block, column and row: the lines of a cell
    room = 0
    for task in result.tasks:
        cells = (_cell_lines(result.cell(model.name, task.name), task) for model in result.models)
        column = [[wording.name(task.name), about_task(task)], *cells]
        width = 2 + max(len(line) for cell in column for line in cell)
        if width > room:
            blocks.append([names])
            room = _LINE_WIDTH - max(len(name) for (name,) in names)
        blocks[-1].append(column)
        room -= width
    for columns in blocks:
        yield [line for row in zip(*columns, strict=True) for line in zip_longest(*row, fillvalue="")]


def csv_lines(result: TableResult) -> Iterator[str]:
    """A row for each run, and for each cell that has none."""
    yield csv.TABLE_HEADER
    columns = csv.TABLE_HEADER.split(",")
    for cell in result.cells:
        start: dict[str, object] = {
            "model": cell.model,
            "task": cell.task,
            "rank": cell.rank,
            "marks": cell.marks,
        }
        rows = [start | {"path": run.path} | _figure_columns(run.figure) for run in cell.runs]
        yield from (csv.line(map(row.get, columns)) for row in rows or [start])


def _figure_columns(figure: Figure | None) -> dict[str, object]:
    if figure is None or not figure.checked:
        return {"metric": figure.metric, "recorded": figure.value} if figure else {}
    return figure._asdict() | dict(zip(("low", "high"), figure.interval or (), strict=False))


def markdown_lines(result: TableResult) -> Iterator[str]:
    """`--claims` can check what this writes."""
    yield f"## {wording.status_of(result.exit_code)}: {headline(result)}; {title(result)}"
    tasks = sorted(result.tasks, key=lambda task: not task.in_average)[
        : _MARKDOWN_CELLS // max(len(result.models), 1)
    ]
    # An average is over the tasks beside it, so the others stand apart.
    first = [task for task in tasks if task.in_average and averaged(result)]
    if first:
        yield from _markdown_table(result, f"Ranked by the plain average of {averaged(result)}", first, True)
    if others := [task for task in tasks if task not in first]:
        yield from _markdown_table(
            result, "Outside that average" if first else "Models by tasks", others, False
        )
    if len(tasks) < len(result.tasks):
        yield from (
            "",
            f"{count_of(len(result.tasks) - len(tasks), 'task')} left out here; --csv has them all.",
        )
    if result.models:
        yield from (
            "",
            f"Each cell has the recomputed figure, its 95% interval and its number of cases. {RANK_RULE}",
            "",
        )
        yield from (
            f"- {_footnote(mark)} **{MARKS[mark][0]}**: {MARKS[mark][1]}" for mark in used_marks(result)
        )
    if settings := same_settings(result):
        yield from ("", markdown.code_span(settings))
    lines = [
        f"- {each.severity} `{each.code}`: {markdown.code_span(one_line(each)[:1000])}"
        for each in result.findings
    ]
    lines += [
        f"- warning {markdown.code_span(shorten(where))}: {meaning}" for where, meaning in warned(result)
    ]
    if result.findings_omitted:
        lines.append(f"- {count_of(result.findings_omitted, 'more finding')} not shown; raise --max-findings")
    yield from ("", "### Findings", "", *lines) if lines else ()
    yield from markdown.closing_lines(SCOPE)


def _markdown_table(
    result: TableResult, heading: str, tasks: Sequence[TableTask], has_average: bool
) -> Iterator[str]:
    def header(task: TableTask) -> str:
        arrow = " ↓" if task.higher_is_better is False else ""
        return markdown.code_span(shorten(task.name)) + (
            f"<br>{markdown.code_span(shorten(task.metric))}{arrow}" if task.metric else ""
        )

    def cell_text(cell: Cell) -> str:
        texts = [_figure_text(run.figure) for run in cell.runs]
        return _ranked("<br>".join(texts) or "missing", cell.rank, cell.marks)

    rows = (
        (
            markdown.code_span(shorten(model.name)),
            *([_ranked(_average_text(model), model.rank, model.marks)] if has_average else ()),
            *(cell_text(result.cell(model.name, task.name)) for task in tasks),
        )
        for model in result.models
    )
    return markdown.table_lines(
        heading, ("model", *(["plain average"] if has_average else ()), *map(header, tasks)), rows
    )


def _ranked(figures: str, rank: int | None, marks: Sequence[Mark]) -> str:
    value, space, rest = figures.partition(" ")
    figures = f"**{value}**{space}{rest}" if rank == 1 else figures
    return figures + (f", rank {rank}" if rank else "") + "".join(map(_footnote, marks))


def _footnote(mark: Mark) -> str:
    return f"<sup>{chr(ord('a') + list(MARKS).index(mark))}</sup>"
