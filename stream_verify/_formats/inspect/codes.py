"""The finding codes that only Inspect logs can give."""

_RESEND = "Ask the sender for the log as Inspect wrote it."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."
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
    },
    "Inspect warnings": {
        "RUN_INCOMPLETE": ("The run did not succeed, or has no results, or has not logged all its samples.", "Ask for a finished run. `--strict` makes it fail."),
        "MEMBER_SUPERSEDED": ("A name is in an `.eval` log twice, as after a retry. Only the last counts.", _ASK),
        "HEADER_REWRITTEN": ("The header names another task, model or run than the log started with.", _ASK),
        "SAMPLES_UNPLANNED": ("A sample's ID or epoch is not among those that the header lists.", _ASK),
        "PLAN_MISMATCH": ("A total is not the one that the dataset, the limit and the epochs give.", _ASK),
        "COMPLETED_MISMATCH": ("A run that did not succeed miscounts its completed samples.", _ASK),
        "SAMPLES_ERRORED": ("Samples ended in an error. Without a score, they count in no metric.", _ASK),
        "SAMPLES_UNSCORED": ("Samples have no score, or NaN, and count in no metric of that scorer.", _ASK),
        "SAMPLES_STOPPED_EARLY": ("Early stopping left planned samples out.", _ASK),
        "SAMPLES_INVALIDATED": ("Samples are marked as invalid, and still count in the metrics.", _ASK),
        "SCORES_EDITED": ("Scores were edited or excluded after the run.", _ASK),
        "RESULTS_INCOMPLETE": ("A scorer or a declared metric has no result.", _ASK),
        "USAGE_MISMATCH": ("The header's tokens or cost are not the samples' sum, as after a retry.", _ASK),
    },
    "Inspect notes": {
        "DATASET_LIMITED": ("The run was set to cover only a part of its dataset.", _MIND),
        "OLDER_RELEASE_MATCHED": ("A value follows from the samples as an older release of Inspect computed it.", _MIND),
        "PRODUCER_NEWER": ("The log failed, and is from a newer Inspect than stream-verify was tested with.", "The format may have changed. Try a newer stream-verify before you doubt the log."),
    },
}
# fmt: on
