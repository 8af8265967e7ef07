"""Find the cases that two runs share: by question where the format has one, and otherwise by ID."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import not_
from typing import NamedTuple

from stream_verify._core.cases import PAGE_CASES, QUESTION_BYTES, Cases, json_texts
from stream_verify._core.runs import RunFacts
from stream_verify._scan.table import Column, Dictionary

_INTEGER = re.compile(r"-?[0-9]{1,100}")


class Pairing(NamedTuple):
    """Places of cases. `old[n]` and `new[n]` are the same case, and all but `new` ascend."""

    old: Sequence[int] = ()
    new: Sequence[int] = ()
    dropped: Sequence[int] = ()  # in the old run
    added: Sequence[int] = ()  # in the new run


def pair_cases(old: RunFacts, new: RunFacts) -> Pairing:
    """Equal questions pair in order of ID. A new run cannot escape its questions by leaving them out."""
    before, after = old.cases, new.cases
    if old.case_set == new.case_set and before.questions in (b"", after.questions):
        return Pairing(range(len(before)), range(len(after)))
    known = Dictionary()
    if before.questions:
        if not after.questions:
            return Pairing(dropped=range(len(before)), added=range(len(after)))
        questions = Dictionary()
        _, codes = (known.add_rows(*_numbered_questions(cases, questions)) for cases in (before, after))
    else:
        _, codes = (_key_codes(cases, known) for cases in (before, after))
    return _pairing_of(codes, len(before))


def _pairing_of(codes: Column, old_count: int) -> Pairing:
    """The code of a new case is its place in the old run, or else `old_count` or more."""
    is_shared = bytes(map(old_count.__gt__, codes))
    new_places = codes.sorted_rows().slice(0, is_shared.count(1))
    old_places = array("I", codes.take(new_places))
    is_dropped = bytearray(b"\1") * old_count
    for place in old_places:
        is_dropped[place] = 0
    dropped = array("I", compress(range(old_count), is_dropped))
    added = array("I", compress(range(len(codes)), map(not_, is_shared)))
    return Pairing(old_places, array("I", new_places), dropped, added)


def _key_codes(cases: Cases, known: Dictionary) -> Column:
    """An ID counts as its text, since one string among a run's IDs turns them all into strings."""
    codes = Column()
    for page in cases.pages():
        keys = map("{} {}".format, json_texts(page.seeds), page.case_ids)
        codes.extend(known.add(map(str.encode, keys)))
    return codes


def _numbered_questions(cases: Cases, questions: Dictionary) -> tuple[Column, Column]:
    """For each case, the code of its question, and how many cases with a lower ID ask the same."""
    digests, codes = cases.questions, Column()
    for places in _pages(len(cases)):
        codes.extend(questions.add(digests[at * QUESTION_BYTES : (at + 1) * QUESTION_BYTES] for at in places))
    order = codes.sorted_rows()
    if codes.counts().bound() > 2:
        by_id = _by_id(cases)
        order = by_id.take(codes.take(by_id).sorted_rows())
    return codes, codes.take(order).repeat_numbers().take(order.sorted_rows())


def _by_id(cases: Cases) -> Column:
    """The places, with IDs that are integers first and by value, whatever the type of the others."""
    places = range(len(cases))
    if isinstance(cases.keys([0])[0][1], int):
        return Column(places)
    ids = (str(case_id) for page in _pages(len(cases)) for _, case_id in cases.keys(page))
    numbers = {place: int(text) for place, text in enumerate(ids) if _INTEGER.fullmatch(text)}
    return Column([*sorted(numbers, key=numbers.__getitem__), *(at for at in places if at not in numbers)])


def _pages(count: int) -> Iterator[range]:
    return (range(start, min(start + PAGE_CASES, count)) for start in range(0, count, PAGE_CASES))
