"""Check the facts that a log states twice."""

from __future__ import annotations

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.text import brief_json, count_of, quote
from stream_verify._formats.inspect.columns import GivenScores, align, differing
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.samples import add_usage
from stream_verify._formats.inspect.values import CONTAINERS, is_same
from stream_verify._scan.table import Column, first_rows_not_in


def check_copies(log: Log, findings: Findings) -> None:
    if log.samples:
        if log.tables.needs_summaries:
            _check_summaries(log, findings)
        _check_usage(log, findings)
        _check_edits(log, findings)
        _check_events(log, findings)
        _check_invalidations(log, findings)
    _check_scorer_options(log, findings)
    _check_options_in_events(log, findings)


def _check_summaries(log: Log, findings: Findings) -> None:
    """I23: the summaries have the samples' scores and errors. Of two for one sample, the last counts."""
    samples, summaries, count = log.samples, log.tables.summaries, len(log.samples)
    row_of = log.rows_of(summaries)
    is_last, seen = bytearray(len(summaries)), bytearray(max(count, row_of.bound()))
    for index in reversed(range(len(summaries))):
        is_last[index], seen[row_of[index]] = not seen[row_of[index]], True
    lacking = [row for row in range(count) if not seen[row]]
    extra = [index for index, row in enumerate(row_of) if row >= count and is_last[index]]

    other = samples.errored ^ {row_of[index] for index in summaries.errored if is_last[index]}
    counting = Column(is_last)
    for scorer in samples.scores | summaries.scores:
        # A scorer's summaries are not needed after this.
        ours, theirs = samples.scores.get(scorer, GivenScores()), summaries.scores.pop(scorer, GivenScores())
        last = counting.take(theirs.rows).nonzero_rows()
        rows, values = row_of.take(theirs.rows.take(last)), last.pick(theirs.values.tolist())
        other.update(rows.take(first_rows_not_in(rows, ours.rows)))
        recorded = align(rows, values, ours.rows, MISSING)
        other.update(ours.rows[index] for index in differing(recorded, ours.values.tolist()))

    changed = sorted(row for row in other if row < count and seen[row])
    for found, among, fault in (
        (lacking, samples, "lacks {}"),
        (extra, summaries, "lists {} that the log does not hold"),
        (changed, samples, "has another score or error for {}"),
    ):
        if found:
            message = f"{fault.format(count_of(len(found), 'sample'))}: {log.tables.name_rows(found, among)}"
            findings.error("SUMMARY_MISMATCH", (), f"summaries.json {message}")


def _check_usage(log: Log, findings: Findings) -> None:
    """I24: the header's tokens and cost are the samples' sums, or more where attempts were retried."""
    stats, usage = log.header.members["stats"], log.tables.usage
    if not usage["model_usage"] or stats["model_usage"] is None:  # Early samples have no usage.
        return
    may_exceed = log.tables.has_retries or log.header.eval["eval_set_id"] is not None
    for kind, sums in usage.items():
        claims = add_usage({}, [(stats[kind], 1)])
        for name in claims | sums:
            claimed, summed = claims.get(name, {}), sums.get(name, {})
            for field in claimed | summed:
                claim, ours = claimed.get(field, 0), summed.get(field, 0)
                if is_same(claim, ours):
                    continue
                if may_exceed and claim > ours:
                    message = "counts more usage than its samples hold, which a retry explains"
                    findings.note("USAGE_OF_RETRIES", findings.file, message)
                else:
                    path, message = ("stats", kind, name, field), "is not the sum over the samples"
                    findings.warn("USAGE_MISMATCH", path, message, recorded=claim, expected=ours)


