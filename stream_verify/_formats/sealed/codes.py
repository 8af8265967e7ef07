"""The codes of `stream-verify sealed`, in the order in which they are reported."""

_CORRECT = "Correct the record."
_SPENT = "If the log is right, the test was not blind. Run it again on fresh sources."
_RESTORE = "Restore the file that the record describes."
_LOOK = "Check the log. `--strict` makes it fail."

# fmt: off
CODES = {
    "Sealed-evaluation records": {
        "CASE_LOAD": ("The record is unreadable, too large, or not one strict JSON object.", _CORRECT),
        "UNKNOWN_FIELD": ("The record has members that the format lacks.", _CORRECT),
        "MISSING_FIELD": ("The record lacks members, so nothing more was checked.", _CORRECT),
        "SCHEMA_VERSION": ("`schema_version` is not 1.", _CORRECT),
        "EVALUATION_ID": ("`evaluation_id` is not a non-empty string.", _CORRECT),
        "SOURCES": ("`sources` is not a non-empty list.", _CORRECT),
        "SOURCE_SHAPE": ("A source is not an object.", _CORRECT),
        "SOURCE_ID": ("A source has no id.", _CORRECT),
        "DUPLICATE_SOURCE": ("Two sources have one id.", _CORRECT),
        "SOURCE_ZONE": ("A zone is not learning, calibration or sealed.", _CORRECT),
        "SOURCE_PATH": ("A source's path does not stay inside the record's folder.", _CORRECT),
        "SOURCE_DIGEST": ("A source's `sha256` is not 64 characters.", _CORRECT),
        "AUTHORIZED_INPUTS": ("`authorized_input_ids` is not a non-empty list of strings.", _CORRECT),
        "DUPLICATE_INPUT": ("An input is listed twice.", _CORRECT),
        "UNKNOWN_INPUT": ("An input is not a source.", _CORRECT),
        "INPUT_ZONE": ("An input is not a learning source.", _SPENT),
        "CALIBRATION_TARGET": ("The target is not a source.", _CORRECT),
        "CALIBRATION_ZONE": ("The target is not a calibration source.", _SPENT),
        "EVENTS": ("`events` is not a list.", _CORRECT),
        "EVENT_SHAPE": ("An event is not an object with a `type`.", _CORRECT),
        "EVENT_TIME": ("An event's `at` is not an ISO 8601 time in UTC.", _CORRECT),
        "FREEZE_EVENT": ("There is not exactly one `output_frozen` event.", _CORRECT),
        "REVIEW_EVENT": ("There is not exactly one `pre_reveal_review` event.", _CORRECT),
        "REVEAL_EVENT": ("There is not exactly one `source_revealed` event.", _CORRECT),
        "REVEAL_TARGET": ("Another source than the target was revealed.", _SPENT),
        "FREEZE_ORDER": ("Freeze, review and reveal did not happen in that order.", _SPENT),
        "ACCESS_SOURCE": ("An access names no declared source.", _CORRECT),
        "SEALED_ACCESS": ("A sealed source was accessed.", _SPENT),
        "PRE_REVEAL_ACCESS": ("A calibration source was accessed before the reveal.", _SPENT),
        "WRONG_CALIBRATION": ("A calibration source other than the target was accessed.", _SPENT),
        "INPUT_NOT_ACCESSED": ("An authorized input has no access event.", _CORRECT),
        "RETIRED_SOURCES": ("`retired_source_ids` is not a list of strings.", _CORRECT),
        "REVEALED_NOT_RETIRED": ("The target is not retired.", "Retire it, and never use it in a blind test again."),
        "UNKNOWN_RETIRED": ("A retired id is not a source.", _CORRECT),
        "CONTAMINATION_DECLARED": ("`contamination_detected` is not `false`.", _SPENT),
        "GENERATED_OUTPUT": ("`generated_output` is not an object.", _CORRECT),
        "OUTPUT_PATH": ("The output's path does not stay inside the record's folder.", _CORRECT),
        "OUTPUT_MISSING": ("The output is not a readable file.", _RESTORE),
        "OUTPUT_DIGEST_MISMATCH": ("The output is not the one that was frozen.", _RESTORE),
        "ACCESSED_SOURCE_MISSING": ("An accessed source is not a readable file.", _RESTORE),
        "SOURCE_DIGEST_MISMATCH": ("An accessed source has another SHA-256.", _RESTORE),
        "SEALED_ALIAS": ("The output or an unsealed source is a sealed source under another name.", _SPENT),
        "CALIBRATION_ALIAS": ("A learning source is a calibration source under another name.", _SPENT),
        "REUSED_RETIRED": ("The target or a sealed source was retired by an earlier record.", _SPENT),
    },
    "Sealed-evaluation warnings": {
        "UNAUTHORIZED_ACCESS": ("A learning source that is no input was accessed before the freeze.", _LOOK),
        "INPUT_AFTER_FREEZE": ("An input was first accessed after the freeze.", _LOOK),
        "UNKNOWN_EVENT_SOURCE": ("An ignored event, perhaps a misspelt access, names a source that is off limits.", _LOOK),
        "OUTPUT_IS_TARGET": ("The output has the target's digest.", _LOOK),
        "TARGET_NOT_CHECKED": ("The revealed target has no access event, so it was not hashed.", _LOOK),
    },
}
# fmt: on
