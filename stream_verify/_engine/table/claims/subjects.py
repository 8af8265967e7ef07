"""Decide which model and task each published number is about, or why it cannot be checked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._core.text import count_of, quote
from stream_verify._engine.table.claims.layout import Label, Labels, Layout, ValueCell
from stream_verify._engine.table.claims.log import ClaimLog, flag
from stream_verify._engine.table.claims.names import Meaning, Names, is_description
from stream_verify._engine.table.claims.numbers import is_quantity, starts_with_number


class Subject(NamedTuple):
    place: ValueCell
    meaning: Meaning  # It has a model and a task, unless it is an average over one of them.


def subjects_of(layout: Layout, names: Names, sole: Meaning, log: ClaimLog) -> Iterator[Subject]:
    """`sole` has the model if the evidence has only one, and the task likewise."""
    if not _is_about_results(layout, names, log):
        return
    titles = [*map(names.mentioned, layout.titles), sole]
    model, task = (next(filter(None, column), None) for column in list(zip(*titles, strict=True))[:2])
    # What the table's own labels vary cannot come from its title.
    labelled = [side.meaning for place in layout.places for side in (place.row, place.column, place)]
    context = Meaning(
        None if any(meaning.model for meaning in labelled) else model,
        None if any(meaning.task or meaning.average for meaning in labelled) else task,
        is_percent="%" in layout.corner or any(title.is_percent for title in titles),
    )
    if assumed := " on ".join(quote(name) for name in context[:2] if name):
        message = f"the table does not say what all its numbers are of, so they were taken to be of {assumed}"
        log.add("CLAIM_ASSUMED", layout.line, message, severity="note")
    left: Subject | None = None
    for place in layout.places:
        meaning = place.row.meaning.joined(place.column.meaning)
        is_beside = left and left.place.row is place.row and place.position[1] - left.place.position[1] <= 2
        if left and is_beside and place.column.meaning == Meaning(is_margin=True):
            meaning = left.meaning._replace(is_margin=True)
        if _is_passed_over(place, log):
            continue
        meaning = meaning._replace(
            model=meaning.model or place.meaning.model or context.model,
            task=meaning.task or place.meaning.task or context.task,
            metric=meaning.metric or place.meaning.metric,
            is_percent=meaning.is_percent or context.is_percent,
        )
        if _is_settled(place, meaning, names, log):
            left = Subject(place, meaning)
            yield left


def _is_about_results(layout: Layout, names: Names, log: ClaimLog) -> bool:
    numbers = [place for place in layout.places if starts_with_number(place.text)]
    if not numbers and not any(place.column.meaning.has_subject for place in layout.places):
        return False
    sides = {side for place in layout.places for side in (place.row, place.column)}
    labels = [*layout.titles, layout.corner]
    name = next(filter(None, [layout.corner, *layout.titles]), "")
    table = f"the table {quote(name)}" if name else "the table"
    if any(map(names.is_ignored, labels)):
        log.pass_over(numbers, layout.line, f"{table} was not checked, because of --ignore")
        return False
    if any(side.meaning.has_subject for side in sides) or any(place.meaning.has_subject for place in numbers):
        return True
    if (
        any(map(is_description, [layout.corner, *layout.titles[:1]]))
        or any(side.meaning.is_description for side in sides if side.kind == "row")
        or all(is_quantity(place.text) or place.column.meaning.is_description for place in numbers)
    ):
        why = "it names no model or task, and looks like settings"
        log.pass_over(numbers, layout.line, f"{table} was not checked: {why}")
        return False
    if all(side.is_understood for side in sides):  # such as a list of metrics under a heading that says more
        return True
    # The nearest heading is the safer name, since many tables start with the same word.
    label = next(filter(None, [*layout.titles[:1], layout.corner]), "")
    advice = f"pass {flag('--ignore', label)}" if label else "give it a title, and pass that to --ignore"
    log.refuse(
        numbers,
        "no_evidence",
        layout.line,
        f"{table} has {count_of(len(numbers), 'number')}, and names no model or task of the evidence. "
        f"If it holds no results, {advice}; if its names are spelt otherwise, pass --alias LABEL=NAME",
    )
    return False


def _is_passed_over(place: ValueCell, log: ClaimLog) -> bool:
    """Text where no result belongs is no claim. A number that is passed over is said to be."""
    for side in (place.column, place.row):
        is_unknown = not side.is_understood or not side.labels
        if side.meaning.is_ignored:
            why = ", because of --ignore"
        elif (side.meaning.is_description and not side.meaning.has_subject) or (
            is_unknown and is_quantity(place.text)
        ):
            why = ": it is no score"
        elif is_unknown and not starts_with_number(place.text):
            return True
        else:
            continue
        if starts_with_number(place.text):
            log.pass_over([place], side.line, f"the {_named(side)} was not checked{why}")
        return True
    return False


def _is_settled(place: ValueCell, meaning: Meaning, names: Names, log: ClaimLog) -> bool:
    own = place.row.meaning.joined(place.column.meaning)
    # An unknown label may be the very model or task that the known ones leave open.
    is_complete = bool(own.model and own.task) or bool(own.average and (own.model or own.task))
    faults = 0
    for side in (place.row, place.column):
        label = side.unknown
        if label and label.must_be_known:
            log.refuse([place], "no_evidence", side.line, _no_evidence(side, label, names))
        elif side.meaning.doubt:
            example = flag("--alias", f"{side.name}=NAME")
            log.refuse(
                [place], "unclear", side.line, f"the {_named(side)} {side.meaning.doubt}; pass {example}"
            )
        else:
            continue
        faults += 1
    if faults:
        return False
    for side in (place.row, place.column):
        if side.unknown and not is_complete:
            log.refuse([place], "no_evidence", side.line, _no_evidence(side, side.unknown, names))
            return False
    if meaning.doubt:
        log.refuse_number(place, "unclear", meaning.doubt)
    elif not place.column.labels:
        message = "has a number under no header; headers must be names, and a decimal comma needs quotes"
        log.refuse([place], "unclear", place.row.line, f"the {_named(place.row)} {message}")
    elif not meaning.average and not (meaning.model and meaning.task):
        side = place.row if place.column.meaning.has_subject else place.column
        lacking = "task" if meaning.model else "model"
        advice = (
            f"pass {flag('--alias', f'{side.name}={lacking.upper()}')}" if side.labels else "name it there"
        )
        log.refuse(
            [place],
            "unclear",
            side.line,
            f"the {_named(side)} does not say which {lacking} it is of; {advice}",
        )
    else:
        return True
    return False


def _no_evidence(side: Labels, label: Label, names: Names) -> str:
    otherwise = "if its column holds only remarks" if label.header else "to leave it unchecked"
    return (
        f"the {side.kind} {quote(label.text)} has no evidence{names.hint(label.text)}. "
        f"If the evidence spells it otherwise, pass {flag('--alias', f'{label.text}=NAME')}; "
        f"{otherwise}, pass {flag('--ignore', label.header or label.text)}"
    )


def _named(side: Labels) -> str:
    return f"{side.kind} {quote(side.name)}" if side.labels else f"{side.kind} without a name"