def _check_edits(log: Log, findings: Findings) -> None:
    """I25: an edited score has the value that its history ends with."""
    count, example = 0, ""
    for scorer, scores in log.samples.scores.items():
        for row, value in zip(scores.rows, scores.values.tolist(), strict=True) if scores.histories else ():
            if not (history := scores.histories.get(row)):
                continue
            which = f"{quote(scorer)} of {log.tables.name_rows([row])}"
            last = next((edit["value"] for edit in reversed(history) if edit["value"] != "UNCHANGED"), value)
            if not is_same(value, last):
                message = f"the score {which} is not the last value in its history"
                findings.error("HISTORY_MISMATCH", ("samples", row), message, recorded=value, expected=last)
            author, reason = (brief_json(history[-1]["provenance"][name]) for name in ("author", "reason"))
            count, example = count + 1, example or f"{which}, by {author} for the reason {reason}"
    if count:
        findings.warn("SCORES_EDITED", ("samples",), f"{count_of(count, 'score')} edited, such as {example}")


def _check_events(log: Log, findings: Findings) -> None:
    """Report what `ScoreEvents.compare` found (I26)."""
    events, name_rows = log.tables.events, log.tables.name_rows
    if rows := events.contradicted:
        scorer, value, given = events.first_contradiction
        path = ("samples", rows[0], "scores", scorer, "value")
        message = f"has {count_of(len(rows), 'score')} that the score event contradicts: {name_rows(rows)}"
        findings.error("EVENT_MISMATCH", path, message, recorded=value, expected=given)
    unmatched, unfollowed = events.unmatched, events.without_event
    if log.plan.is_from_vitals:  # That package writes "C" in every score event, whatever the score.
        unmatched, unfollowed = unmatched[:0], unmatched + unfollowed
    # A scorer that has no score left was taken out as a whole, as scoring again can do.
    removed = {row for scorer in log.samples.scores for row in events.without_score.get(scorer, ())}
    for doubted, fault in (
        (unmatched, "a score that none of its score events has"),
        (events.other_target, "another target than its score event"),
        (sorted(removed - log.samples.errored), "a score event and no score"),
    ):
        if doubted:
            message = f"has {count_of(len(doubted), 'sample')} with {fault}: {name_rows(doubted)}"
            findings.unproven("EVENT_UNEXPLAINED", ("samples", doubted[0]), message)
    if unfollowed:
        message = f"has no score event for {count_of(len(unfollowed), 'score')}: {name_rows(unfollowed)}"
        findings.warn("EVENTS_MISSING", ("samples",), message)


def _check_invalidations(log: Log, findings: Findings) -> None:
    """I27: the header says whether any sample is invalidated. Those that are still count."""
    rows, claim = log.tables.invalidated, log.header.members["invalidated"]
    if rows:
        names = log.tables.name_rows(rows)
        message = f"{count_of(len(rows), 'sample')} invalidated, and still counted in the metrics: {names}"
        findings.warn("SAMPLES_INVALIDATED", ("samples",), message)
    if claim != bool(rows) and log.header.members["status"] != "started":
        message = "must say whether a sample is invalidated"
        findings.error("CLAIM_MISMATCH", ("invalidated",), message, recorded=claim, expected=bool(rows))


def _check_scorer_options(log: Log, findings: Findings) -> None:
    """I28: a result's `params` are its scorer's `options`. Values are not shown, as one can be a secret."""
    for result in log.header.results:
        scorer, params = log.declarations.scorers.get(result.scorer), result.members["params"]
        if scorer is None or scorer["options"] is None or params is None:
            continue
        options = scorer["options"]
        for name in sorted(options | params):
            if [params.get(name)] != [options.get(name)]:  # In a list, NaN equals itself.
                message = "is not the option that the scorer is declared with"
                findings.unproven("OPTIONS_MISMATCH", (*result.members.path, "params", name), message)


def _check_options_in_events(log: Log, findings: Findings) -> None:
    """A scorer is declared with the options that its events record. Objects, such as a model, are
    saved differently in the two places, so only plain values are compared (I28)."""
    for name, scorer in log.declarations.scorers.items():
        declared = scorer["options"] or {}
        for option, value in sorted(log.tables.events.options.get(name, {}).items()):
            pair = value, declared.get(option)
            if CONTAINERS.isdisjoint(map(type, pair)) and not is_same(*pair):
                message = "is not the option that the scorer's events record"
                findings.unproven("OPTIONS_MISMATCH", (*scorer.path, "options", option), message)
