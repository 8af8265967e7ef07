"""Follow each score back to the score event in its sample's transcript."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from stream_verify._formats.inspect.values import CONTAINERS, is_nan, is_same, listed


class ScoreEvents:
    """What comparing the samples with their events has shown. Each array holds rows of samples."""

    def __init__(self) -> None:
        self.followed_count = 0  # of scores that have their event's value
        self.contradicted, self.other_target, self.unmatched = array("I"), array("I"), array("I")
        self.first_contradiction: tuple[str, Any, Any] = "", None, None  # scorer, score, event
        self.without_event = array("I")  # once for each score
        self.without_score: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))  # by scorer
        self.options: dict[str, dict[str, Any]] = {}  # by scorer: those in its first event that has any

    def compare(self, row: int, scores: dict[str, Any], events: list[dict[str, Any]], target: Any) -> None:
        """I26: a score has the value of its scorer's last event that is not intermediate, or had it before
        it was edited. Each such event has the sample's target."""
        named, unnamed, has_target = {}, [], True
        for event in events:
            if not event.get("intermediate"):
                scorer, given = event.get("scorer"), event.get("target")
                if type(scorer) is str:
                    named[scorer] = event
                else:
                    unnamed.append(event)
                has_target &= given == target or given is None or listed(given) == listed(target)
        if not has_target:
            self.other_target.append(row)

        without_named_event = []
        for scorer, score in scores.items():
            history = score.get("history")
            value = history[0]["value"] if history else score["value"]
            if scorer not in named:
                without_named_event.append((value, bool(history)))
                continue
            event = named.pop(scorer)
            if (options := event.get("scorer_args")) and type(options) is dict:
                self.options.setdefault(scorer, options)
            if (given := _value_of(event)) == value or is_same(given, value):
                self.followed_count += not history
            else:
                if not self.contradicted:
                    self.first_contradiction = scorer, value, given
                self.contradicted.append(row)
        for scorer in named:
            self.without_score[scorer].append(row)
        if without_named_event:
            self._match_by_value(row, without_named_event, [*unnamed, *named.values()])

    def _match_by_value(self, row: int, scores: list[tuple[Any, bool]], events: list[Any]) -> None:
        """Older events do not name their scorer, and a scorer can be renamed. Keys can be in any order."""
        available, lacking = Counter(_hashable(_value_of(event)) for event in events), 0
        for value, is_edited in scores:
            if available[key := _hashable(value)]:
                available[key] -= 1
                self.followed_count += not is_edited
            else:
                lacking += not is_edited  # An edit can create a score.
        if lacking and available.total():
            self.unmatched.append(row)
        else:
            self.without_event.extend([row] * lacking)


def _value_of(event: dict[str, Any]) -> Any:
    score = event.get("score")
    return score.get("value") if type(score) is dict else None


def _hashable(value: Any, *, is_part: bool = False) -> Hashable:
    if type(value) not in CONTAINERS:
        return None if is_nan(value) else value
    if is_part:  # No valid score is nested, so this matches none.
        return ()
    pairs = value.items() if type(value) is dict else enumerate(value)
    return frozenset((key, _hashable(part, is_part=True)) for key, part in pairs)
