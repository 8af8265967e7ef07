"""The cases of a run.

Cases are in ascending order of their keys. A case's *place* is its index in that order.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from blake3 import blake3

PAGE_CASES = 4096  # in one `CasePage`
PAGE_BYTES = 512 * 1024  # of one page's keys, of which whoever takes the page makes several copies
QUESTION_BYTES = 16  # of a question's digest
TEXT_DIGEST_BYTES = 8  # of the digest of a prompt, a response or an answer

# A case's seed, or None in a format without seeds; and its ID. Within a run the seeds have one type,
# and so have the IDs.
CaseKey = tuple[int | None, str | int]


class Outcome(NamedTuple):
    """How one case went, over all its attempts. Cases that went alike may share one object."""

    status: str  # "passed" when every attempt passed, or else the word for what happened
    attempts: int
    attempts_failed: int | None  # None where a case has a value, but neither passes nor fails
    score: float | None
    # For each check, the share of attempts in which it passed. A function, because few callers need it.
    check_shares: Callable[[], Mapping[str, float]] = dict

    @property
    def failed_checks(self) -> list[str]:
        return sorted(name for name, share in self.check_shares().items() if share < 1)


class CasePage(NamedTuple):
    """Some thousands of consecutive cases, as parallel lists."""

    places: range
    seeds: list[int] | list[None]
    case_ids: list[str] | list[int]
    outcomes: list[Outcome]

    def distinct_outcomes(self) -> list[tuple[Outcome, int]]:
        """Each object in `outcomes`, with the number of cases that share it."""
        by_id = dict(zip(map(id, self.outcomes), self.outcomes, strict=True))
        return [(by_id[key], cases) for key, cases in Counter(map(id, self.outcomes)).items()]


class CaseText(NamedTuple):
    """The start of what was asked, expected and answered. It is read only when the user asks for it."""

    question: str | None
    target: str | None
    answer: str | None


class Cases:
    """What every format says about a run's cases. This class itself stands for a run that has none."""

    # Each of these has one digest for each case, end to end; or is empty, where the format has no such thing.
    questions = b""  # of the question and its target
    prompts = b""  # of what the model was sent
    # These two are read only on request.
    responses = b""  # of all that the model gave
    answers = b""  # of the answer that was taken from that, such as the choice

    def __len__(self) -> int:
        return 0

    def pages(self) -> Iterator[CasePage]:
        """Every case, in order."""
        return iter(())

    def keys(self, places: Sequence[int]) -> list[CaseKey]:
        return []

    def outcomes(self, places: Sequence[int]) -> list[Outcome]:
        return []

    def outcome_codes(self, places: Sequence[int]) -> Iterable[int]:
        """A number for each case. Those that have the same one went alike."""
        return places

    def check_weights(self) -> Mapping[str, float]:
        """What each named check counts for in the score."""
        return {}

    def error(self, place: int) -> str | None:
        """The first error that is recorded for a case. It is kept for at least the first `max_cases`."""
        return None

    def text(self, place: int) -> CaseText | None:
        """The text of the case's worst attempt. None unless it was asked for and the format has some."""
        return None


def json_texts(values: Sequence[object]) -> list[str]:
    """Each of some strings, integers or nulls as JSON, in which a line break is always escaped."""
    return json.dumps(values, ensure_ascii=False, separators=("\n", ""))[1:-1].split("\n")


def case_set_of(pages: Iterable[Iterable[list[str]]]) -> str | None:
    """The BLAKE3 of all the keys, in order, as one compact JSON array. None if there is no page.

    A page is the `json_texts` of each column of its keys.
    """
    digest, separator = blake3(), "["
    for columns in map(list, pages):
        # Each key becomes the parts `cell , cell ],[`, so that one join does a whole page.
        parts = [*[","] * (2 * len(columns) - 1), "],["] * len(columns[0])
        for place, texts in enumerate(columns):
            parts[2 * place :: 2 * len(columns)] = texts
        digest.update(f"{separator}[{''.join(parts).removesuffix(',[')}".encode())
        separator = ","
    return digest.update(b"]").hexdigest() if separator == "," else None
