"""Each score against the score event in its transcript."""

import pytest

from tests.evidence import GONE, change
from tests.formats.inspect.logs import NAN, entry, make_log, plain_log, score_event

rule = pytest.mark.rule
STEP = {"event": "model", "score": {"value": "from another kind of event"}}


def with_transcript(*events):
    """The second sample, whose score is "I", has these events."""
    return change(plain_log(), "/samples/1/events", [STEP, *events, STEP])


def counts(checked):
    return checked.run.scores_checked, checked.run.scores_unchecked


@rule("I26")
def test_a_score_that_its_event_contradicts(check, each_scanner):
    (finding,) = check(with_transcript(score_event("grade", "C")), allow_unchecked=True).findings
    assert (finding.code, finding.severity) == ("EVENT_MISMATCH", "error")
    assert (finding.pointer, finding.recorded, finding.expected) == (
        "/samples/1/scores/grade/value",
        "I",
        "C",
    )


@pytest.mark.parametrize(
    "events",
    [
        [score_event("grade", "C"), score_event("grade", "I")],
        [score_event("grade", "I"), score_event("grade", "C", intermediate=True)],
        [score_event("grade", "I", target=["yes"])],
        [score_event("grade", "I", target="yes"), score_event("removed by scoring again", "C")],
        [score_event(None, "C"), score_event(None, "I")],
    ],
)
def test_the_last_final_event_counts(check, events):
    checked = check(with_transcript(*events))
    assert (checked.findings, counts(checked)) == ((), (4, 0))


def test_events_of_an_earlier_attempt_do_not_count(check):
    log = change(plain_log(), "/samples/1/error_retries", [{"events": [score_event("grade", "C")]}])
    assert check(log).findings == ()


@rule("I26")
@pytest.mark.parametrize(
    ("event", "words"),
    [
        (score_event(None, "C"), "none of its score events has"),
        (score_event("under its former name", "C"), "none of its score events has"),
        (score_event(None, [[1]]), "none of its score events has"),
        (score_event("grade", "I", target="no"), "another target"),
    ],
)
def test_a_difference_that_scoring_again_can_cause_is_unexplained(check, event, words):
    (finding,) = check(with_transcript(event)).findings
    assert (finding.code, finding.severity, finding.pointer) == ("EVENT_UNEXPLAINED", "error", "/samples/1")
    assert words in finding.message
    assert check(with_transcript(event), allow_unchecked=True).warnings == ["EVENT_UNEXPLAINED"]


@rule("I26")
def test_a_failing_score_that_was_deleted(check):
    log = make_log([["C"], ["I"]], [entry("accuracy", 1)])
    log["samples"][1] |= {"scores": {}, "events": [score_event("grade", "I")]}
    checked = check(change(log, "/results/scores/0/scored_samples", 1))
    assert "a score event and no score" in checked.finding("EVENT_UNEXPLAINED").message


@rule("I26")
def test_a_score_without_an_event_is_taken_as_recorded_and_said_to_be(check):
    checked = check(with_transcript())
    assert (checked.warnings, counts(checked)) == (["EVENTS_MISSING"], (3, 1))


def test_early_releases_kept_events_in_the_transcript(check):
    log = change(plain_log(), "/samples/1/events", None)
    assert counts(check(change(log, "/samples/1/transcript", {"events": [score_event(None, "I")]}))) == (4, 0)
    assert check(change(log, "/samples/1/transcript/events/0/score/value", "C")).errors == [
        "EVENT_UNEXPLAINED"
    ]


@pytest.mark.parametrize("scorer", ["grade", None])
@pytest.mark.parametrize(("value", "given"), [(NAN, None), ({"a": 1, "b": NAN}, {"b": None, "a": 1.0})])
def test_an_event_may_spell_its_value_otherwise(check, scorer, value, given):
    log = make_log([[1], [value]], [entry("mean", 1 if value is NAN else 0.5)])
    assert counts(check(change(log, "/samples/1/events", [score_event(scorer, given)]))) == (2, 0)


def test_an_edited_score_is_followed_back_from_before_its_first_edit(check):
    log = change(
        with_transcript(score_event("grade", "P")),
        "/samples/1/scores/grade/history",
        [{"value": "P"}, {"value": "I"}],
    )
    checked = check(log)
    assert (checked.warnings, counts(checked)) == (["SCORES_EDITED"], (3, 1))
    assert check(change(log, "/samples/1/events/1/score/value", "C")).errors == ["EVENT_MISMATCH"]
    assert check(change(log, "/samples/1/events/1", GONE)).warnings == [
        "SCORES_EDITED"
    ]  # The edit created it.
