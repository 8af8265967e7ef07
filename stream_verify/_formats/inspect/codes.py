"""The finding codes that only Inspect logs can give."""

_RESEND = "Ask the sender for the log as Inspect wrote it."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."
_EXPLAIN = "Ask the sender how this came about. `--allow-unchecked` makes it a warning."
_MIND = "Keep it in mind when you compare runs."

# fmt: off
CODES = {
    "Inspect errors": {
        "LAYOUT_UNSUPPORTED": ("The log stores its samples in Inspect's experimental chunked layout.", "Ask for the log in the usual layout."),
        "SAMPLE_MISNAMED": ("A member of an `.eval` log holds another sample than its name says.", _RESEND),
        "SAMPLES_MISSING": ("A successful run has fewer samples than it planned.", _RESEND),
        "REDUCTION_MISMATCH": ("The reductions, which hold one value for all epochs of a sample, do not follow from the samples.", "Ask the sender whether scores were edited or samples removed after the run."),
        "SUMMARY_MISMATCH": ("`summaries.json` does not say what the samples do.", _RESEND),
        "HISTORY_MISMATCH": ("A score is not the one that its last recorded edit set.", _RESEND),
        "EVENT_MISMATCH": ("A score is not the value that its scorer gave, as the sample's transcript records it.", _RESEND),
        "EVENT_UNEXPLAINED": ("A sample's scores or target do not fit the score events of its transcript. Scoring it again with a script or an old release can cause that, and so can tampering.", _EXPLAIN),
        "OPTIONS_MISMATCH": ("A result or a score event records other options than its scorer is declared with. Scoring a log again can cause that.", _EXPLAIN),
        "HEADER_REWRITTEN": ("The header names another task, model or run than the log started with.", _EXPLAIN),
        "PLAN_MISMATCH": ("The number of samples is not the one that the dataset, the limit and the epochs give, or the header lacks that plan. To have more is only a warning.", _EXPLAIN),
    },
    "Inspect warnings": {
        "RUN_INCOMPLETE": ("The run did not succeed, or has no results, or has not logged all its samples.", "Ask for a finished run. `--strict` makes it fail."),
        "MEMBER_SUPERSEDED": ("A name is in an `.eval` log twice, as after a retry. Only the last counts.", _ASK),
        "SAMPLES_UNPLANNED": ("A sample's ID or epoch is not among those that the header lists.", _ASK),
        "COMPLETED_MISMATCH": ("A run that did not succeed miscounts its completed samples.", _ASK),
        "SAMPLES_ERRORED": ("Samples ended in an error. Conditions count them as unscored.", _ASK),
        "SAMPLES_UNSCORED": ("Samples have no score, or NaN, and count in no metric of that scorer.", _ASK),
        "SAMPLES_STOPPED_EARLY": ("Early stopping left planned samples out.", _ASK),
        "SAMPLES_INVALIDATED": ("Samples are marked as invalid. They still count in the metrics, but conditions count them as unscored.", _ASK),
        "SCORES_EDITED": ("Scores were edited or excluded after the run.", _ASK),
        "RESULTS_INCOMPLETE": ("A scorer or a declared metric has no result.", _ASK),
        "USAGE_MISMATCH": ("The header's tokens or cost are not the samples' sum, as after a retry.", _ASK),
        "DATASET_LIMITED": ("The run was set to cover only a part of its dataset.", _MIND),
        "SAMPLES_HIT_LIMIT": ("Samples were cut short by a limit on tokens, messages, time or cost, and then scored as usual.", _MIND),
        "EVENTS_MISSING": ("Scores have no score event in their transcripts, and were taken as recorded.", _RESEND),
        "VALUES_NOT_UNDERSTOOD": ("Inspect counted scores as 0 because they are no grade or number that it knows. Conditions count them as unscored.", "Ask the sender to mend the scorer, or to give the metric a `to_float`."),
    },
    "Inspect notes": {
        "USAGE_OF_RETRIES": ("The header counts more tokens or cost than the samples hold. A log does not keep all the calls of an attempt that was retried.", "Do not rely on the header's usage."),
        "IMAGES_NOT_LOGGED": ("The log was saved without the images, sound or video in its questions. A pin or a `diff` cannot see that those changed.", "Ask for a run with `--log-images`."),
        "OLDER_RELEASE_MATCHED": ("A value follows from the samples as an older release of Inspect computed it.", _MIND),
        "PRODUCER_NEWER": ("The log failed, and is from a newer Inspect than stream-verify was tested with.", "The format may have changed. Try a newer stream-verify before you doubt the log."),
    },
}
# fmt: on
